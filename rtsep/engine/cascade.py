"""The cascade: a preset's estimators in turn, from a frame's spectra to each source's mask."""

import math
from typing import Any

from rtsep.dsp.bands import pool, spread
from rtsep.dsp.stft import OnlineStft
from rtsep.dsp.vectors import fill
from rtsep.dsp.windows import Framing
from rtsep.estimators.cues import measure_cues
from rtsep.estimators.estimate import Estimate, softmax
from rtsep.estimators.kinds import KINDS
from rtsep.preset.model import Preset
from rtsep.runtime.jit import inlined
from rtsep.runtime.simd import LANES, load, padded_zeros, store
from rtsep.runtime.structs import Matrix, Struct
from rtsep.runtime.tagged import TaggedList, item_of, switch, tagged_list

_STATE_TYPES = [kind.state_type for kind in KINDS]
_refine = switch([(kind.state_type, kind.refine) for kind in KINDS])


class Cascade(Struct):
    by_position: int  # the estimators fill the masks per bin, and the bands are not used
    mask_floor: float
    smoothing: float  # how much of the last hop's masks remains
    states: TaggedList  # one for each estimator
    shares: Matrix  # (sources, bands)
    masks: Matrix  # the shares, floored and smoothed


def plan_cascade(preset: Preset, framing: Framing) -> Cascade:
    settings, shares = preset.settings, padded_zeros(len(preset.sources), len(preset.bands_hz))
    states = [estimator.plan(preset.context, framing) for estimator in preset.estimators]
    return Cascade(
        by_position=bool(preset.method),
        mask_floor=settings.mask_floor,
        smoothing=math.exp(-framing.hop_ms / max(settings.smoothing_ms, 1e-3)),
        states=tagged_list(states, _STATE_TYPES),
        shares=shares,
        masks=shares + 1 / len(shares),
    )


def state_of(cascade: Cascade, index: int) -> Any:
    """A view, for Python, of the state of the preset's estimator at `index`."""
    return item_of(cascade.states, index, _STATE_TYPES[cascade.states.tags[index]])


@inlined
def run_estimators(cascade: Cascade, count: int, stft: OnlineStft, estimate: Estimate) -> None:
    """Start `estimate` afresh from the analysed frame, and run the first `count` estimators."""
    if len(estimate.cues.stokes.salience):
        measure_cues(estimate.cues, stft, estimate.trusted)
    if not cascade.by_position:
        pool(estimate.bands, stft.power, estimate.power)
        fill(estimate.log_powers, 0.0)
    states = cascade.states
    for i in range(count):
        _refine(states.tags[i], states.content[states.starts[i] :], (stft, estimate))


@inlined
def make_masks(cascade: Cascade, estimate: Estimate) -> None:
    """From the estimate's `log_powers`, (sources, bands), to its `masks`, (sources, bins)."""
    shares, smoothed, floor = cascade.shares, cascade.masks, cascade.mask_floor
    softmax(estimate.log_powers, shares)
    for at in range(0, shares.size, LANES):
        mask = floor + (1 - len(shares) * floor) * load(shares, at)
        store(smoothed, at, mask + cascade.smoothing * (load(smoothed, at) - mask))
    for source in range(len(smoothed)):
        spread(estimate.bands, smoothed[source], estimate.masks[source])
