"""Private. Model providers behind one protocol."""
