"""Teaching an existing preset more of a source, or a new one."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from rtsep.estimators.base import Estimator
from rtsep.estimators.gru.estimator import GruNetwork
from rtsep.estimators.nmf.estimator import Nmf
from rtsep.learning.adaptation import adapt_last_layer, trace, with_new_source
from rtsep.learning.bases import ITERATIONS_OF_MORE, learn_spectra, spectrogram
from rtsep.learning.training.remixing import ExampleRemix
from rtsep.offline.options import separate
from rtsep.preset.model import Preset
from rtsep.runtime.jit import Floats

_ADDED_BASES = 32
_REMIXES_PER_SOURCE, _REMIX_SECONDS = 12, 4


def _with_source(preset: Preset, name: str, estimator: Estimator) -> Preset:
    """Adaptive bases belong to the last source, so a new one goes before that."""
    at = len(preset.sources) - bool(preset.settings.adaptation_ms)
    return replace(
        preset,
        sources=(*preset.sources[:at], name, *preset.sources[at:]),
        faders_db=(*preset.faders_db[:at], 0.0, *preset.faders_db[at:]),
        estimators=(estimator,),
    )


def _add_bases(preset: Preset, name: str, sound: Floats, sample_rate: int) -> Preset:
    nmf = preset.find(Nmf)
    assert nmf
    emphasis, settings = nmf.emphasis, preset.settings
    frames = spectrogram(sound, sample_rate, settings, preset.bands_hz) * emphasis
    spectra = np.split(nmf.spectra, np.cumsum(nmf.counts)[:-1])
    if name in preset.sources:
        source = preset.sources.index(name)
        added = learn_spectra(frames, _ADDED_BASES, settings.beta)
        spectra[source] = np.concatenate([spectra[source], added])
        return preset.with_estimator(Nmf.of(spectra, emphasis))
    at = len(spectra) - bool(settings.adaptation_ms)
    spectra.insert(at, learn_spectra(frames, min(map(len, spectra)), settings.beta))
    preset = preset.with_settings(iterations=max(settings.iterations, ITERATIONS_OF_MORE))
    # A network that was refined without this source would work against it.
    return _with_source(preset, name, Nmf.of(spectra, emphasis))


def _add_network_source(preset: Preset, name: str, sound: Floats, sample_rate: int) -> Preset:
    network = preset.find(GruNetwork)
    assert network
    stems = separate(sound[: 20 * sample_rate], sample_rate, preset, live=True)
    holder = int(np.argmax([stem.std() for stem in stems.values()]))
    return _with_source(preset, name, with_new_source(network, like=holder))


def extend(preset: Preset, sounds: Mapping[str, Floats], sample_rate: int) -> Preset:
    """A preset with NMF gets more bases; one with only a network has its last layer adapted."""
    if preset.find(Nmf):
        for name, sound in sounds.items():
            preset = _add_bases(preset, name, sound, sample_rate)
        return preset
    known = preset.sources
    for name in sounds:
        if name not in known:
            preset = _add_network_source(preset, name, sounds[name], sample_rate)
    remix, rng = ExampleRemix(preset.sources, sounds, sample_rate), np.random.default_rng(0)
    samples, count = _REMIX_SECONDS * sample_rate, _REMIXES_PER_SOURCE * len(sounds)
    seen = trace(preset, (remix(rng, sample_rate, samples) for _ in range(count)), sample_rate)
    # More of one source is meant to change what happens while that source sounds alone.
    protected = [i for i, name in enumerate(known) if list(sounds) != [name]]
    return adapt_last_layer(preset, seen, protected)
