"""The choice of how to separate a whole signal: a preset or a method, and their options."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rtsep import limits
from rtsep.engine.aligned import aligned_stems
from rtsep.engine.separator import Separator, as_samples
from rtsep.errors import AudioError, ParameterError
from rtsep.offline.blind import blind_stems, with_positions
from rtsep.offline.method import load_method
from rtsep.offline.two_pass.stems import two_pass_stems
from rtsep.preset.library import method_preset
from rtsep.preset.model import Preset, numbered_names
from rtsep.runtime.jit import Floats

_BLOCK_FRAMES = 65536


@dataclass(frozen=True)
class SeparationOptions:
    preset: Preset | None = None
    method: str | None = None
    sources: int | None = None  # for a method
    filter: str | None = None  # for a preset
    live: bool = False  # exactly what the stream gives

    def __post_init__(self) -> None:
        if (self.preset is None) == (self.method is None):
            raise ParameterError("Give either a preset (--preset) or a method (--method).")
        if not isinstance(self.preset, Preset | None):
            raise ParameterError(
                f"Expected a preset, not {self.preset!r}; use rtsep.load_preset()."
            )
        if self.filter is not None and (self.live or self.method):
            raise ParameterError("A filter is only for a preset that does not run live.")
        if self.filter not in (None, *limits.FILTERS):
            choices = ", ".join(limits.FILTERS)
            raise ParameterError(f"There is no filter {self.filter!r}; choose {choices}.")
        fixed = self._fixed_names()
        if self.sources is not None:
            object.__setattr__(self, "sources", limits.SOURCES.check_whole(self.sources))
            if fixed and self.sources != len(fixed):
                raise ParameterError(
                    f"{self.method or 'The preset'} gives {', '.join(fixed)}; "
                    "leave the number of sources out."
                )

    def _fixed_names(self) -> tuple[str, ...]:
        return self.preset.sources if self.preset else load_method(str(self.method)).stems

    def names(self, count: int | None = None) -> tuple[str, ...]:
        """Of `count` stems; without it, of those that there will surely be."""
        count = count or self.sources or int(limits.SOURCES.low)
        return self._fixed_names() or numbered_names(count)

    def check_length(self, seconds: float) -> None:
        if self.method and seconds > (most := load_method(self.method).max_seconds):
            raise AudioError(
                f"{self.method} takes at most {most:g} s, not {seconds:.0f} s; "
                "cut an excerpt, or see `rtsep methods`."
            )

    def expected_seconds(self, seconds: float, sample_rate: int) -> float:
        """How long a slow method will take over a signal; zero for anything else."""
        return load_method(self.method).expected_seconds(seconds, sample_rate) if self.method else 0

    def stems(
        self,
        blocks: Iterable[Floats],
        sample_rate: int,
        channels: int,
        on_seconds: Callable[[float], None] = lambda seconds: None,
    ) -> Iterator[Floats]:
        """From blocks of (frames, channels) to aligned blocks of (sources, frames, channels).

        `on_seconds` hears how much of the signal is done, and may raise to cancel.
        """
        sample_rate = limits.SAMPLE_RATE.check_whole(sample_rate)
        limits.CHANNELS.check(channels)
        preset, usable = self.preset, self._usable(blocks, sample_rate)
        if not preset:
            name = str(self.method)
            stream = blind_stems(name, self.sources, usable, sample_rate, channels, on_seconds)
        elif preset.method:
            checked = with_positions(preset.method, usable, sample_rate)
            stream = aligned_stems(Separator(preset, sample_rate, channels), checked)
        elif self.live:
            stream = aligned_stems(Separator(preset, sample_rate, channels), blocks)
        else:
            stream = two_pass_stems(preset, self.filter, usable, sample_rate, channels)
        frames = 0
        for stems in stream:
            frames += stems.shape[1]
            on_seconds(frames / sample_rate)
            yield stems

    def _usable(self, blocks: Iterable[Floats], sample_rate: int) -> Iterator[Floats]:
        frames = 0
        for block in blocks:
            frames += len(block)
            self.check_length(frames / sample_rate)  # a file need not state its length
            yield np.where(np.abs(block) < limits.LOUDEST_SAMPLE, block, np.float32(0))

    def separate(self, audio: ArrayLike, sample_rate: int) -> dict[str, Floats]:
        samples = as_samples(audio)
        frames = samples if samples.ndim == 2 else samples[:, None]
        self.check_length(len(frames) / limits.SAMPLE_RATE.check(sample_rate))
        blocks = (frames[at : at + _BLOCK_FRAMES] for at in range(0, len(frames), _BLOCK_FRAMES))
        stems, done = np.empty((len(self.names()), 0, frames.shape[1]), np.float32), 0
        for block in self.stems(blocks, sample_rate, frames.shape[1]):
            if not done:
                stems = np.empty((len(block), *frames.shape), np.float32)
            stems[:, done : done + block.shape[1]] = block
            done += block.shape[1]
        shaped = stems.reshape(len(stems), *samples.shape)
        return dict(zip(self.names(len(stems)), shaped, strict=True))


def separate(
    audio: ArrayLike,
    sample_rate: int,
    preset: Preset | None = None,
    *,
    method: str | None = None,
    sources: int | None = None,
    filter: str | None = None,
    live: bool = False,
    latency_ms: float | None = None,
) -> dict[str, Floats]:
    """Split `audio`, (frames,) or (frames, channels), into float32 stems of its shape, by name.

    Give a `preset`, or a `method` with perhaps the number of `sources`. `live` gives exactly what
    the stream gives, and so does a `latency_ms`.
    """
    return choose(preset, method, sources, filter, live, latency_ms).separate(audio, sample_rate)


def choose(
    preset: Preset | None,
    method: str | None,
    sources: int | None,
    filter: str | None,
    live: bool,
    latency_ms: float | None,
) -> SeparationOptions:
    options = SeparationOptions(preset, method, sources, filter, live or latency_ms is not None)
    if not options.live:
        return options
    streamed = preset or method_preset(str(method), sources)
    return SeparationOptions(streamed.with_latency(latency_ms), live=True)
