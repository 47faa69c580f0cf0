"""Private. The review desk: server-rendered pages over a directory of tasks."""
