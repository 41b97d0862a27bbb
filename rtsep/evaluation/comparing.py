"""Putting the results of several presets or methods side by side."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rtsep.evaluation.matching import MatchedPair, MatchedPairs
from rtsep.evaluation.measures import Scores
from rtsep.evaluation.results import IDEAL, MIXTURE, grouped


class Entry(NamedTuple):
    """One system's showing for one source."""

    source: str
    system: str
    scores: Scores
    pair: MatchedPair
    among: MatchedPairs


def side_by_side(
    matched: Mapping[str, MatchedPairs], tables: Mapping[str, Sequence[Sequence[Scores]]]
) -> list[Entry]:
    """For each truth the mixture, the results for it, and the ideal mask, with the same measures.

    A truth takes its name, and its mixture's and ideal's scores, from the first system that has it.
    """
    triples = [
        [
            Entry(pair.name, each, scores, pair, among)
            for each, scores in zip((MIXTURE, system, IDEAL), row, strict=True)
        ]
        for system, among in matched.items()
        for pair, row in zip(among.sources, tables[system], strict=True)
    ]
    entries: list[Entry] = []
    for rivals in grouped(triples, lambda triple: frozenset(triple[0].pair.pair.truths)).values():
        mixture, _, ideal = rivals[0]
        name = mixture.source
        while any(entry.source == name for entry in entries):  # as `rest` is for many a truth
            name += f" ({'+'.join(mixture.pair.pair.truths)})"
        results = [result for _, result, _ in rivals]
        shared = [key for key in mixture.scores if all(key in x.scores for x in results)]
        entries += [
            entry._replace(source=name, scores={key: entry.scores[key] for key in shared})
            for entry in (mixture, *results, ideal)
        ]
    return entries
