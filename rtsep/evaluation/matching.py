"""Separating a case, and lining up each true source with the result that should equal it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rtsep import limits
from rtsep.evaluation.cases import Case
from rtsep.evaluation.pairing import Pair, are_numbered, best_order, group_truths, pair_by_name
from rtsep.evaluation.signals import Signal, blocks_of, energy, first_channels, summed
from rtsep.io.spool import Spool
from rtsep.offline.method import load_method
from rtsep.offline.options import SeparationOptions

_SILENT_DB = -60  # under the mixture: dither and bleed, not a source


class MatchedPair(NamedTuple):
    name: str
    pair: Pair
    truth: Signal
    result: Signal


@dataclass(frozen=True)
class MatchedPairs:
    """All audio is (frames, channels), and holds only the channels that are scored."""

    sources: list[MatchedPair]
    others: list[Signal]  # true stems that are not scored, but interfere
    mixture: Signal
    sample_rate: int
    dry: bool
    notes: list[str]

    @property
    def truths(self) -> list[Signal]:
        return [source.truth for source in self.sources] + self.others


def match_pairs(case: Case, options: SeparationOptions, maps: Sequence[Pair]) -> MatchedPairs:
    mapped = {name for pair in maps for name in pair.results}
    numbered = are_numbered(options.names()) and mapped.isdisjoint(options.names())
    notes: list[str] = []
    if numbered:
        pairs = group_truths(list(case.stems), maps)
    else:
        pairs, notes = pair_by_name(options.names(), list(case.stems), maps)
    floor = 0 if case.dry else energy(case.mixture) * 10 ** (_SILENT_DB / 10)
    truths = {pair: _sum(case.stems, pair.truths) for pair in pairs}
    for pair in pairs:
        if energy(truths[pair]) <= floor:
            notes.append(f"Did not score {pair.name}: its truth is silent.")
            del truths[pair]
    if numbered:
        options = _asking_for(len(truths), options)
    results = _separated(case, options)

    references = min(len(case.stems), int(limits.SOURCES.high) + 1)
    kept = 1 if case.dry else limits.MAX_SCORED_CHANNELS // references
    if not case.dry and kept < case.channels:
        notes.append(f"Scored only the first {kept} channels.")
    truths = {pair: first_channels(audio, kept) for pair, audio in truths.items()}
    results = {name: first_channels(audio, kept) for name, audio in results.items()}
    chosen = {pair: pair.results for pair in truths}
    if numbered and truths:
        chosen = _permuted(truths, results, case, notes)
    sources = [
        MatchedPair(pair.name, Pair(names, pair.truths), truths[pair], _sum(results, names))
        for pair, names in chosen.items()
    ]
    if len({source.name for source in sources}) < len(sources):  # maps can swap names about
        sources = [x._replace(name="+".join(x.pair.truths)) for x in sources]
    spare = [name for name in case.stems if not any(name in pair.truths for pair in chosen)]
    groups = [spare] if len(sources) + len(spare) > references else [[name] for name in spare]
    others = [first_channels(_sum(case.stems, names), kept) for names in groups]
    others = [audio for audio in others if energy(audio) > floor]
    mixture = first_channels(case.mixture, kept)
    return MatchedPairs(sources, others, mixture, case.sample_rate, case.dry, notes)


def _separated(case: Case, options: SeparationOptions) -> dict[str, Signal]:
    options.check_length(case.seconds)
    spools: list[Spool] = []
    for stems in options.stems(blocks_of(case.mixture), case.sample_rate, case.channels):
        spools = spools or [Spool(case.channels) for _ in stems]
        for spool, stem in zip(spools, stems, strict=True):
            spool.append(stem)
    return dict(zip(options.names(len(spools)), spools, strict=True))


def _asking_for(count: int, options: SeparationOptions) -> SeparationOptions:
    """Unless the user, a preset or the method itself decides how many sources there are."""
    if options.sources or not options.method or not load_method(options.method).sources:
        return options
    return replace(options, sources=int(np.clip(count, limits.SOURCES.low, limits.SOURCES.high)))


def _sum(stems: dict[str, Signal], names: Sequence[str]) -> Signal:
    return summed([stems[name] for name in names])


def _permuted(
    truths: dict[Pair, Signal], results: dict[str, Signal], case: Case, notes: list[str]
) -> dict[Pair, tuple[str, ...]]:
    pairs, names = list(truths), list(results)
    order = best_order(list(truths.values()), list(results.values()), case.sample_rate, case.dry)
    if missed := [pair.name for i, pair in enumerate(pairs) if i not in order]:
        notes.append(f"The result has only {len(names)} stems, and none for {', '.join(missed)}.")
    if len(names) > len(pairs):
        notes.append(f"The result has {len(names)} stems; scored the best {len(pairs)}.")
    return {pairs[truth]: (names[result],) for truth, result in order.items()}
