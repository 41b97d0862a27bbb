"""By timbre: NMF, then source-filter clustering of its components (Spiertz and Gnann, 2009)."""

import numpy as np

from rtsep.offline.filters.wiener import shares, wiener
from rtsep.offline.method import Method, Mixture
from rtsep.offline.methods.timbre._components import TOP_HZ, Components
from rtsep.offline.methods.timbre._stumps import Features, compare, describe, shipped_ensemble
from rtsep.offline.stft import SymmetricStft, mean_power
from rtsep.runtime.jit import Floats

BETAS = (1, 2)
_WINDOW_MS = 48
_MIN_COMPONENTS, _COMPONENTS_PER_SOURCE = 25, 10


class Clusterings:
    """One factorisation of a mixture, clustered with each beta."""

    def __init__(self, mixture: Mixture, *, texture: bool = False) -> None:
        assert mixture.sources
        self._samples = len(mixture.audio)
        self._stft = SymmetricStft.of(mixture.sample_rate, _WINDOW_MS, overlaps=2)
        self._spectra = self._stft.forward(mixture.audio)
        self._loudest = int(np.einsum("tc,tc->c", mixture.audio, mixture.audio).argmax())
        magnitudes = np.sqrt(mean_power(self._spectra))
        count = max(_MIN_COMPONENTS, _COMPONENTS_PER_SOURCE * mixture.sources)
        self._components = Components.of(magnitudes, self._stft.bins_hz, count)
        if texture:
            self._components = self._components.with_texture()
        self._labels = {x: self._components.cluster(mixture.sources, x) for x in BETAS}

    def stems(self, beta: int) -> Floats:
        magnitudes = self._components.magnitudes(self._labels[beta])
        return wiener(self._stft, self._spectra, magnitudes, self._samples)

    def features(self) -> Features:
        return compare(*map(self._describe, BETAS))

    def _describe(self, beta: int) -> Features:
        spectra = self._spectra[self._loudest] * shares(
            self._components.magnitudes(self._labels[beta])
        )
        waveforms = self._stft.inverse(spectra, self._samples).T
        return describe(np.abs(spectra[..., self._stft.bins_hz <= TOP_HZ]), waveforms)


def separate(mixture: Mixture, *, texture: bool = False) -> Floats:
    """Without `texture`, it is the published method."""
    clusterings = Clusterings(mixture, texture=texture)
    mixture.report(0.5)
    return clusterings.stems(shipped_ensemble().beta(clusterings.features()))


METHOD = Method(separate, "timbre", "a few instruments that differ in tone")
