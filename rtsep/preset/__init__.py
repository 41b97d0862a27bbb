"""Presets: what they hold, their file format, and where they are found."""
