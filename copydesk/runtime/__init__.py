"""Private. Settings, wiring, restarts and private servers."""
