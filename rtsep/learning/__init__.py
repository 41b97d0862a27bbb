"""Making presets from example audio."""
