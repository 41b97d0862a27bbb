"""The audio threads of the server's streams. Each is one kernel, which never takes the GIL.

A loop returns when it is told to, or when its stream has ended or been moved.
"""

from typing import Annotated

import numpy as np
from numba import types
from numpy.typing import NDArray

from rtsep.engine.resampler import AsyncResampler, flush, interrupt
from rtsep.hosts.devices.callbacks import INPUT_OVERFLOW, OUTPUT_UNDERFLOW, call
from rtsep.hosts.devices.pulse.libpulse import (
    STREAM_READY,
    mainloop_dispatch,
    mainloop_poll,
    mainloop_prepare,
    rtclock_now,
    stream_drop,
    stream_get_device_index,
    stream_get_state,
    stream_get_underflow_index,
    stream_peek,
    stream_writable_size,
    stream_write,
)
from rtsep.runtime.jit import helper, kernel
from rtsep.runtime.structs import Atomic, Matrix, Struct, caster


class Loop(Struct):
    mainloop: int = 0  # addresses
    stream: int = 0
    callback: int = 0  # as PortAudio's
    user_data: int
    device_index: int = -1  # of the one device that the stream may be on; negative for any
    running: Atomic = 0
    busy_us: Atomic = 0
    timeout_us: int
    frame_bytes: int
    queue_bytes: int = 0  # what the server would like to hold
    target_frames: int = 0  # what `play` keeps there
    written_bytes: int = 0
    peeked: Annotated[NDArray[np.intp], types.intp[::1]]  # an address, and a size
    block: Matrix


_resampler_at = caster(AsyncResampler)


@kernel
def iterate(mainloop: int, timeout_us: int) -> bool:
    """Wait for the server, and take in what it has sent."""
    return (
        mainloop_prepare(mainloop, timeout_us) >= 0
        and mainloop_poll(mainloop) >= 0
        and mainloop_dispatch(mainloop) >= 0
    )


@helper
def _goes_on(loop: Loop) -> bool:
    return (
        loop.running != 0
        and iterate(loop.mainloop, loop.timeout_us)
        and stream_get_state(loop.stream) == STREAM_READY
        and (loop.device_index < 0 or stream_get_device_index(loop.stream) == loop.device_index)
    )


@helper
def _queued_frames(loop: Loop) -> int:
    return max(loop.queue_bytes - stream_writable_size(loop.stream), 0) // loop.frame_bytes


@helper
def _write(loop: Loop, frames: int) -> None:
    if frames > 0:
        stream_write(loop.stream, loop.block.ctypes.data, frames * loop.frame_bytes, 0, 0, 0)
        loop.written_bytes += frames * loop.frame_bytes


@kernel
def record(loop: Loop) -> None:
    """Give the callback each fragment as it arrives."""
    peeked, status = loop.peeked, 0
    while _goes_on(loop):
        began_us = rtclock_now()
        while (
            not stream_peek(loop.stream, peeked.ctypes.data, peeked[1:].ctypes.data) and peeked[1]
        ):
            if peeked[0]:
                frames = peeked[1] // loop.frame_bytes
                call(loop.callback, peeked[0], 0, frames, status, loop.user_data)
            status = 0 if peeked[0] else INPUT_OVERFLOW  # a hole
            stream_drop(loop.stream)
        loop.busy_us += rtclock_now() - began_us


@kernel
def play(loop: Loop) -> None:
    """Ask the callback for as much as keeps the server's queue at its target."""
    seen = 0  # an underflow at the very start is none
    while _goes_on(loop):
        began_us, frames = rtclock_now(), loop.target_frames - _queued_frames(loop)
        if frames > 0:
            underflow = stream_get_underflow_index(loop.stream)
            status, seen = OUTPUT_UNDERFLOW if underflow > seen else 0, max(underflow, seen)
            frames = min(frames, len(loop.block))
            call(loop.callback, 0, loop.block.ctypes.data, frames, status, loop.user_data)
            _write(loop, frames)
        loop.busy_us += rtclock_now() - began_us


@kernel
def forward(loop: Loop) -> None:
    """Send on what reaches the resampler at `user_data`, as soon as it does."""
    resampler, resumed_at = _resampler_at(loop.user_data), 0
    while _goes_on(loop):
        began_us = rtclock_now()
        if stream_get_underflow_index(loop.stream) > resumed_at:
            interrupt(resampler)
        if not resampler.played:  # news of an underflow may come after its cure
            resumed_at = loop.written_bytes
        room = loop.block[: stream_writable_size(loop.stream) // loop.frame_bytes]
        _write(loop, flush(resampler, _queued_frames(loop), room))
        loop.busy_us += rtclock_now() - began_us
