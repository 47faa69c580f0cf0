"""Private. What a person decides about a finished task."""
