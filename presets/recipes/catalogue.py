"""Each shipped preset's shape and training."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from presets.recipes.music import BandRemix, DrumsRemix, VocalsRemix
from presets.recipes.shelf import Shelf
from presets.recipes.speech import SpeechRemix
from rtsep.dsp.bands import band_centres
from rtsep.estimators.gru.estimator import GruNetwork
from rtsep.learning.training.batches import Remix
from rtsep.learning.training.trainer import Course
from rtsep.learning.training.weights import from_network, initial_parameters, to_network
from rtsep.limits import SILENT_DB
from rtsep.preset.library import load_preset
from rtsep.preset.model import Preset
from rtsep.runtime.jit import Floats
from rtsep.settings import Settings


@dataclass(frozen=True)
class Recipe:
    description: str
    faders_db: dict[str, float]
    settings: Settings
    bands_hz: Floats
    units: int
    remix: Callable[[Shelf], Remix]
    course: Course
    trunk_from: str | None = None  # a shipped preset, whose layers but the last are the start

    def untrained(self) -> Preset:
        parameters = initial_parameters(
            np.random.default_rng(0),
            bands=len(self.bands_hz),
            sources=len(self.faders_db),
            units=self.units,
            layers=2,
            with_prior=False,
        )
        if self.trunk_from:
            network = load_preset(self.trunk_from).find(GruNetwork)
            assert network
            parameters = from_network(network) | {"last": parameters["last"]}
        return Preset(
            sources=tuple(self.faders_db),
            faders_db=tuple(self.faders_db.values()),
            settings=self.settings,
            bands_hz=self.bands_hz,
            estimators=(to_network(parameters, self.bands_hz),),
            description=self.description,
        )


_MUSIC = Settings(latency_ms=25, window_ms=53, smoothing_ms=0)
_MUSIC_BANDS_HZ = band_centres(15.625, 1500, 15500)
_MUSIC_RATES = (32000, 16000, 32000)

RECIPES = {
    "speech": Recipe(
        "Any voice against any noise",
        {"speech": 0, "noise": SILENT_DB},
        Settings(latency_ms=10, window_ms=32, smoothing_ms=0),
        band_centres(31.25, 2600, 20000),
        256,
        SpeechRemix,
        # Most recordings of speech are at 16 kHz, which also trains fastest.
        Course(118 * 60, (16000, 16000, 48000, 16000), learning_rate=1.4e-3, perceptual_weight=3),
    ),
    "vocals": Recipe(
        "Singing against its accompaniment",
        {"vocals": 0, "accompaniment": SILENT_DB},
        _MUSIC,
        _MUSIC_BANDS_HZ,
        256,
        VocalsRemix,
        Course(60 * 60, _MUSIC_RATES, hops=80, learning_rate=2e-3, perceptual_weight=0.5),
    ),
    "band": Recipe(
        "A band in four parts",
        dict.fromkeys(("vocals", "drums", "bass", "other"), 0),
        _MUSIC,
        _MUSIC_BANDS_HZ,
        256,
        BandRemix,
        Course(12 * 60, _MUSIC_RATES, hops=80, learning_rate=1.5e-3),
        trunk_from="vocals",
    ),
    "drums": Recipe(
        "Drums against everything else",
        {"drums": 0, "rest": 0},
        Settings(latency_ms=10, window_ms=53, smoothing_ms=0),
        _MUSIC_BANDS_HZ,
        256,
        DrumsRemix,
        Course(10 * 60, _MUSIC_RATES, hops=100, learning_rate=1.5e-3),
        trunk_from="vocals",
    ),
}
