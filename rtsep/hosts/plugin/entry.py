"""What a plugin does with a block: the one function that the C glue calls."""

from typing import Any

import numpy as np
from numba import types

from rtsep import limits
from rtsep.engine.graph import CHUNK_FRAMES
from rtsep.engine.mixer import Faders, Mixer, plan_mixer, sum_stems
from rtsep.engine.pipeline import Engine, plan_engine, plan_framing, process
from rtsep.preset.model import Preset
from rtsep.runtime.structs import Matrix, Struct, Tensor, caster

LOWEST_DB, HIGHEST_DB = limits.SILENT_DB, limits.GAIN.high
SIGNATURE = types.void(
    types.voidptr, types.CPointer(types.CPointer(types.float32)), types.int64, types.int64
)


class State(Struct):
    latency_samples: int
    started: int = 0
    engine: Engine
    mixer: Mixer
    block: Matrix
    stems: Tensor
    mixed: Tensor  # shaped like one stem of `stems`


_state_at = caster(State)


def plan_state(preset: Preset, sample_rate: int, channels: int) -> State:
    block = np.zeros((CHUNK_FRAMES, channels), np.float32)
    return State(
        latency_samples=plan_framing(preset.settings, sample_rate).latency,
        engine=plan_engine(preset, sample_rate, channels),
        mixer=plan_mixer(Faders.of(preset).gains(preset.sources), sample_rate),
        block=block,
        stems=np.stack([block] * len(preset.sources)),
        mixed=block[None],
    )


def run(address: Any, ports: Any, frames: Any, stems_out: Any) -> None:
    """`ports` are in the order of `Variant.ports`. Inputs and outputs may share their memory."""
    state = _state_at(address)
    mixer, channels = state.mixer, state.block.shape[1]
    outputs = state.stems if stems_out else state.mixed
    first_control, faders = channels * (1 + len(outputs)), 0 if stems_out else len(mixer.gains)
    for source in range(faders):
        gain_db = min(ports[first_control + source][0], HIGHEST_DB)
        mixer.targets[source] = 10 ** (gain_db / 20) if gain_db > LOWEST_DB else 0  # NaN is off
        if not state.started:
            mixer.gains[source] = mixer.targets[source]
    ports[first_control + faders][0] = state.latency_samples

    for start in range(0, frames, CHUNK_FRAMES):
        state.started, block = 1, state.block[: frames - start]
        for channel in range(channels):
            arriving = ports[channel]
            for i in range(len(block)):
                block[i, channel] = arriving[start + i]
        process(state.engine, block, state.stems)
        if not stems_out:
            sum_stems(mixer, state.stems, state.mixed[0][: len(block)])
        for output in range(len(outputs)):
            for channel in range(channels):
                leaving = ports[channels * (1 + output) + channel]
                for i in range(len(block)):
                    leaving[start + i] = outputs[output, i, channel]
