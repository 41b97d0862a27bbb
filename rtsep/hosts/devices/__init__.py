"""Sound devices: a sound server's through libpulse, and all others through PortAudio."""
