"""The measures of how close an estimate is to the truth. One that has no value is left out."""

import math
import warnings
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import soxr

from rtsep.evaluation.bss import Doubles, explained
from rtsep.evaluation.signals import Signal, energy, inner
from rtsep.runtime.jit import Floats

Scores = dict[str, float]

CEILING_DB = 80.0  # beyond it, rounding decides; a mixture's SAR would be infinite
_FILTER_SECONDS = 30  # BSS Eval's filters hold for this long, as in SiSEC 2016
_PESQ_SECONDS = 20  # its code overruns an array at 50 utterances, each 0.4 s or more


class Measure(NamedTuple):
    label: str
    meaning: str
    unit: str = "dB"
    decimals: int = 1


MEASURES = {
    "gain": Measure("Gain", "SI-SDR gained over the untouched mixture"),
    "si_sdr": Measure("SI-SDR", "Scale-invariant signal to distortion (Le Roux et al., 2019)"),
    "sdr": Measure("SDR", "BSS Eval: signal to all distortion (Vincent et al., 2006)"),
    "isr": Measure(
        "ISR", "BSS Eval: image to spatial distortion, such as a change of gain or tone"
    ),
    "sir": Measure("SIR", "BSS Eval: signal to interference from the other sources"),
    "sar": Measure("SAR", "BSS Eval: signal to artefacts"),
    "sdr_1s": Measure(
        "SDR/s", "The median SDR of a case's seconds, as SiSEC 2018 and museval give"
    ),
    "pesq": Measure("PESQ", "Wide-band speech quality (ITU-T P.862.2), from 1 to 4.6", "", 2),
    "pesq_nb": Measure("PESQ-nb", "Narrow-band speech quality (P.862.1), under 16 kHz", "", 2),
    "stoi": Measure("STOI", "Speech intelligibility (Taal et al., 2011), up to 1", "", 3),
}


def written(value: float | None, measure: str) -> str:
    """For people to read."""
    if value is None:
        return ""
    if value >= CEILING_DB:
        return f">{CEILING_DB:g}"
    return f"{value:z.{MEASURES[measure].decimals}f}"


def spans(frames: int, sample_rate: int, seconds: float = _FILTER_SECONDS) -> list[slice]:
    """Equal parts, none longer than `seconds`."""
    count = math.ceil(frames / (seconds * sample_rate))
    return [slice(*edges) for edges in pairwise(frames * i // count for i in range(count + 1))]


def energies(truths: Sequence[Floats], estimates: Sequence[Sequence[Floats]]) -> Doubles:
    """What `ratios` takes, as (sources, systems, 5). The spans of a signal add up.

    `estimates` has every system's for each of the first truths; any others only interfere.
    """
    distinct = {id(each): each for row in estimates for each in row}  # the mixture recurs
    by_all = dict(zip(distinct, explained(truths, list(distinct.values())), strict=True))
    return np.array(
        [
            [
                (energy(truth), energy(each), inner(each, truth), by_own, by_all[id(each)])
                for each, by_own in zip(row, explained([truth], row), strict=True)
            ]
            for truth, row in zip(truths, estimates, strict=False)
        ]
    )


def ratios(energies: Doubles, dry: bool) -> Scores:
    """BSS Eval's images variant and SI-SDR; for dry sources, its sources variant alone."""
    truth, estimate, product, by_own, by_all = energies
    parts = {"sir": (by_own, by_all - by_own), "sar": (by_all, estimate - by_all)}
    if dry:
        parts["sdr"] = by_own, estimate - by_own
    else:
        parts["sdr"] = truth, estimate - 2 * product + truth
        parts["isr"] = truth, by_own - 2 * product + truth
        parts["si_sdr"] = product**2, truth * estimate - product**2
    return {name: _db(*pair) for name, pair in parts.items() if max(pair) > 0}


def _db(signal: float, error: float) -> float:
    floor = max(signal, error) * 10 ** (-CEILING_DB / 10)
    return round(10 * math.log10(max(signal, floor) / max(error, floor)), 9)


def sdr_db(estimate: Floats, truth: Floats) -> float:
    """That of BSS Eval's images variant, which needs no projection."""
    return _db(energy(truth), energy(estimate - truth))


def sdr_by_second(truths: Sequence[Signal], estimates: Sequence[Signal], rate: int) -> Doubles:
    """(sources, seconds). Like museval, it leaves out seconds in which any truth is silent."""
    rows = []
    for start in range(0, len(truths[0]) - rate + 1, rate):
        second = slice(start, start + rate)
        heard = [truth[second] for truth in truths]
        if all(truth.any() for truth in heard):
            rows.append([sdr_db(y[second], x) for x, y in zip(heard, estimates, strict=False)])
    return np.reshape(rows, (-1, len(estimates))).T


def speech_scores(truth: Signal, estimate: Signal, sample_rate: int) -> Scores:
    """PESQ and STOI of mono signals; of long ones, the means over the spans that hold speech."""
    import pesq  # both are slow to import, and only for speech
    from pystoi import stoi

    name, band, rate = ("pesq", "wb", 16000) if sample_rate >= 16000 else ("pesq_nb", "nb", 8000)
    values: dict[str, list[float]] = {name: [], "stoi": []}
    for span in spans(len(truth), sample_rate, _PESQ_SECONDS):
        pair = truth[span], estimate[span]
        if not pair[0].any():
            continue
        # Each library has its ways to say that there is too little speech.
        with warnings.catch_warnings(action="error", category=RuntimeWarning):
            with suppress(pesq.PesqError, RuntimeWarning, ValueError):
                resampled = (soxr.resample(each, sample_rate, rate) for each in pair)
                values[name].append(pesq.pesq(rate, *resampled, band))
            with suppress(RuntimeWarning, ValueError):
                values["stoi"].append(stoi(*pair, sample_rate))
    return {name: float(np.mean(each)) for name, each in values.items() if each}
