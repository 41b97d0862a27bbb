"""Choosing between two clusterings by boosted stumps on 18 features (Spiertz and Gnann, 2010)."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import combinations
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from rtsep.runtime.jit import Floats

STUMPS_PATH = Path(__file__).with_suffix(".json")
_POINTS = 8192  # that correlations and histograms are taken over
_HISTOGRAM_BINS = 32
_FLOOR = 1e-8  # of the mixture's peak power

Features = dict[str, float]
Values = NDArray[np.float64] | NDArray[np.intp]


class Stump(msgspec.Struct, frozen=True):
    """Votes for beta 2 if positive, and for beta 1 if negative."""

    feature: str
    threshold: float
    vote_below: float
    vote_above: float


class Ensemble(msgspec.Struct, frozen=True):
    stumps: tuple[Stump, ...]
    credits: tuple[str, ...] = ()

    def beta(self, features: Mapping[str, float]) -> int:
        votes = (
            x.vote_above if features[x.feature] > x.threshold else x.vote_below for x in self.stumps
        )
        return 2 if sum(votes) > 0 else 1


@cache
def shipped_ensemble() -> Ensemble:
    return msgspec.json.decode(STUMPS_PATH.read_bytes(), type=Ensemble)


def compare(first: Features, second: Features) -> Features:
    """What the stumps see of beta 1 and beta 2. A stump cannot subtract, so this does it."""
    change = {name: second[name] - first[name] for name in first}
    views = {"beta 1": first, "beta 2": second, "change": change}
    return {f"{view}: {name}": x for view, each in views.items() for name, x in each.items()}


def describe(spectrograms: Floats, waveforms: Floats) -> Features:
    """The features of a separation: (sources, frames, bins) magnitudes and (sources, samples).

    Energies are relative to the mixture's peak. With more than two sources, differences are
    between the loudest and the quietest, and measures of a pair are averaged over all pairs.
    """
    spectrogram, waveform = spectrograms.sum(axis=0), waveforms.sum(axis=0)
    peaks = float(spectrogram.max()), float(np.abs(waveform).max())
    whole = _levels(spectrogram, waveform, peaks)
    parts = [_levels(*each, peaks) for each in zip(spectrograms, waveforms, strict=True)]
    quietest, *_, loudest = sorted(parts, key=lambda part: part["waveform energy"])
    features = {f"mixture's {name}": value for name, value in whole.items()}
    features |= {f"mean {name}": float(np.mean([x[name] for x in parts])) for name in whole}
    features |= {f"difference in {name}": loudest[name] - quietest[name] for name in whole}
    for kind, signals in ("spectrogram", spectrograms), ("waveform", waveforms):
        points = np.random.default_rng(0).integers(signals[0].size, size=_POINTS)
        values = [each.flat[points].astype(np.float64) for each in signals]
        ranks = [each.argsort().argsort() for each in values]
        features |= {
            f"{kind} correlation": _over_pairs(_correlation, values),
            f"{kind} rank correlation": _over_pairs(_correlation, ranks),
            f"{kind} mutual information": _over_pairs(_mutual_information, values),
        }
    return features


def _levels(spectrogram: Floats, waveform: Floats, peaks: tuple[float, float]) -> Features:
    frames = np.einsum("tf,tf->t", spectrogram, spectrogram) / peaks[0] ** 2 + _FLOOR
    dynamics_db = np.abs(np.diff(10 * np.log10(frames)))
    return {
        "spectrogram energy": float(10 * np.log10(frames.mean())),
        "waveform energy": float(10 * np.log10(waveform.var() / peaks[1] ** 2 + _FLOOR)),
        "dynamics": float(dynamics_db.mean()),
        "variance of dynamics": float(dynamics_db.var()),
    }


def _over_pairs(measure: Callable[[Values, Values], float], signals: Sequence[Values]) -> float:
    return float(np.mean([measure(*pair) for pair in combinations(signals, 2)]))


def _correlation(first: Values, second: Values) -> float:
    first, second = first - first.mean(), second - second.mean()
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-30))


def _mutual_information(first: Values, second: Values) -> float:
    joint = np.histogram2d(first, second, _HISTOGRAM_BINS)[0] / len(first)
    independent, seen = np.outer(joint.sum(axis=1), joint.sum(axis=0)), joint > 0
    return float(joint[seen] @ np.log2(joint[seen] / independent[seen]))
