"""Training neural mask networks."""
