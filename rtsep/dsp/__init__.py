"""Kernels on arrays. Nothing here knows about presets, streams or devices."""
