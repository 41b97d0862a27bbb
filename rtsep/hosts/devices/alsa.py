"""What is particular to ALSA, Linux's own sound system."""

import ctypes
import sys
from contextlib import suppress


def keep_quiet() -> None:
    """ALSA prints a line for every underrun, which rtsep counts anyway."""
    if sys.platform == "linux":
        with suppress(OSError):
            # The handler runs on the audio thread, so it is a C function that does no harm.
            ctypes.CDLL("libasound.so.2").snd_lib_error_set_handler(ctypes.CDLL(None).getpid)
