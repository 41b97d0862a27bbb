"""The GRU mask network's features and forward pass, one frame at a time.

A dense layer, residual GRU layers and a dense output. Weights are quantised to int8, a quarter of
the memory traffic of floats, so that they stay in the processor's second cache.
"""

import math

from rtsep.dsp.bands import Bands, pool, spread
from rtsep.dsp.functions import log, sigmoid, tanh
from rtsep.dsp.stft import OnlineStft
from rtsep.dsp.vectors import fill, project, sum_of
from rtsep.estimators.estimate import Estimate, softmax
from rtsep.runtime.jit import Floats, inlined, kernel
from rtsep.runtime.simd import LANES, load, maximum, minimum, splat, store
from rtsep.runtime.structs import Int8Matrix, Matrix, Struct, Vector

OWN_FEATURES = 2  # rows; the shares that earlier estimators found may follow them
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


class GruState(Struct):
    level_step: float
    rise_step: float
    fall_step: float
    frames: int = 0
    log_level: float = 0.0
    bands: Bands  # from the preset's bands to its own
    first: Dense
    recurrent: Dense  # per layer: three gates from the layer's input, then three from its state
    last: Dense
    background: Vector  # per band: the log power that it keeps falling back to
    features: Matrix  # (rows, bands)
    state: Matrix  # (layers, units)
    trunk: Vector  # (units,): the next layer's input
    gates: Vector
    output: Matrix  # per source: an offset per band, then a slope on the band's feature
    coarse: Vector  # scratch, (bands,)
    fine: Matrix  # scratch, (sources, the preset's bands)


@kernel
def describe(gru: GruState, estimate: Estimate) -> None:
    """Fill `features`: log power against each band's background, then against the level.

    No gain shows in them. Any further rows get each source's share of the estimate so far.
    """
    power = gru.coarse
    pool(gru.bands, estimate.power, power)
    mean = sum_of(power) / len(power) + 1e-28
    now = math.log(mean)
    if abs(now - gru.log_level) > _GLITCH:
        gru.frames = 0
        fill(gru.state, 0.0)
    gru.frames += 1
    level = gru.log_level + (now - gru.log_level) * max(gru.level_step, 1 / gru.frames)
    gru.log_level = min(max(level, now - _MAX_ABOVE), now + _MAX_BELOW)
    background, features = gru.background, gru.features
    rise, fall = max(gru.rise_step, 1 / gru.frames), gru.fall_step
    for at in range(0, len(power), LANES):
        log_power = log(load(power, at) + _RANGE * mean)
        contrast = log_power - load(background, at) if gru.frames > 1 else splat(0)
        contrast = minimum(maximum(contrast, -_MAX_CONTRAST), _MAX_CONTRAST)
        moved = maximum(contrast, 0) * rise + minimum(contrast, 0) * fall
        store(background, at, log_power - contrast + moved)
        store(features[0], at, contrast * 0.3 - 0.3)
        store(features[1], at, (log_power - gru.log_level) * 0.15 + 0.7)
    if len(features) > OWN_FEATURES:
        softmax(estimate.log_powers[: len(gru.fine)], gru.fine)
        for source in range(len(gru.fine)):
            pool(gru.bands, gru.fine[source], features[OWN_FEATURES + source])


@kernel
def _dense(layer: Dense, first_row: int, x: Floats, out: Floats) -> None:
    """Fill `out` with the layer's outputs from `first_row` on, for the inputs `x`."""
    scale, bias = layer.scale[first_row:], layer.bias[first_row:]
    project(layer.weights[first_row : first_row + out.size], x, out)
    for at in range(0, out.size, LANES):
        store(out, at, load(out, at) * load(scale, at) + load(bias, at))


@inlined
def _forward(gru: GruState) -> None:
    """From `features` and `state` to `output` and the next `state`."""
    trunk, gates = gru.trunk, gru.gates
    units = len(trunk)
    _dense(gru.first, 0, gru.features, trunk)
    for at in range(0, units, LANES):
        store(trunk, at, maximum(load(trunk, at), 0))
    for layer in range(len(gru.state)):
        state, new, old = gru.state[layer], gates[: 3 * units], gates[3 * units :]
        _dense(gru.recurrent, 6 * units * layer, trunk, new)
        _dense(gru.recurrent, 6 * units * layer + 3 * units, state, old)
        for at in range(0, units, LANES):
            reset = sigmoid(load(new, at) + load(old, at))
            update = sigmoid(load(new, units + at) + load(old, units + at))
            candidate = tanh(load(new, 2 * units + at) + reset * load(old, 2 * units + at))
            value = candidate + update * (load(state, at) - candidate)
            store(state, at, value)
            store(trunk, at, load(trunk, at) + value)
    _dense(gru.last, 0, trunk, gru.output)


@kernel
def refine(gru: GruState, _: OnlineStft, estimate: Estimate) -> None:
    """Add the network's log gains to the estimate's log powers."""
    describe(gru, estimate)
    _forward(gru)
    contrast, coarse, fine = gru.features[0], gru.coarse, gru.fine[0]
    for source in range(len(gru.fine)):
        offset, slope = gru.output[2 * source], gru.output[2 * source + 1]
        for at in range(0, len(coarse), LANES):
            store(coarse, at, load(offset, at) + load(slope, at) * load(contrast, at))
        spread(gru.bands, coarse, fine)
        row = estimate.log_powers[source]
        for at in range(0, len(row), LANES):
            store(row, at, load(row, at) + load(fine, at))
