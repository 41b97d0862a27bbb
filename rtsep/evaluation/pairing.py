"""Which of a result's stems is scored against which of the true ones."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from rtsep.errors import AudioError, ParameterError
from rtsep.evaluation.bss import explained
from rtsep.evaluation.measures import spans
from rtsep.evaluation.signals import Signal, energy, inner

_SPEECH = re.compile(r"(speech|clean|talker|speaker|(wo)?man|(fe)?male)[\W_\d]*")
_NUMBERED = re.compile(r"source-\d+")
_SONG = re.compile(r"(vocals?|voices?|vox|singer|singing)[\W_\d]*")


class Pair(NamedTuple):
    """The sum of `results` should equal the sum of `truths`."""

    results: tuple[str, ...]
    truths: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.results[0] if len(self.results) == 1 else "+".join(self.truths)


def parse_maps(texts: Sequence[str], names: Collection[str]) -> list[Pair]:
    """From `RESULT+...=TRUTH+...`. Maps that share a name merge. `names` may hold + or =."""

    def split(side: str) -> tuple[str, ...]:
        return (side,) if side in names else tuple(name.strip() for name in side.split("+"))

    pairs: list[Pair] = []
    for text in texts:
        cuts = [(text[:i], text[i + 1 :]) for i, letter in enumerate(text) if letter == "="]
        sides = max(cuts, key=lambda cut: sum(side in names for side in cut), default=("", ""))
        results, truths = map(split, sides)
        if not all(results + truths):
            raise ParameterError(
                f"Write --map {text} as RESULT=TRUTH, such as other=guitar or other=guitar+piano."
            )
        for old in [x for x in pairs if {*x.results} & {*results} or {*x.truths} & {*truths}]:
            pairs.remove(old)
            results, truths = old.results + results, old.truths + truths
        pairs.append(Pair(tuple(dict.fromkeys(results)), tuple(dict.fromkeys(truths))))
    return pairs


def pair_by_name(
    results: Sequence[str], truths: Sequence[str], maps: Sequence[Pair]
) -> tuple[list[Pair], list[str]]:
    """The pairs, and notes on what was not simply the same name.

    Both sides add up to the mixture, so a stem left over alone equals the other side's leftovers.
    """
    pairs, notes = _that_apply(maps, results, truths), []
    for spelling in str, _plain:
        for result in _unpaired(pairs, results, truths).results:
            free = _unpaired(pairs, results, truths).truths
            if same := tuple(x for x in free if spelling(x) == spelling(result)):
                pairs.append(Pair((result,), same))
    voices = Pair(*(tuple(filter(_is_voice, side)) for side in _unpaired(pairs, results, truths)))
    if len(voices.results) == 1 and 0 < len(voices.truths) < len(truths):
        pairs.append(voices)
        notes.append(f"Scored {voices.name} against {' + '.join(voices.truths)}, as the voice.")
    left = _unpaired(pairs, results, truths)
    said = [" + ".join(names) for names in left]
    if not pairs:
        raise AudioError(
            f"The result ({', '.join(results)}) and the truth ({', '.join(truths)}) share no name; "
            f"pair them with --map {results[0]}=TRUTH."
        )
    if min(map(len, left)) == 1:
        pairs.append(left)
        notes.append(f"Scored {said[0]} against {said[1]}, which is what the other stems leave.")
    elif all(left):
        notes.append(
            f"Did not score {said[0]} against {said[1]}; "
            f"pair them with --map {left.results[0]}=TRUTH."
        )
    elif any(left):
        notes.append(f"Did not score {said[0] or said[1]}: the other side has no such stem.")
    return sorted(pairs, key=lambda pair: results.index(pair.results[0])), notes


def group_truths(truths: Sequence[str], maps: Sequence[Pair]) -> list[Pair]:
    """For results that are only numbered: the truths, merged and named as `maps` say."""
    pairs = _that_apply(maps, [name for pair in maps for name in pair.results], truths)
    return pairs + [Pair((name,), (name,)) for name in _unpaired(pairs, (), truths).truths]


def best_order(
    truths: Sequence[Signal], results: Sequence[Signal], sample_rate: int, dry: bool
) -> dict[int, int]:
    """For each truth its result, with the best mean SI-SDR; for dry sources, the best mean SDR."""
    if dry:
        parts = spans(len(truths[0]), sample_rate)
        own = np.sum(
            [[explained([x[at]], [y[at] for y in results]) for x in truths] for at in parts], axis=0
        )
    else:
        own = np.array([[inner(x, y) for y in results] for x in truths]) ** 2
        own /= [[energy(x)] for x in truths]
    share = np.clip(own / [energy(y) + 1e-30 for y in results], 1e-9, 1 - 1e-9)
    scores = np.log(share / (1 - share))
    return dict(zip(*linear_sum_assignment(scores, maximize=True), strict=True))


def are_numbered(results: Sequence[str]) -> bool:
    """As those of a blind method or a discovered preset are, which may come in any order."""
    return all(map(_NUMBERED.fullmatch, results))


def is_speech(name: str) -> bool:
    return bool(_SPEECH.fullmatch(_plain(name)))


def _is_voice(name: str) -> bool:
    return is_speech(name) or bool(_SONG.fullmatch(_plain(name)))


def _plain(name: str) -> str:
    """Whatever its case, its number, or the way in which its accents are stored."""
    return unicodedata.normalize("NFC", name).casefold().removesuffix("s")


def _that_apply(maps: Sequence[Pair], results: Sequence[str], truths: Sequence[str]) -> list[Pair]:
    """Cases differ, so each takes only the names that it has."""
    pairs = (
        Pair(tuple(x for x in a if x in results), tuple(x for x in b if x in truths))
        for a, b in maps
    )
    return [pair for pair in pairs if all(pair)]


def _unpaired(pairs: Sequence[Pair], results: Sequence[str], truths: Sequence[str]) -> Pair:
    return Pair(
        tuple(x for x in results if not any(x in pair.results for pair in pairs)),
        tuple(x for x in truths if not any(x in pair.truths for pair in pairs)),
    )
