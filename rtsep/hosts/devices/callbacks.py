"""C callbacks in PortAudio's form, for any stream. They never take the GIL, allocate or lock."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import carray, types
from numba.extending import intrinsic

from rtsep.engine.graph import AudioGraph, run_block
from rtsep.engine.resampler import AsyncResampler, pull
from rtsep.engine.ring import push
from rtsep.runtime.jit import c_callback
from rtsep.runtime.structs import Atomic, Matrix, Struct, caster

_SAMPLES = types.CPointer(types.float32)
# PaStreamCallback: input, output, frames, time, status flags, user data
_SIGNATURE = types.intc(_SAMPLES, _SAMPLES, types.ulong, types.voidptr, types.ulong, types.voidptr)
CONTINUE = 0
INPUT_OVERFLOW, OUTPUT_UNDERFLOW, XRUN_FLAGS = 0b10, 0b100, 0b1111


class CallbackData(Struct):
    """The user data of an input or duplex stream."""

    graph: Atomic  # addresses; this is zero once the stream has been given up
    resampler: Atomic = 0  # takes the first of the graph's outputs
    mic_resampler: Atomic = 0  # takes the last
    input_channels: int
    duplex_channels: int  # how many of the first this stream plays itself
    xruns: Atomic = 0
    mixed: Matrix  # the graph's outputs


_port_at, _graph_at, _resampler_at = (
    caster(CallbackData),
    caster(AudioGraph),
    caster(AsyncResampler),
)


def plan_callback_data(
    graph: AudioGraph, input_channels: int, duplex: bool, mic_channels: int = 0
) -> CallbackData:
    return CallbackData(
        graph=graph.address,
        input_channels=input_channels,
        duplex_channels=duplex * (len(graph.routing) - mic_channels),
        mixed=np.zeros((1024, len(graph.routing)), np.float32),
    )


def on_input(samples_in: Any, samples_out: Any, count: Any, _: Any, status: Any, data: Any) -> int:
    port, frames = _port_at(data), np.int64(count)
    port.xruns += (status & XRUN_FLAGS) != 0
    arriving, step = carray(samples_in, (frames, port.input_channels)), len(port.mixed)
    leaving = carray(samples_out, (frames, port.duplex_channels))
    if not port.graph:
        leaving[:] = 0
        return CONTINUE
    for start in range(0, frames, step):
        mixed = port.mixed[: frames - start]
        run_block(_graph_at(port.graph), arriving[start : start + step], mixed)
        for channel in range(port.duplex_channels):
            for i in range(len(mixed)):
                leaving[start + i, channel] = mixed[i, channel]
        if port.resampler:
            push(_resampler_at(port.resampler).ring, mixed)
        if port.mic_resampler:
            ring = _resampler_at(port.mic_resampler).ring
            push(ring, mixed[:, -ring.rows.shape[1] :])
    return CONTINUE


def on_output(_in: Any, samples_out: Any, count: Any, _: Any, status: Any, data: Any) -> int:
    resampler = _resampler_at(data)
    resampler.interruptions += (status & XRUN_FLAGS) != 0
    pull(resampler, carray(samples_out, (np.int64(count), resampler.ring.rows.shape[1])))
    return CONTINUE


@cache
def compiled(callback: Callable[..., int]) -> Any:
    return c_callback(_SIGNATURE, callback)


@intrinsic
def call(
    _: Any, address: Any, samples_in: Any, out: Any, count: Any, status: Any, data: Any
) -> Any:
    """In a kernel, call the callback at `address`. The other pointers are addresses too."""
    word, long = types.intp, types.ulong

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address, *arguments = values
        arguments.insert(3, context.get_constant(word, 0))  # no time
        kind = ir.FunctionType(context.get_value_type(types.intc), [x.type for x in arguments])
        return builder.call(builder.inttoptr(address, kind.as_pointer()), arguments)

    return types.intc(word, word, word, long, long, word), generate
