"""Separating whole signals, which have a future as well as a past."""
