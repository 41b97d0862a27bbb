"""Independent component analysis of a mix without delays or echoes (Ono and Miyabe, 2010).

One real matrix serves all bins. It is fitted to the spectra, where sources overlap far less than
in the waveform, and its rows need not be orthogonal, so a bass may play along with the drums.
"""

import numpy as np

from rtsep.offline.method import Method, Mixture
from rtsep.offline.methods._conditioning import without_offset, without_silent_ends
from rtsep.offline.methods.spatial._demixing import Demixer, count_sources, images
from rtsep.offline.multichannel.matrices import by_bin
from rtsep.offline.stft import SymmetricStft
from rtsep.runtime.jit import Floats

_WINDOW_MS, _TOP_HZ = 46, 16000
_COEFFICIENTS = 2**15  # enough for one matrix
_ROUNDS = 30
_FLOOR = np.float32(1e-5)


@without_silent_ends
@without_offset
def separate(mixture: Mixture) -> Floats:
    sources = count_sources(mixture)
    stft = SymmetricStft.of(mixture.sample_rate, _WINDOW_MS, overlaps=2)
    spectra = stft.forward(mixture.audio)
    audible = spectra[..., stft.bins_hz <= _TOP_HZ].reshape(len(spectra), -1)
    count = min(_COEFFICIENTS, audible.shape[1])
    chosen = audible[:, np.random.default_rng(0).choice(audible.shape[1], count, replace=False)]
    # With the conjugates beside them, every covariance is real, and so is the solution.
    demixer = Demixer(np.hstack([chosen, chosen.conj()])[None], sources)
    for _ in range(_ROUNDS):
        demixer.improve(np.sqrt(demixer.powers() + _FLOOR))  # Laplace sources
    mixing, unmixing = demixer.mixing(), demixer.unmixing()
    return images(stft, mixture.audio, by_bin(spectra), mixing, unmixing)


METHOD = Method(
    separate,
    cue="position",
    suits="panned mixes, with no delays or echoes",
    sources=None,
    min_channels=2,
    channel_per_source=True,
    piece_seconds=20,
)
