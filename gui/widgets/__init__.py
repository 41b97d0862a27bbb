"""Plain controls, layout and theme. Nothing here knows about audio."""
