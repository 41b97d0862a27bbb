"""Sound devices, through PortAudio and the PulseAudio server."""
