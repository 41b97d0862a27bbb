"""What the estimator saw at each hop, for a display. A full ring drops pictures, never audio."""

from dataclasses import dataclass

import numpy as np

from rtsep.dsp.bands import pool
from rtsep.dsp.vectors import copy
from rtsep.engine.estimator import Estimator
from rtsep.engine.ring import Ring, drain, plan_ring, push
from rtsep.engine.spatial import Spatial
from rtsep.preset.model import Preset
from rtsep.runtime.jit import Floats, helper, kernel
from rtsep.runtime.simd import aligned_zeros
from rtsep.runtime.structs import Matrix, Struct


class DisplayTap(Struct):
    ring: Ring
    row: Matrix  # power, masks, activations and the tracker's state, end to end


@dataclass(frozen=True)
class Pictures:
    """One row per hop. Bands are the preset's `bands_hz`."""

    power: Floats  # (hops, bands): a full-scale sine at a band's centre reads about one
    masks: Floats  # (hops, sources, bands)
    activations: Floats  # (hops, bases); no columns without NMF
    units: Floats  # (hops, units): the tracker's state, from -1 to 1; no columns without one


def _parts(estimator: Estimator) -> list[Floats]:
    return [estimator.power, estimator.masks, estimator.nmf.activations, estimator.tracker.state]


def plan_tap(estimator: Estimator, hops: int) -> DisplayTap:
    """With no room for `hops`, it takes no pictures."""
    width = sum(part.size for part in _parts(estimator)) if hops else 0
    return DisplayTap(ring=plan_ring(hops, width), row=aligned_zeros(1, width))


@helper
def _append(values: Floats, row: Floats, at: int) -> int:
    copy(values, row[at : at + values.size])
    return at + values.size


@kernel
def capture(
    tap: DisplayTap,
    estimator: Estimator,
    spatial: Spatial,
    power: Floats,
    masks: Floats,
    sounding: bool,
) -> None:
    """`power` and `masks` are per bin, for what the estimator has not seen."""
    row, bands = tap.row[0], len(estimator.power)
    if not len(row):
        return
    _append(estimator.power, row, 0)
    at = _append(estimator.masks, row, bands)
    if spatial.has_method or not sounding:
        pool(estimator.bands, power, row)
    if spatial.has_method or spatial.steering:
        for source in range(len(masks)):
            pool(estimator.bands, masks[source], row[(1 + source) * bands :])
    at = _append(estimator.nmf.activations, row, at)
    _append(estimator.tracker.state, row, at)
    push(tap.ring, tap.row)


def read_pictures(
    tap: DisplayTap, estimator: Estimator, preset: Preset, window: Floats
) -> Pictures:
    rows, bands = drain(tap.ring), len(preset.bands_hz)
    ends = np.cumsum([part.size for part in _parts(estimator)])
    power, masks, activations, units = np.split(rows, ends[:-1], axis=1)
    return Pictures(
        power=power[:, :bands] * (2 / window.sum()) ** 2,
        masks=masks.reshape(len(rows), *estimator.masks.shape)[:, :, :bands],
        activations=activations[:, : estimator.nmf.bounds[-1]],
        units=units,
    )
