"""Box plots as numbers, with every position a share of the axis, for the report to draw."""

import math
from typing import NamedTuple

import numpy as np

from rtsep.evaluation.results import Group, Row, grouped

_MOST_DOTS = 60  # of a box: the cases farthest from its median


class Box(NamedTuple):
    system: str
    median: float
    marks: list[float]  # the whiskers' ends, and between them the three quartiles
    dots: list[tuple[Row, float]]


class Panel(NamedTuple):
    measure: str
    ticks: list[tuple[float, float]]  # each value and its position
    boxes: dict[str, list[Box]]  # by source


def panel(group: Group, measure: str, most_sources: int) -> Panel:
    """Tukey's boxes: the whiskers reach the last case within 1.5 times the box's length."""
    scored = grouped((row for row in group.rows if measure in row.scores), lambda row: row.source)
    sources = dict(list(scored.items())[:most_sources])
    rows = [row for own in sources.values() for row in own]
    # A mixture has no artefacts, and its SAR would squeeze the others into a corner.
    shown = [row.scores[measure] for row in rows if (measure, row.system) != ("sar", "mixture")]
    ticks = _round_ticks(min(shown), max(shown))

    def place(value: float) -> float:
        return (value - ticks[0]) / (ticks[-1] - ticks[0])

    def box(system: str, own: list[Row]) -> Box:
        values = np.array([row.scores[measure] for row in own])
        low, median, high = np.percentile(values, [25, 50, 75])
        near = values[abs(values - (low + high) / 2) <= 2 * (high - low) + 1e-9]
        if not ticks[0] <= values.min() <= values.max() <= ticks[-1]:
            return Box(system, median, [], [])
        marks = [place(x) for x in (near.min(), low, median, high, near.max())]
        farthest = sorted(np.argsort(-abs(values - median))[:_MOST_DOTS])
        return Box(system, median, marks, [(own[i], place(values[i])) for i in farthest])

    boxes = {
        source: [box(*each) for each in grouped(own, lambda row: row.system).items()]
        for source, own in sources.items()
    }
    return Panel(measure, [(tick, place(tick)) for tick in ticks], boxes)


def _round_ticks(low: float, high: float) -> list[float]:
    """At most seven, which span the range in steps of 1, 2 or 5 times a power of ten."""
    least = max(high - low, 0.01) / 5
    decade = 10.0 ** math.floor(math.log10(least))
    step = next(factor * decade for factor in (1, 2, 5, 10) if factor * decade >= least)
    first = math.floor(low / step)
    ticks = [i * step for i in range(first, max(math.ceil(high / step), first + 1) + 1)]
    return [min(low, ticks[0]), *ticks[1:-1], max(high, ticks[-1])]  # whatever the rounding
