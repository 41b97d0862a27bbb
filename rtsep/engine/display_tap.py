"""What the estimators saw at each hop, for a display. A full ring drops pictures, never audio."""

from dataclasses import dataclass

import numpy as np

from rtsep.dsp.bands import pool
from rtsep.dsp.vectors import copy
from rtsep.engine.cascade import Cascade, state_of
from rtsep.engine.ring import Ring, drain, plan_ring, push
from rtsep.estimators.estimate import Estimate
from rtsep.preset.model import Preset
from rtsep.runtime.jit import Floats, kernel
from rtsep.runtime.simd import aligned_zeros, padded
from rtsep.runtime.structs import Matrix, Struct
from rtsep.runtime.tagged import position_in


class DisplayTap(Struct):
    activity_start: int  # in the content of the cascade's states
    ring: Ring
    row: Matrix  # power, masks and activity, end to end


@dataclass(frozen=True)
class Pictures:
    """One row per hop. Bands are the preset's `bands_hz`."""

    power: Floats  # (hops, bands): a full-scale sine at a band's centre reads about one
    masks: Floats  # (hops, sources, bands)
    activity: Floats  # (hops, values), lane-padded: what animates the preset's `display`


def plan_tap(preset: Preset, cascade: Cascade, hops: int) -> DisplayTap:
    """With no room for `hops`, it takes no pictures."""
    shown = preset.displayed
    activity = shown.activity(state_of(cascade, preset.estimators.index(shown)))
    width = cascade.masks.shape[1] + cascade.masks.size + activity.size if hops else 0
    return DisplayTap(
        activity_start=position_in(cascade.states, activity) if activity.size else 0,
        ring=plan_ring(hops, width),
        row=aligned_zeros(1, width),
    )


@kernel
def capture(
    tap: DisplayTap, cascade: Cascade, estimate: Estimate, power: Floats, steering: int
) -> None:
    """Push this hop's row. `power` is the mixture's, (bins,).

    With `steering`, the spatial filter has changed the masks since they left the bands.
    """
    row, (sources, bands) = tap.row[0], cascade.masks.shape
    if not len(row):
        return
    pool(estimate.bands, power, row)
    for source in range(sources):
        out = row[(1 + source) * bands : (2 + source) * bands]
        if cascade.by_position or steering:
            pool(estimate.bands, estimate.masks[source], out)
        else:
            copy(cascade.masks[source], out)
    copy(cascade.states.content[tap.activity_start :], row[(1 + sources) * bands :])
    push(tap.ring, tap.row)


def read_pictures(tap: DisplayTap, preset: Preset, window: Floats) -> Pictures:
    """The hops since the last call. `window` is the analysis window."""
    rows, sources, bands = drain(tap.ring), len(preset.sources), len(preset.bands_hz)
    width = padded(bands)
    power, masks, activity = np.split(rows, [width, (1 + sources) * width], axis=1)
    return Pictures(
        power=power[:, :bands] * (2 / window.sum()) ** 2,
        masks=masks.reshape(len(rows), sources, width)[:, :, :bands],
        activity=activity,
    )
