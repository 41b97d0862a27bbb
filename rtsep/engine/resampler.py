"""Carries audio to a device with another clock, or another rate, at a steady delay.

The reader resamples by a ratio that leans, by a few hundred parts per million, towards keeping the
ring at its target fill.
"""

import numpy as np

from rtsep.engine.ring import Ring, plan_ring
from rtsep.runtime.jit import Floats, kernel
from rtsep.runtime.structs import Atomic, Matrix, Struct

_TAPS, _PHASES = 32, 128
_CORRECTION_PER_SECOND = 0.25  # of the error in the delay
_MAX_CORRECTION = 0.003
_SMOOTHING_SECONDS = 0.5  # the fill jumps by a block at every callback
_FADE_IN_FRAMES = 128
# After an overload a backlog may still arrive. What is left of it by then is skipped, once.
_SETTLING_SECONDS, _BACKLOG_SECONDS = 2.0, 0.005


class AsyncResampler(Struct):
    ring: Ring
    input_rate: float
    ratio: float  # input frames per output frame, if both clocks were true
    target_fill: int
    fill_error: float = 0.0
    phase: float = 0.0
    played: int = 0  # frames since the last interruption
    settling: int = 0
    frames: Atomic = 0
    interruptions: Atomic = 0
    kernels: Matrix  # (phases + 1, taps)


def plan_resampler(
    input_rate: int, output_rate: int, channels: int, delay_seconds: float
) -> AsyncResampler:
    ratio = input_rate / output_rate
    taps = 2 * round(_TAPS / 2 * max(1, ratio))
    distance = np.arange(taps) - (taps // 2 - 1) - np.linspace(0, 1, _PHASES + 1)[:, None]
    kaiser = np.i0(8 * np.sqrt(np.maximum(1 - (2 * distance / taps) ** 2, 0)))
    kernels = np.sinc(distance * 0.92 / max(1, ratio)) * kaiser
    target_fill = round(delay_seconds * input_rate) + taps
    return AsyncResampler(
        ring=plan_ring(4 * target_fill + input_rate // 2, channels),
        input_rate=input_rate,
        ratio=ratio,
        target_fill=target_fill,
        kernels=kernels / kernels.sum(axis=1, keepdims=True),
    )


@kernel
def pull(resampler: AsyncResampler, out: Floats) -> None:
    """Fill `out`, (frames, channels). After a stall on either side, the delay is as before."""
    ring, rows, kernels = resampler.ring, resampler.ring.rows, resampler.kernels
    written, read, taps = ring.written, ring.read, kernels.shape[1]
    resampler.frames += len(out)
    out[:] = 0
    needed = len(out) * resampler.ratio * (1 + _MAX_CORRECTION) + taps + 1
    if resampler.played and not needed <= written - read <= 2.5 * resampler.target_fill:
        resampler.interruptions += 1
        resampler.played, resampler.settling = 0, True
    if (
        resampler.settling
        and resampler.played * resampler.ratio > _SETTLING_SECONDS * resampler.input_rate
    ):
        resampler.settling = False
        if resampler.fill_error > _BACKLOG_SECONDS:
            read += int(min(resampler.fill_error * resampler.input_rate, written - read - needed))
            resampler.played, resampler.fill_error = 1, 0.0  # which fades in
    if not resampler.played:
        if written - read < max(resampler.target_fill, needed):
            return
        read = written - max(resampler.target_fill, int(needed) + 1)
        resampler.fill_error = 0.0

    seconds = len(out) * resampler.ratio / resampler.input_rate
    error = (written - read - resampler.target_fill) / resampler.input_rate
    resampler.fill_error += (error - resampler.fill_error) * min(seconds / _SMOOTHING_SECONDS, 1)
    lean = min(
        max(resampler.fill_error * _CORRECTION_PER_SECOND, -_MAX_CORRECTION), _MAX_CORRECTION
    )
    phase = resampler.phase
    for i in range(len(out)):
        row = int(phase * _PHASES)
        below, above, between = kernels[row], kernels[row + 1], phase * _PHASES - row
        gain = min((resampler.played + i) / _FADE_IN_FRAMES, 1)
        for channel in range(out.shape[1]):
            sample = 0.0
            for tap in range(taps):
                weight = below[tap] + between * (above[tap] - below[tap])
                sample += weight * rows[(read + tap) & (len(rows) - 1), channel]
            out[i, channel] = min(max(sample * gain, -1), 1)
        phase += resampler.ratio * (1 + lean)
        read, phase = read + int(phase), phase - int(phase)
    resampler.phase, resampler.played, ring.read = phase, resampler.played + len(out), read
