"""Choosing between presets on remixes of audio that they were not learned from."""

from collections.abc import Callable, Sequence

import numpy as np

from rtsep.dsp.jit import Floats
from rtsep.dsp.scores import improvement_db
from rtsep.hosts.files import separate
from rtsep.preset.model import Preset

_PIECES, _HELD_BACK = 3, 0.15
_REMIX_SECONDS = 5
_CHOICES = {"mask_exponent": (1.0, 1.5, 2.0, 3.0), "kappa": (0.0, 0.25, 1.0)}
# On a few seconds, a smaller gain is chance; and a kappa of zero costs less to run.
_WORTHWHILE_DB = 0.02


def hold_back(audio: Floats) -> tuple[Floats, Floats]:
    """Split into audio to learn from and audio to score on, each from start, middle and end."""
    pieces = [
        np.split(x, [round(len(x) * (1 - _HELD_BACK))]) for x in np.array_split(audio, _PIECES)
    ]
    kept, held = (np.concatenate(parts) for parts in zip(*pieces, strict=True))
    return kept, held


class Trial:
    """A mixture whose true `stems`, (sources, samples), are known."""

    def __init__(self, stems: Floats, sample_rate: int) -> None:
        self._stems, self._sample_rate = stems, sample_rate

    @classmethod
    def at_equal_levels(
        cls, held_back: Sequence[Floats], sample_rate: int, seconds: float = _REMIX_SECONDS
    ) -> "Trial":
        samples = min(int(seconds * sample_rate), max(map(len, held_back)))
        stems = np.stack([_spanning(audio, samples) for audio in held_back])
        return cls(stems / (stems.std(axis=1, keepdims=True) + np.float32(1e-12)), sample_rate)

    def scores_db(self, preset: Preset) -> dict[str, float]:
        """The SI-SDR that each source gains. One that was silent here has no score."""
        mixture = self._stems.sum(axis=0)
        estimates = separate(mixture, self._sample_rate, preset)
        return {
            name: improvement_db(estimates[name], truth, mixture)
            for name, truth in zip(preset.sources, self._stems, strict=True)
            if truth.any()
        }

    def mean_db(self, preset: Preset) -> float:
        return float(np.mean(list(self.scores_db(preset).values()) or 0))


def _spanning(audio: Floats, samples: int) -> Floats:
    """`samples` of it: looped if it is short, and taken from all along it if it is long."""
    if len(audio) <= samples:
        return np.resize(audio, samples)
    pieces = np.array_split(audio, 2 * _PIECES)
    return np.resize(np.concatenate([x[: -(-samples // len(pieces))] for x in pieces]), samples)


def tune(preset: Preset, trial: Trial, on_progress: Callable[[float], None]) -> Preset:
    """Pick the mask exponent, then kappa. The plain Wiener mask (2 and 0) is among the choices."""
    best_db = trial.mean_db(preset)
    candidates = [(name, value) for name, values in _CHOICES.items() for value in values]
    for done, (name, value) in enumerate(candidates, 1):
        if value != getattr(preset.settings, name):
            candidate = preset.with_settings(**{name: value})
            margin_db = _WORTHWHILE_DB if name == "kappa" else 0
            if (score_db := trial.mean_db(candidate)) > best_db + margin_db:
                preset, best_db = candidate, score_db
        on_progress(done / len(candidates))
    return preset
