"""Teaching a preset of plain NMF more of a source, or a new one."""

from dataclasses import replace

import numpy as np

from rtsep.estimators.nmf.estimator import Nmf
from rtsep.learning.bases import ITERATIONS_OF_MORE, learn_spectra, spectrogram
from rtsep.preset.model import Preset
from rtsep.runtime.jit import Floats

_ADDED_BASES = 32


def add_bases(preset: Preset, name: str, sound: Floats, holder: str, sample_rate: int) -> Preset:
    """A new source starts at the fader of `holder`."""
    nmf, settings = preset.find(Nmf), preset.settings
    assert nmf
    frames = spectrogram(sound, sample_rate, settings, preset.bands_hz) * nmf.emphasis
    spectra = np.split(nmf.spectra, np.cumsum(nmf.counts)[:-1])
    if name in preset.sources:
        at = preset.sources.index(name)
        spectra[at] = np.r_[spectra[at], learn_spectra(frames, _ADDED_BASES, settings.beta)]
        return preset.with_estimator(Nmf.of(spectra, nmf.emphasis))
    at = len(spectra) - bool(settings.adaptation_ms)  # adaptive bases belong to the last source
    spectra.insert(at, learn_spectra(frames, min(map(len, spectra)), settings.beta))
    fader_db = preset.faders_db[preset.sources.index(holder)]
    return replace(
        preset,
        sources=(*preset.sources[:at], name, *preset.sources[at:]),
        faders_db=(*preset.faders_db[:at], fader_db, *preset.faders_db[at:]),
        settings=settings.changed(iterations=max(settings.iterations, ITERATIONS_OF_MORE)),
        estimators=(Nmf.of(spectra, nmf.emphasis),),
    )
