"""Private. A whole shop: its export, the fact sheet that a person approves, and the copy made from it."""
