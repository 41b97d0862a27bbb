"""A microphone for other programs: an output that rtsep plays into, and that they record from."""
