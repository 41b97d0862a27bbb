"""The stream: its state, the per-hop pipeline, the mixer and the rings."""
