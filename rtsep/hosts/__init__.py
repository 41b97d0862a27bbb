"""What drives the engine: files, sound devices and the recorder."""
