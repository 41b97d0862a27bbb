"""The interface of the methods that need no preset, and their look-up."""

import math
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module

import numpy as np

from rtsep import limits
from rtsep.errors import ParameterError
from rtsep.offline import methods
from rtsep.runtime.jit import Floats

VOICE_STEMS = ("vocals", "accompaniment")
# Channels that differ by less than this carry only one position, and an encoder's rounding.
DISTINCT_DB = -50


@dataclass(frozen=True)
class Mixture:
    """One piece of a signal: finite, with a mean power of one, and fit for the method."""

    audio: Floats  # (frames, channels)
    sample_rate: int
    sources: int | None  # None only for a method that estimates their number
    report: Callable[[float], None] = lambda fraction: None  # progress, which may raise to cancel

    @property
    def seconds(self) -> float:
        return len(self.audio) / self.sample_rate


@dataclass(frozen=True)
class Method:
    separate: Callable[[Mixture], Floats]  # (sources, frames, channels), summing to the mixture
    cue: str  # what tells the sources apart: timbre, position, repetition, pitch...
    suits: str  # a few words for `rtsep methods`
    stems: tuple[str, ...] = ()  # without names, they are numbered and may come in any order
    sources: int | None = 2  # unless the user says; None if the method estimates it
    min_channels: int = 1  # from two on, they must also differ by more than a gain
    max_channels: int = int(limits.CHANNELS.high)
    channel_per_source: bool = False  # it finds no more sources than there are channels
    min_seconds: float = 1
    piece_seconds: float = 60  # of a longer signal, it gets from half to 1.5 times this at once
    max_seconds: float = math.inf
    # For a slow method: from a signal's seconds and sample rate, the time that it will take.
    expected_seconds: Callable[[float, int], float] = lambda seconds, sample_rate: 0

    @property
    def needs(self) -> str:
        """For `rtsep methods`. It says nothing of channels where one is enough."""
        most = f"to {self.max_seconds:g} s" if math.isfinite(self.max_seconds) else "s or more"
        seconds = f"{self.min_seconds:g} {most}"
        if self.channel_per_source:
            return f"a channel for each source, {seconds}"
        more = " or more" if self.max_channels > self.min_channels else ""
        return (
            f"{self.min_channels} channels{more}, {seconds}" if self.min_channels > 1 else seconds
        )


def distinct_channels(audio: Floats) -> int:
    """Of two or more channels, the rank of their covariance."""
    powers = np.linalg.eigvalsh(np.cov(audio, rowvar=False))
    return int(np.sum(powers > powers.max() * 10 ** (DISTINCT_DB / 10)))


@cache
def _modules() -> dict[str, str]:
    """From each method's name to its module's."""
    found = pkgutil.walk_packages(methods.__path__, f"{methods.__name__}.")
    modules = {x.name.rpartition(".")[2]: x.name for x in found if not x.ispkg}
    return {name.replace("_", "-"): modules[name] for name in sorted(modules) if name[0] != "_"}


def method_names() -> list[str]:
    return list(_modules())


def load_method(name: str) -> Method:
    if name not in method_names():
        raise ParameterError(f"There is no method {name!r}; choose {', '.join(method_names())}.")
    return import_module(_modules()[name]).METHOD
