"""What drives the engine live: sound devices, a player, the pipe and plugins."""
