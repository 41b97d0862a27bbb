"""What a band-split LSTM hears: log power against running means, so that no gain shows in it."""

import math

from rtsep.dsp.bands import Bands, plan_bands, pool
from rtsep.dsp.functions import log
from rtsep.dsp.vectors import sum_of
from rtsep.dsp.windows import Framing
from rtsep.estimators.lstm import shapes
from rtsep.estimators.lstm.shapes import BANDS, FEATURE_LIMIT, LEVEL_COMPRESSION
from rtsep.runtime.jit import Floats, helper, kernel
from rtsep.runtime.simd import LANES, Lanes, load, maximum, minimum, padded_zeros, store
from rtsep.runtime.structs import Struct, Vector

_GLITCH = 25.0  # in log power: no sound jumps by 110 dB, so nothing before it is worth remembering


class Listener(Struct):
    stride: int  # hops from one run of the core to the next
    slow_step: float
    fast_step: float
    level_step: float
    hops: int = 0
    level: float = 1.0  # the running mean of compressed power
    bands: Bands
    power: Vector  # (BANDS,), as are the running means of its logarithm
    slow: Vector
    fast: Vector


def plan_listener(framing: Framing, transposition: float = 1.0) -> Listener:
    def step(memory_ms: float) -> float:
        return 1 - math.exp(-framing.hop_ms / memory_ms)

    return Listener(
        stride=shapes.core_stride(framing.hop_ms),
        slow_step=step(shapes.SLOW_MEMORY_MS),
        fast_step=step(shapes.FAST_MEMORY_MS),
        level_step=step(shapes.LEVEL_MEMORY_MS),
        bands=plan_bands(shapes.BANDS_HZ * transposition, framing.bins_hz()),
        power=padded_zeros(BANDS),
        slow=padded_zeros(BANDS),
        fast=padded_zeros(BANDS),
    )


@helper
def limited(feature: Lanes) -> Lanes:
    return minimum(maximum(feature, -FEATURE_LIMIT), FEATURE_LIMIT)


@kernel
def listen(listener: Listener, per_bin: Floats, rows: Floats) -> None:
    """From the power `per_bin`, fill `power` and `rows`, (OWN_ROWS, BANDS), and count the hop."""
    power, slow, fast = listener.power, listener.slow, listener.fast
    pool(listener.bands, per_bin, power)
    mean = sum_of(power) / BANDS + 1e-28
    now = math.exp(LEVEL_COMPRESSION * math.log(mean))
    if abs(math.log(now / listener.level)) > LEVEL_COMPRESSION * _GLITCH:
        listener.hops = 0
    listener.hops += 1
    least = 1 / listener.hops  # each mean starts as a plain one
    listener.level += (now - listener.level) * max(listener.level_step, least)
    listener.level = now if listener.hops == 1 else listener.level  # exactly, after any rounding
    log_level = math.log(listener.level) / LEVEL_COMPRESSION
    floor = shapes.FRAME_FLOOR * mean + shapes.LEVEL_FLOOR * math.exp(log_level)
    slow_step, fast_step = max(listener.slow_step, least), max(listener.fast_step, least)
    for at in range(0, BANDS, LANES):
        logs = log(load(power, at) + floor)
        store(slow, at, load(slow, at) + slow_step * (logs - load(slow, at)))
        store(fast, at, load(fast, at) + fast_step * (logs - load(fast, at)))
        store(rows[0], at, limited(shapes.SLOW_SCALE * (logs - load(slow, at))))
        store(rows[1], at, limited(shapes.FAST_SCALE * (logs - load(fast, at))))
        store(rows[2], at, limited(shapes.LEVEL_SCALE * (logs - log_level) + shapes.LEVEL_OFFSET))


@helper
def core_is_due(listener: Listener) -> bool:
    return (listener.hops - 1) % listener.stride == 0
