"""Blind source separation by timbre, from one channel."""
