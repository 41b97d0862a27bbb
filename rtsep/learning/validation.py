"""Choosing between presets on remixes of audio that they were not learned from."""

from collections.abc import Callable, Mapping

import numpy as np

from rtsep.dsp.scores import improvement_db
from rtsep.estimators.nmf.estimator import Nmf
from rtsep.learning.stand_ins import stand_ins
from rtsep.offline.options import separate
from rtsep.preset.model import Preset
from rtsep.runtime.jit import Floats

UNTAUGHT = ""  # which no source can be called
_PIECES, _HELD_BACK = 3, 0.15
_REMIX_SECONDS = 5
_EXPONENTS, _KAPPAS = (1.0, 1.5, 2.0, 3.0), (0.0, 0.25, 1.0)
# On a few seconds, a smaller gain is chance; and a kappa of zero costs less to run.
_WORTHWHILE_DB = 0.02


def hold_back(audio: Floats) -> tuple[Floats, Floats]:
    """Split into audio to learn from and audio to score on, each from start, middle and end."""
    pieces = [
        np.split(x, [round(len(x) * (1 - _HELD_BACK))]) for x in np.array_split(audio, _PIECES)
    ]
    kept, held = (np.concatenate(parts) for parts in zip(*pieces, strict=True))
    return kept, held


class ValidationMixture:
    """A mixture whose true stems are known. One named UNTAUGHT sounds, but is not scored."""

    def __init__(self, stems: Mapping[str, Floats], sample_rate: int) -> None:
        self._stems = {
            name: stem for name, stem in stems.items() if stem.any() and name != UNTAUGHT
        }
        self._mixture, self._sample_rate = np.sum(list(stems.values()), axis=0), sample_rate
        self._scores_db: dict[Preset, dict[str, float]] = {}

    @classmethod
    def at_equal_levels(
        cls, held_back: Mapping[str, Floats], sample_rate: int, seconds: float = _REMIX_SECONDS
    ) -> "ValidationMixture":
        """A lone sound is set against synthetic ones."""
        samples = int(seconds * sample_rate)
        if len(held_back) == 1:
            held_back = {**held_back, UNTAUGHT: stand_ins(samples, sample_rate)}
        samples = min(samples, max(map(len, held_back.values())))
        stems = {name: spanning(audio, samples) for name, audio in held_back.items()}
        return cls(
            {name: x / (x.std() + np.float32(1e-12)) for name, x in stems.items()}, sample_rate
        )

    def scores_db(self, preset: Preset) -> dict[str, float]:
        """The SI-SDR that each source gains."""
        if preset not in self._scores_db:
            estimates = separate(self._mixture, self._sample_rate, preset, live=True)
            self._scores_db[preset] = {
                x: improvement_db(estimates[x], true, self._mixture)
                for x, true in self._stems.items()
            }
        return self._scores_db[preset]

    def mean_db(self, preset: Preset) -> float:
        return float(np.mean(list(self.scores_db(preset).values()) or 0))


def spanning(audio: Floats, samples: int) -> Floats:
    """`samples` of it: looped if it is short, and taken from all along it if it is long."""
    if len(audio) <= samples:
        return np.resize(audio, samples)
    pieces = np.array_split(audio, 2 * _PIECES)
    return np.resize(np.concatenate([x[: -(-samples // len(pieces))] for x in pieces]), samples)


def tune(preset: Preset, trial: ValidationMixture, on_progress: Callable[[float], None]) -> Preset:
    """Pick a plain NMF's mask exponent, then kappa. The Wiener mask (2 and 0) is a choice."""
    best_db = trial.mean_db(preset)
    candidates = [("mask_exponent", value) for value in _EXPONENTS if preset.find(Nmf)]
    candidates += [("kappa", value) for value in _KAPPAS]
    for done, (name, value) in enumerate(candidates, 1):
        if value != getattr(preset.settings, name):
            candidate = preset.with_settings(**{name: value})
            margin_db = _WORTHWHILE_DB if name == "kappa" else 0
            if (score_db := trial.mean_db(candidate)) > best_db + margin_db:
                preset, best_db = candidate, score_db
        on_progress(done / len(candidates))
    return preset
