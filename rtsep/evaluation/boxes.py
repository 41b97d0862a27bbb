"""Box plots as numbers, with every position a share of the axis, for the report to draw."""

import math
from typing import NamedTuple

import numpy as np

from rtsep.evaluation.results import Group, Row, by_system, grouped

MOST_DOTS = 150  # a box of more cases shows only its outliers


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
    # The sum of the stems has no artefacts, and its SAR would squeeze the others into a corner.
    apart = "mixture" if (measure, group.variant) == ("sar", "images") else None
    shown = [row.scores[measure] for row in rows if row.system != apart]
    margin = max(0.04 * (max(shown) - min(shown)), 0.01)
    left, right = min(shown) - margin, max(shown) + margin

    def place(value: float) -> float:
        return (value - left) / (right - left)

    def box(system: str, own: list[Row]) -> Box:
        values = np.array([row.scores[measure] for row in own])
        low, median, high = np.percentile(values, [25, 50, 75])
        if system == apart:
            return Box(system, median, [], [])
        near = abs(values - (low + high) / 2) <= 2 * (high - low) + 1e-9
        marks = [place(x) for x in (values[near].min(), low, median, high, values[near].max())]
        dotted = np.flatnonzero(~near | (len(own) <= MOST_DOTS))[:MOST_DOTS]
        return Box(system, median, marks, [(own[i], place(values[i])) for i in dotted])

    boxes = {
        source: [box(*each) for each in by_system(own).items()] for source, own in sources.items()
    }
    return Panel(measure, [(tick, place(tick)) for tick in _round_ticks(left, right)], boxes)


def _round_ticks(low: float, high: float) -> list[float]:
    """Those within the range, at most seven, in steps of 1, 2 or 5 times a power of ten."""
    least = (high - low) / 7
    decade = 10.0 ** math.floor(math.log10(least))
    step = next(factor * decade for factor in (1, 2, 5, 10) if factor * decade >= least)
    return [i * step for i in range(math.ceil(low / step), math.floor(high / step) + 1)]
