"""The one compiled path from samples to stems. Every host calls `process`."""

import numpy as np

from rtsep import limits
from rtsep.dsp.stft import OnlineStft, analyse, overlap_add, plan_stft
from rtsep.dsp.windows import Framing
from rtsep.engine.cascade import Cascade, make_masks, plan_cascade, run_estimators
from rtsep.engine.display_tap import DisplayTap, capture, plan_tap
from rtsep.engine.filtering import (
    OnlineFilter,
    estimate_phase_band,
    plan_filter,
    predict_rotations,
    source_spectrum,
)
from rtsep.engine.spatial import (
    OnlineSpatialFilter,
    add_steering,
    check_channels,
    plan_spatial,
    prepare_steering,
)
from rtsep.estimators.estimate import Estimate, plan_estimate
from rtsep.preset.model import Preset
from rtsep.runtime.jit import Floats, inlined, kernel
from rtsep.runtime.structs import Matrix, Struct, Tensor
from rtsep.settings import Settings

# Samples outside these magnitudes become zero: their powers would leave float32's normal range.
_QUIETEST, _LOUDEST = 1e-12, limits.LOUDEST_SAMPLE


class Engine(Struct):
    filled: int = 0  # samples of the current hop that have arrived
    damaged: int = 0  # samples until the last bad one has left the frame
    stft: OnlineStft
    cascade: Cascade
    estimate: Estimate
    spatial: OnlineSpatialFilter
    filter: OnlineFilter
    tap: DisplayTap
    history: Matrix  # (channels, past); the current hop arrives at its end
    tails: Tensor  # (channels, sources, latency): the overlap-add; its first hop is complete


def plan_framing(settings: Settings, sample_rate: int) -> Framing:
    return Framing.of(
        limits.SAMPLE_RATE.check_whole(sample_rate),
        latency_ms=settings.latency_ms,
        window_ms=settings.window_ms,
        completion_ms=settings.completion_ms,
    )


def plan_engine(preset: Preset, sample_rate: int, channels: int, picture_hops: int = 0) -> Engine:
    framing = plan_framing(preset.settings, sample_rate)
    sources, channels = len(preset.sources), limits.CHANNELS.check_whole(channels)
    check_channels(preset, channels)
    cascade, spatial = plan_cascade(preset, framing), preset.settings.spatial
    with_cues = channels == 2 and (spatial or bool(preset.method))
    return Engine(
        stft=plan_stft(framing, channels),
        cascade=cascade,
        estimate=plan_estimate(framing, preset.bands_hz, sources, with_cues),
        spatial=plan_spatial(framing, sources, channels if spatial else 1),
        tap=plan_tap(preset, cascade, picture_hops),
        filter=plan_filter(framing, preset.settings.kappa, sources, channels),
        history=np.zeros((channels, framing.past), np.float32),
        tails=np.zeros((channels, sources, framing.latency), np.float32),
    )


@kernel
def _shift(samples: Floats, count: int) -> None:
    """Drop the oldest `count` samples and append zeros."""
    newer = samples[count:]
    for i in range(len(newer)):
        samples[i] = newer[i]
    samples[len(newer) :] = 0


@kernel
def synthesise(engine: Engine) -> None:
    """Filter the analysed frame by the masks, and complete the next hop of every stem."""
    stft, filter_, masks, hop = engine.stft, engine.filter, engine.estimate.masks, engine.stft.hop
    if filter_.lam > 1e-6:
        predict_rotations(filter_, masks, stft.power)
    for channel in range(len(engine.history)):
        tails, mixture, sounding = engine.tails[channel], stft.spectra[channel], stft.level[channel]
        estimate_phase_band(filter_, channel, masks, mixture)
        # The last stem is what the others leave: the sum is exact, and it saves a transform.
        delayed, remainder = engine.history[channel][-tails.shape[1] :], tails[-1]
        for i in range(hop):
            remainder[i] = delayed[i]
        for source in range(len(masks) - 1):
            tail = tails[source]
            _shift(tail, hop)
            if sounding:
                source_spectrum(filter_, channel, source, masks[source], mixture)
                if engine.spatial.steering:
                    mask, out = masks[source], filter_.spectrum
                    add_steering(engine.spatial, channel, source, mask, mixture, out)
                overlap_add(stft, filter_.spectrum, tail)
            for i in range(hop):
                remainder[i] -= tail[i]


@inlined
def _run_hop(engine: Engine) -> None:
    analyse(engine.stft, engine.history)
    sounding = engine.stft.level[0] > 0
    for level in engine.stft.level[1:]:
        sounding |= level > 0
    cascade, estimate = engine.cascade, engine.estimate
    estimate.trusted = engine.damaged <= 0
    if sounding:  # in digital silence the estimators hold still
        run_estimators(cascade, len(cascade.states.tags), engine.stft, estimate)
        if not cascade.by_position:
            make_masks(cascade, estimate)
        prepare_steering(engine.spatial, engine.stft, estimate)
    engine.damaged = max(engine.damaged - engine.stft.hop, 0)
    capture(engine.tap, cascade, estimate, engine.stft.power, engine.spatial.steering)
    synthesise(engine)
    for channel in range(len(engine.history)):
        _shift(engine.history[channel], engine.stft.hop)


@kernel
def process(engine: Engine, block: Floats, stems: Floats) -> None:
    """From `block`, (frames, channels), to the start of `stems`, (sources, frames, channels)."""
    history, tails, hop = engine.history, engine.tails, engine.stft.hop
    done = 0
    while done < len(block):
        count = min(hop - engine.filled, len(block) - done)
        for channel in range(len(history)):
            arriving, newest = block[done:, channel], history[channel, engine.filled - hop :]
            for i in range(count):
                sample = arriving[i]
                newest[i] = sample if _QUIETEST < abs(sample) < _LOUDEST else 0  # NaN fails too
                if not abs(sample) < _LOUDEST:
                    engine.damaged = history.shape[1] + hop
            for source in range(len(stems)):
                ready, leaving = (
                    tails[channel, source, engine.filled :],
                    stems[source, done:, channel],
                )
                for i in range(count):
                    leaving[i] = ready[i]
        done += count
        engine.filled += count
        if engine.filled == hop:
            engine.filled = 0
            _run_hop(engine)
