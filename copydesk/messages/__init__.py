"""Private. What travels over NATS, and the subjects it travels on."""
