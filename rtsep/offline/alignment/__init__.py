"""Putting recordings from separate devices on one clock."""
