"""Gather the openly licensed audio that the shipped presets are trained on."""
