"""Scoring a result beside the untouched mixture and the ideal soft mask."""

from collections.abc import Collection, Sequence

import numpy as np

from rtsep.evaluation.bss import Doubles
from rtsep.evaluation.ideal import ideal_stems
from rtsep.evaluation.matching import MatchedPair, MatchedPairs
from rtsep.evaluation.measures import (
    MEASURES,
    Scores,
    energies,
    ratios,
    sdr_by_second,
    spans,
    speech_scores,
)
from rtsep.evaluation.pairing import is_speech
from rtsep.evaluation.signals import Derived, Signal, blocks_of, energy
from rtsep.io.spool import Spool


def score(matched: MatchedPairs, speech: Collection[str]) -> tuple[list[list[Scores]], list[str]]:
    """For each source, the scores of the mixture, the result and the ideal mask; and notes.

    PESQ and STOI are for truths that are named like speech, or in `speech`.
    """
    sources, rate = matched.sources, matched.sample_rate
    ideals = [Spool(matched.mixture[:1].shape[1]) for _ in sources]
    total = sum(_energies(matched, span, ideals) for span in spans(len(matched.mixture), rate))
    assert isinstance(total, np.ndarray)
    table = [[ratios(each, matched.dry) for each in row] for row in total]
    if not matched.dry:  # the other measures need the truth as it is in the mixture
        results = [source.result for source in sources]
        systems: list[Sequence[Signal]] = [[matched.mixture] * len(sources), results, ideals]
        for i, estimates in enumerate(systems):
            by_second = sdr_by_second(matched.truths, estimates, rate)
            for source, row, estimate, sdr in zip(
                sources, table, estimates, by_second, strict=True
            ):
                if "si_sdr" in row[i]:
                    row[i]["gain"] = row[i]["si_sdr"] - row[0]["si_sdr"]
                if len(sdr):
                    row[i]["sdr_1s"] = float(np.median(sdr))
                if _is_spoken(source, speech):
                    row[i] |= speech_scores(*_as_mono(source.truth, estimate), rate)

    notes = []
    for source, row in zip(sources, table, strict=True):
        # The systems are compared on the same cases, so what one lacks is left out for all.
        shared = [name for name in MEASURES if all(name in each for each in row)]
        row[:] = [{name: each[name] for name in shared} for each in row]
        heard = "stoi" in shared and {"pesq", "pesq_nb"} & {*shared}
        if not energy(source.result):
            notes.append(f"The result for {source.name} is silent, so some measures have no value.")
        elif _is_spoken(source, speech) and not matched.dry and not heard:
            notes.append(f"{source.name} holds too little speech for PESQ or STOI.")
    return table, notes


def _energies(matched: MatchedPairs, span: slice, ideals: Sequence[Spool]) -> Doubles:
    """Of one span, whose ideal stems are added to `ideals`."""
    truths, mixture = [truth[span] for truth in matched.truths], matched.mixture[span]
    stems, rows = ideal_stems(truths, mixture, matched.sample_rate, matched.dry), []
    for source, spool, ideal in zip(matched.sources, ideals, stems, strict=False):
        spool.append(ideal)
        rows.append((mixture, source.result[span], ideal))
    return energies(truths, rows)


def _as_mono(truth: Signal, estimate: Signal) -> tuple[Signal, Signal]:
    """The channels' mean, with those turned over in which the truth is in antiphase."""
    products = np.sum([block.T @ block for block in blocks_of(truth)], axis=0)
    weights = np.copysign(1 / len(products), products[products.diagonal().argmax()])
    return Derived(lambda x: x @ weights, [truth]), Derived(lambda x: x @ weights, [estimate])


def _is_spoken(source: MatchedPair, named: Collection[str]) -> bool:
    truths = source.pair.truths
    return source.name in named or all(x in named or is_speech(x) for x in truths)
