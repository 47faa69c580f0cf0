"""Private. The rules of a task, with no I/O."""
