"""The sides that are not Copydesk. Each module has an `engine(work, folder)` that yields a task runner."""
