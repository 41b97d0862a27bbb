"""`Separator`: the engine for Python callers."""

import numpy as np
from numpy.typing import ArrayLike

from rtsep import limits
from rtsep.engine.pipeline import plan_engine, plan_framing, process
from rtsep.engine.positions import Position, read_hindrance, read_positions
from rtsep.errors import ParameterError
from rtsep.preset.model import Preset
from rtsep.runtime.jit import Floats


class Separator:
    """Splits a stream into the preset's sources, block by block.

    The stems sum to the input delayed by `latency_samples`, and do not depend on how the input is
    cut into blocks. NaN and infinity count as zero. An instance serves one thread at a time.
    """

    def __init__(
        self,
        preset: Preset,
        sample_rate: int,
        channels: int = 1,
        *,
        latency_ms: float | None = None,
    ) -> None:
        if not isinstance(preset, Preset):
            raise ParameterError(f"Expected a preset, not {preset!r}; use rtsep.load_preset().")
        self.preset = preset.with_latency(latency_ms)
        self.engine = plan_engine(self.preset, sample_rate, channels)
        self.sources = preset.sources
        self.sample_rate = int(sample_rate)
        self.channels = int(channels)
        self.latency_samples = plan_framing(self.preset.settings, sample_rate).latency
        self.process(np.zeros((0, self.channels), np.float32))  # compile now, not in mid-stream

    def process(self, block: ArrayLike) -> Floats:
        """From (frames, channels), or (frames,) if mono, to float32 (sources, *block.shape)."""
        samples = as_samples(block)
        frames = samples if samples.ndim == 2 else samples[:, None]
        if frames.shape[1] != self.channels:
            raise ParameterError(
                f"A block must have shape (frames, {self.channels}), not {samples.shape}."
            )
        stems = np.empty((len(self.sources), *frames.shape), np.float32)
        process(self.engine, frames, stems)
        return stems if samples.ndim == 2 else stems[:, :, 0]

    @property
    def positions(self) -> dict[str, Position | None]:
        """Where each source sits between two channels, as far as that is known."""
        return dict(zip(self.sources, read_positions(self.engine, self.sample_rate), strict=True))

    @property
    def hindrance(self) -> str:
        """Why a live method cannot separate this input, such as identical channels; or nothing."""
        return read_hindrance(self.engine, self.preset.method)

    def reset(self) -> None:
        """Forget all audio so far."""
        self.engine = plan_engine(self.preset, self.sample_rate, self.channels)


def as_samples(audio: ArrayLike) -> Floats:
    """Contiguous float32, (frames,) or (frames, channels), so that one compiled form serves all."""
    samples = np.asarray(audio)
    if samples.ndim not in (1, 2) or samples.dtype.kind not in "fi":
        raise ParameterError(
            "Audio must be an array of real samples with shape (frames,) or (frames, channels), "
            f"not {samples.dtype} with shape {samples.shape}."
        )
    if samples.ndim == 2 and 0 < len(samples) <= limits.CHANNELS.high < samples.shape[1]:
        raise ParameterError(
            f"Audio must have shape (frames, channels), and {samples.shape} looks like "
            "(channels, frames); transpose it with .T."
        )
    flags = samples.flags
    if samples.dtype == np.float32 and flags.c_contiguous and flags.writeable and flags.aligned:
        return samples
    with np.errstate(over="ignore"):
        return np.array(samples, np.float32, order="C")
