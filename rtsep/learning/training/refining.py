"""Training a tracker on the user's own examples."""

from collections.abc import Callable, Mapping

import numpy as np

from rtsep.dsp.bands import band_centres
from rtsep.estimators.gru.estimator import GruNetwork
from rtsep.learning.training.remixing import ExampleRemix
from rtsep.learning.training.trainer import Course, Trainer
from rtsep.learning.training.weights import initial_parameters, to_network
from rtsep.preset.model import Preset
from rtsep.runtime.jit import Floats

_UNITS, _LAYERS = 128, 1
_STREAMS, _HOPS, _CHUNKS = 16, 48, 10
_FRESH_RATE, _TRAINED_RATE = 5e-3, 1e-3


def with_tracker(preset: Preset) -> Preset:
    """One that changes nothing yet."""
    bands_hz = band_centres(31.25, 2200, preset.bands_hz[-1])
    parameters = initial_parameters(
        np.random.default_rng(0),
        bands=len(bands_hz),
        sources=len(preset.sources),
        units=_UNITS,
        layers=_LAYERS,
        with_prior=True,
    )
    return preset.with_estimator(to_network(parameters, bands_hz)).with_settings(smoothing_ms=0)


def refine(
    preset: Preset,
    sounds: Mapping[str, Floats],
    sample_rate: int,
    seconds: float,
    on_progress: Callable[[float], None],
) -> Preset:
    rate = _TRAINED_RATE if preset.find(GruNetwork) else _FRESH_RATE
    course = Course(seconds, (sample_rate,) * 2, _STREAMS, _HOPS, _CHUNKS, learning_rate=rate)
    start = (preset if preset.find(GruNetwork) else with_tracker(preset)).with_settings(kappa=0)
    trainer = Trainer(start, ExampleRemix(preset.sources, sounds, sample_rate), course)
    return trainer.train(lambda _: on_progress(trainer.trained_seconds / seconds))
