"""Each shipped preset's shape and training."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from presets.recipes.shelf import Shelf
from presets.recipes.speech import SpeechRemix
from rtsep.dsp.bands import band_centres
from rtsep.dsp.jit import Floats
from rtsep.learning.batches import Remix
from rtsep.learning.network import initial_parameters, to_network
from rtsep.learning.training import Course
from rtsep.limits import SILENT_DB
from rtsep.preset.model import Preset, Settings


@dataclass(frozen=True)
class Recipe:
    description: str
    faders_db: dict[str, float]
    settings: Settings
    bands_hz: Floats
    units: int
    remix: Callable[[Shelf], Remix]
    course: Course

    def untrained(self) -> Preset:
        parameters = initial_parameters(
            np.random.default_rng(0),
            bands=len(self.bands_hz),
            sources=len(self.faders_db),
            units=self.units,
            layers=2,
            with_prior=False,
        )
        return Preset(
            sources=tuple(self.faders_db),
            faders_db=tuple(self.faders_db.values()),
            settings=self.settings,
            bands_hz=self.bands_hz,
            network=to_network(parameters, self.bands_hz),
            description=self.description,
        )


RECIPES = {
    "speech": Recipe(
        "Any voice against any noise",
        {"speech": 0, "noise": SILENT_DB},
        Settings(latency_ms=10, window_ms=32, smoothing_ms=0),
        band_centres(31.25, 2600, 20000),
        256,
        SpeechRemix,
        # Most recordings of speech are at 16 kHz, which also trains fastest.
        Course(80 * 60, (16000, 16000, 48000, 16000), learning_rate=2.5e-3, perceptual_weight=2.5),
    ),
}
