"""Measuring how well and how fast presets separate."""
