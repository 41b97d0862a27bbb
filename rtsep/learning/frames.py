"""The engine's own stages, run over many hops at once, so that learning sees what it will see."""

from rtsep.dsp.bands import Bands, pool
from rtsep.dsp.stft import OnlineStft, analyse
from rtsep.dsp.vectors import copy
from rtsep.runtime.jit import Floats, kernel


@kernel
def band_powers(
    stft: OnlineStft, bands: Bands, history: Floats, signal: Floats, step: int, out: Floats
) -> None:
    """The power per band of frames `step` samples apart in a mono `signal`."""
    for t in range(len(out)):
        copy(signal[t * step :], history[0])
        analyse(stft, history)
        pool(bands, stft.power, out[t])
