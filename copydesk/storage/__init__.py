"""Private. The task directory, its SQLite memory and the Redis context."""
