"""What a plugin does with a block: the one function that the C glue calls."""

from typing import Any

import numpy as np
from numba import types

from rtsep import limits
from rtsep.engine.graph import CHUNK_FRAMES
from rtsep.engine.mixer import Faders, Mixer, limit, plan_mixer, sum_stems
from rtsep.engine.pipeline import Engine, plan_engine, plan_framing, process
from rtsep.preset.model import Preset
from rtsep.runtime.jit import Floats, helper
from rtsep.runtime.structs import Matrix, Struct, Tensor, caster

LOWEST_DB, HIGHEST_DB = limits.SILENT_DB, limits.GAIN.high
# Every standard's ports go into these slots. Audio has two, left and right, and mono uses the left.
SIDES = 2
INPUT_SLOT, MIX_SLOT, STEM_SLOT = 0, SIDES, 2 * SIDES
GAIN_SLOT = STEM_SLOT + SIDES * int(limits.SOURCES.high)
LATENCY_SLOT = GAIN_SLOT + int(limits.SOURCES.high)
SIGNATURE = types.void(
    types.voidptr, types.CPointer(types.CPointer(types.float32)), types.int64, types.int64
)
_HOT_SECONDS = 1
_LOUDEST = np.float32(limits.LOUDEST_SAMPLE)


class State(Struct):
    latency_samples: int
    sample_rate: int
    started: int = 0
    hot_frames: int = 0  # for how much longer the input counts as above full scale
    engine: Engine
    mixer: Mixer
    block: Matrix
    stems: Tensor
    mixed: Matrix


_state_at = caster(State)


def plan_state(preset: Preset, sample_rate: int, channels: int) -> State:
    block = np.zeros((CHUNK_FRAMES, channels), np.float32)
    return State(
        latency_samples=plan_framing(preset.settings, sample_rate).latency,
        sample_rate=sample_rate,
        engine=plan_engine(preset, sample_rate, channels),
        mixer=plan_mixer(Faders.of(preset).gains(preset.sources), sample_rate),
        block=block,
        stems=np.stack([block] * len(preset.sources)),
        mixed=block,
    )


@helper
def _exceeds_one(values: Floats) -> bool:
    samples, found = values.flat, False
    for i in range(values.size):
        found |= bool(abs(samples[i]) > np.float32(1)) & bool(abs(samples[i]) < _LOUDEST)
    return found


@helper
def _mix(state: State, block: Floats, mixed: Floats) -> None:
    """A filtered wave can peak above its input, and a host may wrap that round into a click.

    What is above full scale on purpose, by the input or by a gain, passes as it is.
    """
    mixer = state.mixer
    sum_stems(mixer, state.stems, mixed)
    state.hot_frames = max(state.hot_frames - len(block), 0)
    if _exceeds_one(block):
        state.hot_frames = _HOT_SECONDS * state.sample_rate
    if mixer.peak > 1 or _exceeds_one(mixed):
        limit(mixer, mixed, not (state.hot_frames or _exceeds_one(mixer.targets)))


@helper
def _send(audio: Floats, ports: Any, connected: int, slot: int, start: int) -> None:
    """Mono goes to both sides."""
    for side in range(SIDES):
        if connected >> (slot + side) & 1:
            leaving, channel = ports[slot + side], min(side, audio.shape[1] - 1)
            for i in range(len(audio)):
                leaving[start + i] = audio[i, channel]


def run(address: Any, ports: Any, connected: Any, frames: Any) -> None:
    """`connected` has a bit for each slot of `ports`. Inputs and outputs may share their memory."""
    state = _state_at(address)
    mixer = state.mixer
    for source in range(len(mixer.gains)):
        if connected >> (GAIN_SLOT + source) & 1:
            gain_db = min(ports[GAIN_SLOT + source][0], HIGHEST_DB)
            mixer.targets[source] = 10 ** (gain_db / 20) if gain_db > LOWEST_DB else 0  # NaN is off
        if not state.started:
            mixer.gains[source] = mixer.targets[source]
    if connected >> LATENCY_SLOT & 1:
        ports[LATENCY_SLOT][0] = state.latency_samples

    for start in range(0, frames, CHUNK_FRAMES):
        state.started, block = 1, state.block[: frames - start]
        for channel in range(block.shape[1]):
            if connected >> (INPUT_SLOT + channel) & 1:
                arriving = ports[INPUT_SLOT + channel]
                for i in range(len(block)):
                    block[i, channel] = arriving[start + i]
            else:
                block[:, channel] = 0
        process(state.engine, block, state.stems)
        if connected >> MIX_SLOT & 1:
            mixed = state.mixed[: len(block)]
            _mix(state, block, mixed)
            _send(mixed, ports, connected, MIX_SLOT, start)
        for source in range(len(state.stems)):
            stem = state.stems[source][: len(block)]
            _send(stem, ports, connected, STEM_SLOT + SIDES * source, start)
