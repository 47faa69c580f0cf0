"""Private. The roles that the supervisor sends commands to."""
