"""Blind source separation by position, from two or more channels."""
