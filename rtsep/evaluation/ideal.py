"""The ideal soft mask: what a Wiener filter reaches when it is told the true powers."""

from collections.abc import Iterable, Sequence

import numpy as np

from rtsep.offline.filters.wiener import wiener
from rtsep.offline.stft import Spectra, SymmetricStft
from rtsep.runtime.jit import Floats

_WINDOW_MS = 46  # as SiSEC 2018's oracles have


def ideal_stems(truths: Sequence[Floats], mixture: Floats, sample_rate: int, dry: bool) -> Floats:
    """(sources, frames, channels), with a mask for each channel."""
    stft = SymmetricStft.of(sample_rate, _WINDOW_MS)
    spectra = stft.forward(mixture)
    sources: Iterable[Spectra] = map(stft.forward, truths)
    if dry:
        sources = _as_recorded(np.stack(list(sources)), spectra)
    powers = np.stack([np.abs(source) ** 2 for source in sources])
    return wiener(stft, spectra, powers, len(mixture))


def _as_recorded(sources: Spectra, mixture: Spectra) -> Spectra:
    """Each dry source under the gains, one for each frequency, that best explain the mixture."""
    sources = sources / (np.linalg.norm(sources, axis=-2, keepdims=True) + 1e-30)
    overlaps = np.einsum("jctf,kctf->cfjk", sources.conj(), sources) + 1e-5 * np.eye(len(sources))
    heard = np.einsum("jctf,ctf->cfj", sources.conj(), mixture)
    gains = np.linalg.solve(overlaps, heard[..., None])[..., 0]
    return np.einsum("cfj,jctf->jctf", gains, sources)
