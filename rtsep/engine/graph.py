"""Everything that happens to one live block: separate, mix, meter, record, and change presets."""

import numpy as np

from rtsep import limits
from rtsep.engine.meters import Meters, measure, plan_meters
from rtsep.engine.mixer import Mixer, mix, plan_mixer
from rtsep.engine.pipeline import Engine, plan_engine, process
from rtsep.engine.ring import Ring, plan_ring, push
from rtsep.preset.model import Preset
from rtsep.runtime.jit import Floats, inlined, kernel
from rtsep.runtime.structs import Atomic, Indices, Matrix, Struct, Tensor, caster

CHUNK_FRAMES = 256  # longer blocks are worked through in pieces
_RING_SECONDS = 4
_PICTURE_HOPS = 127
# A new preset runs unheard until its frame and its latency are full, and then fades in.
_WARM_UP_SECONDS, _FADE_SECONDS = 0.2, 0.03


class PresetInstance(Struct):
    """One preset, running."""

    engine: Engine
    mixer: Mixer
    meters: Meters  # per source, before the faders
    stem_ring: Ring  # rows of (sources * channels), before the mixer
    stems: Tensor
    rows: Matrix
    mixed: Matrix


class AudioGraph(Struct):
    current: Atomic  # the address of an instance
    incoming: Atomic = 0  # of the instance that is taking over, if any
    same_sources: Atomic = 0
    handover_frames: int = 0
    warm_up_frames: int
    fade_frames: int
    frames: Atomic = 0  # ever
    input_channels: Indices  # which of the host's channels are separated
    routing: Matrix  # (output channels, signals): the channels of the mix, then of each stem
    meters: Meters  # input, then output
    block: Matrix


_instance_at = caster(PresetInstance)


def plan_instance(preset: Preset, gains: Floats, sample_rate: int, channels: int) -> PresetInstance:
    sources = len(preset.sources)
    return PresetInstance(
        engine=plan_engine(preset, sample_rate, channels, _PICTURE_HOPS),
        mixer=plan_mixer(gains, sample_rate),
        meters=plan_meters(sources, sample_rate),
        stem_ring=plan_ring(_RING_SECONDS * sample_rate, sources * channels),
        stems=np.zeros((sources, CHUNK_FRAMES, channels), np.float32),
        rows=np.zeros((CHUNK_FRAMES, sources * channels), np.float32),
        mixed=np.zeros((CHUNK_FRAMES, channels), np.float32),
    )


def stem_routing(channels: int, outputs: int) -> Floats:
    """Every channel of every stem, before the mixer, gets an output of its own."""
    return np.eye(outputs, channels * (1 + int(limits.SOURCES.high)), channels, np.float32)


def mix_routing(channels: int, outputs: int) -> Floats:
    """Mono goes to every output; more channels than outputs are folded onto them in turn."""
    routing = np.zeros_like(stem_routing(channels, outputs))
    for i in range(max(outputs, channels) if outputs else 0):
        routing[i % outputs, i % channels] = 1
    return routing / routing.sum(axis=1, keepdims=True)


def plan_graph(
    instance: PresetInstance, sample_rate: int, input_channels: list[int], outputs: int
) -> AudioGraph:
    channels = len(input_channels)
    return AudioGraph(
        current=instance.address,
        warm_up_frames=int(_WARM_UP_SECONDS * sample_rate),
        fade_frames=int(_FADE_SECONDS * sample_rate),
        input_channels=np.array(input_channels, np.int32),
        routing=mix_routing(channels, outputs),
        meters=plan_meters(2, sample_rate),
        block=np.zeros((CHUNK_FRAMES, channels), np.float32),
    )


@kernel
def offer(graph: AudioGraph, instance_address: int, same_sources: bool) -> None:
    """Start a handover. The caller keeps both instances alive until `incoming` is zero again."""
    graph.same_sources = same_sources
    graph.incoming = instance_address


@kernel
def _fade(graph: AudioGraph, old: Floats, new: Floats) -> None:
    for i in range(len(old)):
        weight = min(
            max((graph.handover_frames + i - graph.warm_up_frames) / graph.fade_frames, 0), 1
        )
        for channel in range(old.shape[1]):
            old[i, channel] += weight * (new[i, channel] - old[i, channel])


@kernel
def _route(routing: Floats, first_signal: int, signals: Floats, out: Floats) -> None:
    for output in range(len(routing)):
        for signal in range(signals.shape[1]):
            gain = routing[output, first_signal + signal]
            if gain != 0:
                for i in range(len(signals)):
                    out[i, output] += gain * signals[i, signal]


@inlined
def _run_chunk(graph: AudioGraph, block: Floats, out: Floats) -> None:
    frames, channels = block.shape
    instance, incoming = _instance_at(graph.current), graph.incoming
    for address in (graph.current, incoming):
        if address:
            each = _instance_at(address)
            process(each.engine, block, each.stems)
            mix(each.mixer, each.stems, each.mixed[:frames])
    stems, rows, mixed = instance.stems, instance.rows[:frames], instance.mixed[:frames]
    if incoming:
        _fade(graph, mixed, _instance_at(incoming).mixed)
        for source in range(len(stems) * graph.same_sources):
            _fade(graph, stems[source][:frames], _instance_at(incoming).stems[source])

    for source in range(len(stems)):
        measure(instance.meters, source, stems[source][:frames])
        for channel in range(channels):
            for i in range(frames):
                rows[i, source * channels + channel] = stems[source, i, channel]
    push(instance.stem_ring, rows)
    for meter, audio in enumerate((block, mixed)):
        measure(graph.meters, meter, audio)
    out[:frames] = 0
    _route(graph.routing, 0, mixed, out)
    _route(graph.routing, channels, rows, out)

    if incoming:
        graph.handover_frames += frames
        if graph.handover_frames >= graph.warm_up_frames + graph.fade_frames:
            graph.handover_frames, graph.current, graph.incoming = 0, incoming, 0


@kernel
def run_block(graph: AudioGraph, host_in: Floats, host_out: Floats) -> None:
    """From the host's input to its output, both (frames, channels) and of any length."""
    for start in range(0, len(host_in), CHUNK_FRAMES):
        block = graph.block[: len(host_in) - start]
        for channel, chosen in enumerate(graph.input_channels):
            for i in range(len(block)):
                block[i, channel] = host_in[start + i, chosen]
        _run_chunk(graph, block, host_out[start:])
    graph.frames += len(host_in)
