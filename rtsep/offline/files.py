"""Separating one file, in flat memory: what writing its stems and writing its mix share."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from rtsep import limits
from rtsep.engine.mixer import Faders
from rtsep.errors import AudioError, ParameterError
from rtsep.io.blocks import BLOCK_FRAMES
from rtsep.io.decoding import AudioFile
from rtsep.io.spool import Spool
from rtsep.offline.options import SeparationOptions
from rtsep.runtime.jit import Floats

FULL_SCALE = 1 - 2**-23  # of 24 bits
SEPARATING = 0.9  # of the progress, where the sound is encoded afterwards
_LONG_RUN_SECONDS = 5

Progress = Callable[[float], None]  # hears the fraction done, and may raise to cancel


@dataclass(frozen=True)
class Request:
    """What to do with each file."""

    options: SeparationOptions
    faders: Faders = field(default_factory=lambda: Faders({}))
    track: int | None = None  # counted from 1
    force: bool = False
    on_long_run: Callable[[Path, float], None] = lambda path, expected_seconds: None

    def __post_init__(self) -> None:
        self.gains(self.possible_names)

    @property
    def possible_names(self) -> tuple[str, ...]:
        """A method that counts the sources may find any number of them."""
        return self.options.names(self.options.sources or int(limits.SOURCES.high))

    def gains(self, names: tuple[str, ...]) -> Floats:
        """Linear, for each of those sources."""
        if unknown := {*self.faders.gains_db, *self.faders.muted, *self.faders.soloed} - {*names}:
            known = ", ".join(map(repr, names))
            raise ParameterError(f"There is no source {min(unknown)!r}; there are {known}.")
        if not (gains := self.faders.gains(names)).any():
            raise ParameterError("Every source is off, so there is nothing to write.")
        return gains

    @property
    def settings(self) -> object:
        """All that the result depends on."""
        return self.options, self.faders, self.track


@dataclass(frozen=True)
class Written:
    paths: list[Path]
    notes: list[str] = field(default_factory=list)  # for the user
    is_new: bool = True  # or else an earlier run wrote it all


def separated(
    audio: AudioFile, request: Request, on_progress: Progress
) -> tuple[tuple[str, ...], Iterator[Floats]]:
    """The sources' names, and blocks of (sources, frames, channels)."""
    options = request.options
    stems = options.stems(
        audio,
        audio.sample_rate,
        audio.channels,
        lambda seconds: on_progress(seconds / max(audio.seconds, seconds, 1e-9)),
    )
    try:
        options.check_length(audio.seconds)
        seconds = options.expected_seconds(audio.seconds, audio.sample_rate)
        if seconds > _LONG_RUN_SECONDS:
            request.on_long_run(audio.path, seconds)
        first = next(stems)
        request.gains(names := options.names(len(first)))
    except (AudioError, ParameterError) as error:
        named = f" {audio.path}: " in str(error)  # as the decoder's errors are
        raise error if named else AudioError(f"Cannot separate {audio.path}: {error}") from None
    return names, chain([first], stems)


def played_back(spool: Spool, gain: float, on_progress: Progress) -> Iterator[Floats]:
    for start in range(0, len(spool), BLOCK_FRAMES):
        on_progress(start / len(spool))
        yield gain * spool[start : start + BLOCK_FRAMES]


def part_of(on_progress: Progress, start: float, end: float) -> Progress:
    return lambda fraction: on_progress(start + fraction * (end - start))


def decibels_down(gain: float) -> float:
    """Zero if it is too little to mention."""
    return round(-20 * math.log10(gain), 2)
