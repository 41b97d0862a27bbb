"""Scoring presets and methods on every case in a folder."""

import math
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from rtsep import limits
from rtsep.errors import OUT_OF_MEMORY, AudioError, ParameterError, RtsepError
from rtsep.evaluation.cases import REMAINDER, examples, read_case
from rtsep.evaluation.comparing import Entry, side_by_side
from rtsep.evaluation.layouts import Location
from rtsep.evaluation.matching import match_pairs
from rtsep.evaluation.pairing import Pair, are_numbered, parse_maps
from rtsep.evaluation.results import Results, Row
from rtsep.evaluation.scoring import score
from rtsep.io.decoding import AudioFile
from rtsep.learning.learn import Progress, learn
from rtsep.learning.ways import REST
from rtsep.offline.options import SeparationOptions
from rtsep.preset.model import Preset

OnScored = Callable[[list[Entry], list[Row]], None]
# A function is given the preset that a case's `teach/` teaches.
Approach = SeparationOptions | Callable[[Preset], SeparationOptions]


@dataclass(frozen=True)
class Plan:
    """What to do with each case."""

    approaches: Mapping[str, Approach]  # by the name of their rows
    maps: Sequence[str] = ()  # each as RESULT=TRUTH
    speech: Collection[str] = ()  # truths that are speech, whatever their names
    seconds: float | None = None  # from the middle

    def __post_init__(self) -> None:
        if self.seconds is not None:
            limits.SCORED.check(self.seconds)


def evaluate(
    locations: Sequence[Location],
    plan: Plan,
    results: Results,
    on_progress: Progress = lambda case, fraction: None,
    on_scored: OnScored | None = None,
) -> None:
    """Add to `results` case by case, so that an interruption keeps what is done.

    A case that any approach cannot be scored on is listed with the reason, and left out for all.
    """
    maps = _checked_maps(locations, plan)
    for done, location in enumerate(locations):
        try:
            on_progress(str(location), done / len(locations))
            _score_case(location, plan, maps, results, on_scored)
        except KeyboardInterrupt:
            results.skipped["The run was interrupted."] += map(str, locations[done:])
            raise
        except RtsepError as error:
            results.skipped[_without_folders(str(error), location)].append(str(location))
        except MemoryError:
            results.skipped[OUT_OF_MEMORY].append(str(location))
        except OSError as error:
            cause = f"Cannot keep the audio in the temporary folder (TMPDIR): {error.strerror}."
            results.skipped[cause].append(str(location))


def _without_folders(message: str, location: Location) -> str:
    """Reports are passed on."""
    for folder in {location.folder, *(path.parent for path in location.files)}:
        message = message.replace(f"{folder}{os.sep}", "")
    return message


def expected_seconds(locations: Sequence[Location], plan: Plan) -> float:
    """How long slow methods will take over the cases that they can use; zero for anything else."""
    total = 0.0
    for options, location in product(plan.approaches.values(), locations):
        if isinstance(options, SeparationOptions) and options.method:
            with suppress(RtsepError), AudioFile(location.files[0]) as file:
                options.check_length(seconds := min(file.seconds, plan.seconds or math.inf))
                total += options.expected_seconds(seconds, file.sample_rate)
    return total


def _options_for(approach: Approach, folder: Path) -> SeparationOptions:
    if isinstance(approach, SeparationOptions):
        return approach
    if not (taught := examples(folder)):
        raise AudioError(
            "There is no teach/ to learn from; give a preset (-p) or a method (--method)."
        )
    return approach(learn(taught))


def _score_case(
    location: Location, plan: Plan, maps: list[Pair], results: Results, on_scored: OnScored | None
) -> None:
    chosen = {name: _options_for(each, location.folder) for name, each in plan.approaches.items()}
    case = read_case(location, plan.seconds)
    matched, tables, notes = {}, {}, list(case.notes)
    for system, options in chosen.items():
        whose = f"With {system}: " if len(chosen) > 1 else ""
        try:
            matched[system] = pairs = match_pairs(case, options, maps)
            if not pairs.sources:
                raise AudioError(" ".join(pairs.notes))
        except RtsepError as error:
            raise AudioError(f"{whose}{error}") from None
        tables[system], own_notes = score(pairs, plan.speech)
        notes += [whose + note for note in (*pairs.notes, *own_notes)]
    entries = side_by_side(matched, tables)
    about = location.set, location.name, case.seconds, "sources" if case.dry else "images"
    rows = [
        Row(*about, source, "+".join(x.pair.truths), "+".join(x.pair.results), system, scores)
        for source, system, scores, x, _ in entries
    ]
    if on_scored:
        on_scored(entries, rows)
    results.rows += rows
    for note in notes:
        results.notes[_without_folders(note, location)].append(str(location))


def _checked_maps(locations: Sequence[Location], plan: Plan) -> list[Pair]:
    """A misspelt name would otherwise be ignored, as one that only other cases have."""
    truths = {path.stem for location in locations for path in location.files}
    each_named = [_result_names(locations, approach) for approach in plan.approaches.values()]
    named = {name for names in each_named for name in names}
    maps = parse_maps(plan.maps, {*truths, *named})
    _require("No case has", (x for pair in maps for x in pair.truths if x != REMAINDER), truths)
    mapped = {name for pair in maps for name in pair.results}
    _require("No case has", (x for x in plan.speech if x not in {*named, *mapped}), truths)
    if not any(map(are_numbered, each_named)):
        _require("The result does not have", mapped, named)
    return maps


def _result_names(locations: Sequence[Location], approach: Approach) -> Sequence[str]:
    if isinstance(approach, SeparationOptions):
        return approach.names()
    names: set[str] = set()
    for location in locations:
        with suppress(RtsepError):  # which is reported when the case's turn comes
            taught = list(examples(location.folder))
            names.update(taught + [REST] * (len(taught) == 1))
    return sorted(names)


def _require(lacking: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            choices = ", ".join(sorted(known)[:12]) + ", ..." * (len(known) > 12)
            raise ParameterError(f"{lacking} a stem named {name!r}; choose from {choices}.")
