"""The tracker: a small causal network that follows which source holds each band.

A dense layer, residual GRU layers and a dense output. Weights are int8 with a scale per row,
a quarter of the memory traffic of floats, so that they stay in the processor's second cache.
"""

import math

from rtsep.dsp.functions import log, sigmoid, tanh
from rtsep.dsp.vectors import fill, project, sum_of
from rtsep.runtime.jit import Floats, kernel
from rtsep.runtime.simd import LANES, load, maximum, minimum, splat, store
from rtsep.runtime.structs import Int8Matrix, Matrix, Struct, Vector

OWN_FEATURES = 2  # rows; an NMF's shares may follow them
LEVEL_MEMORY_MS = 500
BACKGROUND_RISE_MS, BACKGROUND_FALL_MS = 1000, 100
_RANGE = 1e-8  # features reach this far under the frame's mean power
# In log power, how far a frame may be from the running level. One that is further takes the level
# with it, so that neither a long silence nor a bang is felt for long.
_MAX_ABOVE, _MAX_BELOW = 4.0, 10.0
_MAX_CONTRAST = 12.0  # the same, for a band and its background
_GLITCH = 25.0  # no sound jumps by 110 dB, so nothing from before such a jump is worth remembering


class Dense(Struct):
    weights: Int8Matrix  # (outputs, inputs)
    scale: Vector
    bias: Vector


class Tracker(Struct):
    level_step: float
    rise_step: float
    fall_step: float
    frames: int = 0
    log_level: float = 0.0
    first: Dense
    recurrent: Dense  # per layer: three gates from the layer's input, then three from its state
    last: Dense
    background: Vector  # per band: the log power that it keeps falling back to
    features: Matrix
    state: Matrix  # (layers, units)
    trunk: Vector
    gates: Vector
    output: Matrix  # per source: an offset per band, then a slope on the band's feature


@kernel
def describe(tracker: Tracker, power: Floats) -> None:
    """Log power against each band's background, and against the level: no gain shows in them."""
    mean = sum_of(power) / len(power) + 1e-28
    now = math.log(mean)
    if abs(now - tracker.log_level) > _GLITCH:
        tracker.frames = 0
        fill(tracker.state, 0.0)
    tracker.frames += 1
    level = tracker.log_level + (now - tracker.log_level) * max(
        tracker.level_step, 1 / tracker.frames
    )
    tracker.log_level = min(max(level, now - _MAX_ABOVE), now + _MAX_BELOW)
    background, features = tracker.background, tracker.features
    rise, fall = max(tracker.rise_step, 1 / tracker.frames), tracker.fall_step
    for at in range(0, len(power), LANES):
        log_power = log(load(power, at) + _RANGE * mean)
        contrast = log_power - load(background, at) if tracker.frames > 1 else splat(0)
        contrast = minimum(maximum(contrast, -_MAX_CONTRAST), _MAX_CONTRAST)
        moved = maximum(contrast, 0) * rise + minimum(contrast, 0) * fall
        store(background, at, log_power - contrast + moved)
        store(features[0], at, contrast * 0.3 - 0.3)
        store(features[1], at, (log_power - tracker.log_level) * 0.15 + 0.7)


@kernel
def _dense(layer: Dense, first_row: int, x: Floats, out: Floats) -> None:
    scale, bias = layer.scale[first_row:], layer.bias[first_row:]
    project(layer.weights[first_row : first_row + out.size], x, out)
    for at in range(0, out.size, LANES):
        store(out, at, load(out, at) * load(scale, at) + load(bias, at))


@kernel
def step(tracker: Tracker) -> None:
    """From `features` and `state` to `output` and the next `state`."""
    trunk, gates = tracker.trunk, tracker.gates
    units = len(trunk)
    _dense(tracker.first, 0, tracker.features, trunk)
    for at in range(0, units, LANES):
        store(trunk, at, maximum(load(trunk, at), 0))
    for layer in range(len(tracker.state)):
        state, new, old = tracker.state[layer], gates[: 3 * units], gates[3 * units :]
        _dense(tracker.recurrent, 6 * units * layer, trunk, new)
        _dense(tracker.recurrent, 6 * units * layer + 3 * units, state, old)
        for at in range(0, units, LANES):
            reset = sigmoid(load(new, at) + load(old, at))
            keep = sigmoid(load(new, units + at) + load(old, units + at))
            proposal = tanh(load(new, 2 * units + at) + reset * load(old, 2 * units + at))
            value = proposal + keep * (load(state, at) - proposal)
            store(state, at, value)
            store(trunk, at, load(trunk, at) + value)
    _dense(tracker.last, 0, trunk, tracker.output)
