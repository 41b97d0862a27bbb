"""PortAudio's callbacks, as C functions: they never take the GIL, allocate or lock."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import carray, types

from rtsep.dsp.jit import c_callback
from rtsep.dsp.layout import Atomic, Matrix, Struct, caster
from rtsep.engine.bridge import Bridge, pull
from rtsep.engine.rig import Rig, run_block
from rtsep.engine.ring import push

_SAMPLES = types.CPointer(types.float32)
# PaStreamCallback: input, output, frames, time, status flags, user data
_SIGNATURE = types.intc(_SAMPLES, _SAMPLES, types.ulong, types.voidptr, types.ulong, types.voidptr)
CONTINUE = 0
XRUN_FLAGS = 0b1111


class Port(Struct):
    """The user data of an input or duplex stream."""

    rig: int  # addresses
    bridge: int = 0  # takes the first of the rig's outputs
    mic_bridge: int = 0  # takes the last
    input_channels: int
    duplex_channels: int  # how many of the first this stream plays itself
    xruns: Atomic = 0
    mixed: Matrix  # the rig's outputs


_port_at, _rig_at, _bridge_at = caster(Port), caster(Rig), caster(Bridge)


def plan_port(rig: Rig, input_channels: int, duplex: bool, mic_channels: int = 0) -> Port:
    return Port(
        rig=rig.address,
        input_channels=input_channels,
        duplex_channels=duplex * (len(rig.routing) - mic_channels),
        mixed=np.zeros((1024, len(rig.routing)), np.float32),
    )


def on_input(samples_in: Any, samples_out: Any, count: Any, _: Any, status: Any, data: Any) -> int:
    port, frames = _port_at(data), np.int64(count)
    port.xruns += (status & XRUN_FLAGS) != 0
    arriving, step = carray(samples_in, (frames, port.input_channels)), len(port.mixed)
    leaving = carray(samples_out, (frames, port.duplex_channels))
    for start in range(0, frames, step):
        mixed = port.mixed[: frames - start]
        run_block(_rig_at(port.rig), arriving[start : start + step], mixed)
        for channel in range(port.duplex_channels):
            for i in range(len(mixed)):
                leaving[start + i, channel] = mixed[i, channel]
        if port.bridge:
            push(_bridge_at(port.bridge).ring, mixed)
        if port.mic_bridge:
            ring = _bridge_at(port.mic_bridge).ring
            push(ring, mixed[:, -ring.rows.shape[1] :])
    return CONTINUE


def on_output(_in: Any, samples_out: Any, count: Any, _: Any, status: Any, data: Any) -> int:
    bridge = _bridge_at(data)
    bridge.interruptions += (status & XRUN_FLAGS) != 0
    pull(bridge, carray(samples_out, (np.int64(count), bridge.ring.rows.shape[1])))
    return CONTINUE


@cache
def compiled(callback: Callable[..., int]) -> Any:
    return c_callback(_SIGNATURE, callback)
