"""Carries audio to a device with another clock, or another rate, at a steady delay.

The reader resamples by a ratio that leans, by a few hundred parts per million, towards keeping the
buffer at its target fill. Each dropout raises that target, and quiet minutes lower it again.
A reader that pulls first measures how unevenly the two ends deliver, and sets the target by that.
"""

import numpy as np

from rtsep.engine.ring import Ring, plan_ring
from rtsep.runtime.jit import Floats, helper, kernel
from rtsep.runtime.structs import Atomic, Matrix, Struct

_TAPS, _PHASES = 32, 128
_CORRECTION_PER_SECOND = 0.25  # of the error in the delay
_MAX_CORRECTION = 0.003
_SMOOTHING_SECONDS = 0.5  # the fill jumps by a block at every callback
_FADE_IN_FRAMES = 128
# After a start or an overload a backlog may still arrive. What is left of it by then is skipped.
_SETTLING_SECONDS, _BACKLOG_SECONDS = 2.0, 0.005
_GROWTH, _MAX_GROWTH_SECONDS, _SHRINKING_SECONDS = 1.4, 0.2, 600.0
_OVERFULL = 2.5  # times the target
_PROBE_SECONDS, _PRIMING_SECONDS = 0.5, 0.2  # a device's first calls come all at once
# The fill swings by half of the jitter about its mean, and by a whole burst more at the moment
# when one clock overtakes the other.
_JITTER_MARGIN, _LEAST_JITTER_BLOCKS = 1.5, 2


class AsyncResampler(Struct):
    """Fills are in input frames."""

    ring: Ring
    input_rate: float
    ratio: float  # input frames per output frame, if both clocks were true
    least_fill: float
    target_fill: float
    queued: float = 0.0  # the part of the fill that is already in the device's own queue
    fill_error: float = 0.0
    phase: float = 0.0
    played: int = 0  # frames since the last interruption
    settling: int = 1
    interrupted: int = 0
    probing: int = 0
    probed: float = 0.0  # what the reader would have taken while it measured
    least_lead: float = 0.0  # of the writer over that
    most_lead: float = 0.0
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
    fill = delay_seconds * input_rate + taps
    return AsyncResampler(
        ring=plan_ring(4 * fill + input_rate, channels),
        input_rate=input_rate,
        ratio=ratio,
        least_fill=fill,
        target_fill=fill,
        kernels=kernels / kernels.sum(axis=1, keepdims=True),
    )


def restart(resampler: AsyncResampler, delay_seconds: float) -> None:
    """For a new reader, before it starts: forget the audio that waits, and any growth.

    If it pulls, it is silent while it measures the jitter, and the delay is only an upper bound.
    """
    resampler.probing, resampler.probed = True, 0.0
    fill = delay_seconds * resampler.input_rate + resampler.kernels.shape[1]
    resampler.least_fill = resampler.target_fill = fill
    resampler.played, resampler.settling, resampler.interrupted = 0, True, False
    resampler.ring.read = resampler.ring.written


@kernel
def interrupt(resampler: AsyncResampler) -> None:
    """The buffer ran dry, or over. It counts as a dropout once the audio goes on."""
    if resampler.played:
        resampler.played, resampler.settling, resampler.interrupted = 0, True, True


@helper
def _resume(resampler: AsyncResampler) -> None:
    resampler.fill_error = 0.0
    if resampler.interrupted:
        resampler.interrupted = False
        resampler.interruptions += 1
        longest = resampler.least_fill + _MAX_GROWTH_SECONDS * resampler.input_rate
        resampler.target_fill = min(resampler.target_fill * _GROWTH, longest)


@helper
def _drop_backlog(resampler: AsyncResampler) -> None:
    fill = resampler.ring.written - resampler.ring.read + resampler.queued
    if fill > _OVERFULL * resampler.target_fill:
        if not resampler.settling:
            interrupt(resampler)
        resampler.played = 0
    played_seconds = resampler.played * resampler.ratio / resampler.input_rate
    if resampler.settling and played_seconds > _SETTLING_SECONDS:
        resampler.settling = False
        if resampler.fill_error > _BACKLOG_SECONDS:
            resampler.played = 0


@helper
def _input_frames(resampler: AsyncResampler, output_frames: int) -> float:
    """The most that these can take."""
    return output_frames * resampler.ratio * (1 + _MAX_CORRECTION) + resampler.kernels.shape[1] + 1


@helper
def _probe(resampler: AsyncResampler, output_frames: int) -> None:
    """The latency that devices report has fixed parts, which need no buffer."""
    ring, block = resampler.ring, output_frames * resampler.ratio
    written = ring.written
    if written == ring.read:  # the writer has yet to start
        return
    lead, seconds = written - ring.read - resampler.probed, resampler.probed / resampler.input_rate
    resampler.probed += block
    if seconds < _PRIMING_SECONDS:
        resampler.least_lead = resampler.most_lead = lead
    resampler.least_lead = min(resampler.least_lead, lead)
    resampler.most_lead = max(resampler.most_lead, lead)
    if seconds >= _PROBE_SECONDS:
        jitter = max(
            resampler.most_lead - resampler.least_lead + block, _LEAST_JITTER_BLOCKS * block
        )
        fill = _input_frames(resampler, output_frames) + _JITTER_MARGIN * jitter
        resampler.least_fill = resampler.target_fill = fill = min(fill, resampler.least_fill)
        swing = lead - (resampler.least_lead + resampler.most_lead) / 2
        ring.read = max(ring.read, written - int(max(fill + swing, 0)))
        resampler.probing, resampler.played = False, 1


@kernel
def pull(resampler: AsyncResampler, out: Floats) -> None:
    """Fill `out`, (frames, channels), for a device that asks for each block as it plays it."""
    ring, needed = resampler.ring, _input_frames(resampler, len(out))
    resampler.frames += len(out)
    if resampler.probing:
        _probe(resampler, len(out))
        if resampler.probing:
            out[:] = 0
            return
    if ring.written - ring.read < needed:
        interrupt(resampler)
    _drop_backlog(resampler)
    if not resampler.played:
        if ring.written - ring.read >= needed:
            _resume(resampler)
        written, wanted = ring.written, int(max(resampler.target_fill, needed + 1))
        if written - ring.read < wanted or resampler.interrupted:
            out[:] = 0
            return
        ring.read = written - wanted
    _resample(resampler, out)


@kernel
def flush(resampler: AsyncResampler, queued_frames: int, out: Floats) -> int:
    """Put all that has arrived into the start of `out`; returns how many frames that is.

    It is for a device with a queue of its own, which holds `queued_frames`. The whole buffer then
    waits in that queue, where it also covers for this thread being late.
    """
    ring, taps, silent = resampler.ring, resampler.kernels.shape[1], 0
    resampler.queued = queued_frames * resampler.ratio
    _drop_backlog(resampler)
    written = ring.written
    if not resampler.played:
        if written - ring.read <= 2 * taps:  # only what the last block left
            return 0
        _resume(resampler)
        room = resampler.target_fill - resampler.queued
        ring.read = max(ring.read, written - int(max(room, 0)))
        silent = min(int((room - (written - ring.read)) / resampler.ratio), len(out))
        resampler.queued += silent * resampler.ratio
    ready = int((written - ring.read - taps - 1) / (resampler.ratio * (1 + _MAX_CORRECTION)))
    if ready <= 0:
        return 0
    out[:silent] = 0
    frames = min(silent + ready, len(out))
    _resample(resampler, out[silent:frames])
    resampler.frames += frames
    return frames


@kernel
def _resample(resampler: AsyncResampler, out: Floats) -> None:
    ring, rows, kernels = resampler.ring, resampler.ring.rows, resampler.kernels
    read, taps = ring.read, kernels.shape[1]
    seconds = len(out) * resampler.ratio / resampler.input_rate
    excess = resampler.target_fill - resampler.least_fill
    resampler.target_fill -= excess * seconds / _SHRINKING_SECONDS
    error = (ring.written - read + resampler.queued - resampler.target_fill) / resampler.input_rate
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
