"""A PulseAudio server, or PipeWire's stand-in for one."""
