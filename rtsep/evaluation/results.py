"""The scores of many cases, their summary, and both as JSON and CSV."""

import csv
import io
import statistics
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from typing import TypeVar

from rtsep import __version__
from rtsep.evaluation.measures import MEASURES, Scores

_Item = TypeVar("_Item")
_Key = TypeVar("_Key", bound=Hashable)
MIXTURE, RESULT, IDEAL = "mixture", "result", "ideal"
_FORMULA_STARTS = tuple("=+-@\t\r\n")


@dataclass(frozen=True)
class Row:
    """One system's scores for one source of one case."""

    set: str
    case: str
    seconds: float
    variant: str  # of BSS Eval: images or sources
    source: str
    truth: str  # the stems that were compared, joined by +
    result: str
    system: str  # MIXTURE, IDEAL, and RESULT or the names of those that are compared
    scores: Scores


@dataclass(frozen=True)
class Line:
    """One system's scores for one source, or with None for them all, over the cases of a set."""

    source: str | None
    system: str
    count: int
    mean: Scores
    median: Scores


@dataclass(frozen=True)
class Group:
    """Rows that may be averaged: one set, and one variant of BSS Eval."""

    set: str
    variant: str
    rows: list[Row]

    @property
    def cases(self) -> dict[str, list[Row]]:
        return grouped(self.rows, lambda row: row.case)

    @property
    def sources(self) -> dict[str, list[Row]]:
        return grouped(self.rows, lambda row: row.source)

    @property
    def measures(self) -> list[str]:
        return _measures_of(self.rows)

    @property
    def title(self) -> str:
        return f"{counted(len(self.cases), 'case')}, BSS Eval's {self.variant} variant"

    def summary(self) -> list[Line]:
        parts: list[tuple[str | None, list[Row]]] = [*self.sources.items()]
        common = [x for x in self.measures if all(x in _measures_of(rows) for _, rows in parts)]
        # A mean over the sources would be unfair to systems that do not give the same ones.
        if len(parts) > 1 and len({frozenset(by_system(rows)) for _, rows in parts}) == 1:
            parts.append((None, self.rows))
        lines = []
        for source, rows in parts:
            for system, own in by_system(rows).items():
                names = common if source is None else _measures_of(own)
                values = {x: [row.scores[x] for row in own if x in row.scores] for x in names}
                mean, median = (
                    {name: average(each) for name, each in values.items()}
                    for average in (statistics.fmean, statistics.median)
                )
                lines.append(Line(source, system, len(own), mean, median))
        return lines


@dataclass
class Results:
    approach: str
    systems: Sequence[str] = (RESULT,)  # beside the mixture and the ideal mask
    rows: list[Row] = field(default_factory=list)
    # Each message, with the cases that it is about.
    notes: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    skipped: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    @property
    def groups(self) -> list[Group]:
        by_key = grouped(self.rows, lambda row: (row.set, row.variant))
        return [Group(*key, rows) for key, rows in by_key.items()]

    @property
    def versions(self) -> dict[str, str]:
        libraries = "fast_bss_eval", "pesq", "pystoi"
        return {"rtsep": __version__} | {name: version(name) for name in libraries}

    def as_json(self) -> dict[str, object]:
        return {
            "approach": self.approach,
            "versions": self.versions,
            "summary": [
                {"set": group.set, "variant": group.variant} | asdict(line)
                for group in self.groups
                for line in group.summary()
            ],
            "rows": [asdict(row) for row in self.rows],
            "notes": [{"text": text, "cases": cases} for text, cases in self.notes.items()],
            "skipped": [{"text": text, "cases": cases} for text, cases in self.skipped.items()],
        }

    def as_csv(self) -> bytes:
        """With the byte-order mark by which Excel knows UTF-8."""
        records = [asdict(row) for row in self.rows]
        for record in records:
            record |= record.pop("scores")
        text = io.StringIO()
        columns = [name for name in records[0] if name not in MEASURES] + list(MEASURES)
        writer = csv.DictWriter(text, columns, quoting=csv.QUOTE_NONNUMERIC)
        writer.writeheader()
        writer.writerows({name: _cell(x) for name, x in record.items()} for record in records)
        return text.getvalue().encode("utf-8-sig", "backslashreplace")


def grouped(items: Iterable[_Item], key: Callable[[_Item], _Key]) -> dict[_Key, list[_Item]]:
    groups: dict[_Key, list[_Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def by_system(rows: Iterable[Row]) -> dict[str, list[Row]]:
    """The mixture's first, and the ideal mask's last."""
    return grouped(sorted(rows, key=lambda row: row.system == IDEAL), lambda row: row.system)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def some_of(cases: Sequence[str]) -> str:
    return ", ".join(cases) if len(cases) < 3 else f"{cases[0]} and {len(cases) - 1} more"


def _measures_of(rows: Sequence[Row]) -> list[str]:
    return [name for name in MEASURES if any(name in row.scores for row in rows)]


def _cell(value: str | float) -> str | float:
    """A spreadsheet would run a name that begins like a formula."""
    if isinstance(value, str):
        starts = value.startswith(_FORMULA_STARTS) or value.lstrip().startswith(_FORMULA_STARTS)
        return f"'{value}" if starts else value
    return round(value, 4)
