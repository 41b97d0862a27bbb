"""Each shipped network's shape and training."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from presets.recipes.episodes import Episodes, TalkerEpisodes
from presets.recipes.music import BandRemix, DrumsRemix, VocalsRemix
from presets.recipes.speech import SpeechRemix
from rtsep.dsp.windows import Framing
from rtsep.estimators.lstm.shapes import OWN_ROWS, TWO_WAY_WINDOW_MS, Size, lstm_shapes
from rtsep.learning.training.evidence import initial_taught_weights
from rtsep.learning.training.loss import Loss
from rtsep.learning.training.network import Weights, initial_weights
from rtsep.learning.training.trainer import TrainingConfig


@dataclass(frozen=True)
class Recipe:
    initial: Callable[[], Weights]
    remix: Any  # the class, whose `patterns` name the audio that it needs
    config: TrainingConfig


def _plain(outputs: int = 1) -> Callable[[], Weights]:
    return partial(initial_weights, lstm_shapes(Size(OWN_ROWS, outputs, blocks=3, channels=48)))


def _framings(window_ms: float, latency_ms: float, *rates_khz: int) -> tuple[Framing, ...]:
    """A frame whose windows are equally long has no edge to complete."""
    times = {"window_ms": window_ms, "latency_ms": latency_ms}
    completion_ms = 10 * (latency_ms < window_ms)
    return tuple(Framing.of(1000 * khz, completion_ms=completion_ms, **times) for khz in rates_khz)


_TAUGHT = partial(initial_taught_weights, blocks=3, channels=32)
_SPEECH_LOSS = Loss(waveform=0.4, spectrum=1, envelope=2, mask=20)
_MUSIC_LOSS = Loss(waveform=1, spectrum=0.3, mask=30)
_TAUGHT_LOSS = Loss(waveform=0.4, spectrum=0, mask=20, floor=2e-3)
# The teachable network also runs after `speech`, on its shorter window, and at other latencies.
_TAUGHT_FRAMINGS = (
    *_framings(53, 10, 32, 16, 32),
    *_framings(32, 10, 48),
    *_framings(53, 10, 32),
    *_framings(53, 20, 16),
)
_TALKER_FRAMINGS = (
    *_framings(53, 10, 16, 32, 16),
    *_framings(32, 10, 48),
    *_framings(53, 10, 16),
    *_framings(53, 20, 16),
)

RECIPES = {
    "speech": Recipe(
        _plain(),
        SpeechRemix,
        TrainingConfig(_framings(32, 10, 16, 48, 16), _SPEECH_LOSS, streams=64),
    ),
    "speech-files": Recipe(
        _plain(),
        SpeechRemix,
        TrainingConfig(
            _framings(TWO_WAY_WINDOW_MS, TWO_WAY_WINDOW_MS, 16, 48, 16),
            _SPEECH_LOSS,
            chunk_seconds=3,
            chunks=1,
            streams=64,
            two_way=True,
        ),
    ),
    "any-sound": Recipe(
        _TAUGHT,
        Episodes,
        TrainingConfig(_TAUGHT_FRAMINGS, _TAUGHT_LOSS),
    ),
    "talker": Recipe(
        _TAUGHT,
        TalkerEpisodes,
        TrainingConfig(_TALKER_FRAMINGS, _TAUGHT_LOSS),
    ),
    "vocals": Recipe(
        _plain(), VocalsRemix, TrainingConfig(_framings(53, 25, 32, 16, 32), _MUSIC_LOSS)
    ),
    "band": Recipe(_plain(3), BandRemix, TrainingConfig(_framings(53, 25, 32), _MUSIC_LOSS)),
    "drums": Recipe(_plain(), DrumsRemix, TrainingConfig(_framings(53, 10, 32), _MUSIC_LOSS)),
}
