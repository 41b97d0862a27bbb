"""Scoring a preset or a method on every case in a folder."""

import math
import os
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rtsep import limits
from rtsep.errors import AudioError, ParameterError, RtsepError
from rtsep.evaluation.cases import REMAINDER, examples, read_case
from rtsep.evaluation.layouts import Location
from rtsep.evaluation.matching import MatchedPairs, match_pairs
from rtsep.evaluation.pairing import Pair, are_numbered, parse_maps
from rtsep.evaluation.results import Results, Row
from rtsep.evaluation.scoring import SYSTEMS, score
from rtsep.io.decoding import AudioFile
from rtsep.learning.learn import REST, Progress, learn
from rtsep.offline.options import SeparationOptions
from rtsep.preset.model import Preset

OnScored = Callable[[MatchedPairs, list[Row]], None]


@dataclass(frozen=True)
class Plan:
    """What to do with each case."""

    # A function is given the preset that a case's `teach/` teaches.
    options: SeparationOptions | Callable[[Preset], SeparationOptions]
    maps: Sequence[str] = ()  # each as RESULT=TRUTH
    speech: Collection[str] = ()  # truths that are speech, whatever their names
    seconds: float | None = None  # from the middle

    def __post_init__(self) -> None:
        if self.seconds is not None:
            limits.SCORED.check(self.seconds)

    def options_for(self, folder: Path) -> SeparationOptions:
        if isinstance(self.options, SeparationOptions):
            return self.options
        if not (taught := examples(folder)):
            raise AudioError(
                "There is no teach/ to learn from; give a preset (-p) or a method (--method)."
            )
        return self.options(learn(taught))


def evaluate(
    locations: Sequence[Location],
    plan: Plan,
    results: Results,
    on_progress: Progress = lambda case, fraction: None,
    on_scored: OnScored | None = None,
) -> None:
    """Add to `results` case by case, so that an interruption keeps what is done.

    A case that cannot be scored is listed with the reason, and does not stop the rest.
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
            message = str(error)
            for folder in {location.folder, *(path.parent for path in location.files)}:
                message = message.replace(f"{folder}{os.sep}", "")  # reports are passed on
            results.skipped[message].append(str(location))


def expected_seconds(locations: Sequence[Location], plan: Plan) -> float:
    """How long a slow method will take over the cases that it can use; zero for anything else."""
    total = 0.0
    if isinstance(options := plan.options, SeparationOptions) and options.method:
        for location in locations:
            with suppress(RtsepError), AudioFile(location.files[0]) as file:
                options.check_length(seconds := min(file.seconds, plan.seconds or math.inf))
                total += options.expected_seconds(seconds, file.sample_rate)
    return total


def _score_case(
    location: Location, plan: Plan, maps: list[Pair], results: Results, on_scored: OnScored | None
) -> None:
    options = plan.options_for(location.folder)
    case = read_case(location, plan.seconds)
    matched = match_pairs(case, options, maps)
    if not matched.sources:
        raise AudioError(" ".join(matched.notes))
    table, notes = score(matched, plan.speech)
    about = location.set, location.name, case.seconds, "sources" if case.dry else "images"
    rows = [
        Row(*about, name, "+".join(pair.truths), "+".join(pair.results), system, scores)
        for (name, pair, *_), row in zip(matched.sources, table, strict=True)
        for system, scores in zip(SYSTEMS, row, strict=True)
    ]
    if on_scored:
        on_scored(matched, rows)
    results.rows += rows
    for note in (*case.notes, *matched.notes, *notes):
        results.notes[note].append(str(location))


def _checked_maps(locations: Sequence[Location], plan: Plan) -> list[Pair]:
    """A misspelt name would otherwise be ignored, as one that only other cases have."""
    truths = {path.stem for location in locations for path in location.files}
    named = _result_names(locations, plan)
    maps = parse_maps(plan.maps, {*truths, *named})
    _require("No case has", (x for pair in maps for x in pair.truths if x != REMAINDER), truths)
    mapped = {name for pair in maps for name in pair.results}
    _require("No case has", (x for x in plan.speech if x not in {*named, *mapped}), truths)
    if not are_numbered(named):
        _require("The result does not have", mapped, named)
    return maps


def _result_names(locations: Sequence[Location], plan: Plan) -> Sequence[str]:
    if isinstance(plan.options, SeparationOptions):
        return plan.options.names()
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
