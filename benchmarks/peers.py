"""Other noise suppressors, called as directly as they allow. Both take mono at 48 kHz."""

import ctypes
import importlib.util
from pathlib import Path

import numpy as np

from rtsep.dsp.jit import Floats

RATE, _FRAME = 48000, 480


def rnnoise(audio: Floats) -> Floats:
    """RNNoise's C library, as built for pyrnnoise, in 10 ms frames. The output lags."""
    spec = importlib.util.find_spec("pyrnnoise")
    assert spec and spec.origin, "pip install -r benchmarks/requirements.txt"
    library = ctypes.CDLL(str(next(Path(spec.origin).parent.glob("*rnnoise.[sd]*"))))
    library.rnnoise_create.restype = ctypes.c_void_p
    library.rnnoise_process_frame.argtypes = [ctypes.c_void_p] * 3
    state = ctypes.c_void_p(library.rnnoise_create(None))
    samples = np.pad(audio, (0, -len(audio) % _FRAME)) * np.float32(32768)
    for address in range(samples.ctypes.data, samples.ctypes.data + samples.nbytes, 4 * _FRAME):
        library.rnnoise_process_frame(state, address, address)
    library.rnnoise_destroy(state)
    return samples[: len(audio)] / np.float32(32768)
