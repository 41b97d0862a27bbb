"""What every estimator provides. docs/architecture.md says how to add one."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from rtsep.dsp.windows import Framing
from rtsep.runtime.jit import Floats, Ints
from rtsep.runtime.structs import Struct
from rtsep.settings import Settings


@dataclass(frozen=True, eq=False)
class Context:
    """What an estimator knows of its preset."""

    sources: tuple[str, ...]
    bands_hz: Floats  # (bands,): the centres of the bands of `Estimate`
    settings: Settings


class BasesDisplay(NamedTuple):
    """Spectra to draw. The activity is each one's share of the sound."""

    spectra: Floats  # (bases, bands)
    owners: Ints  # (bases,): each one's source
    bands_hz: Floats | None = None  # if they are not the preset's


class UnitsDisplay(NamedTuple):
    """A neural network. The activity is the state of its units, from -1 to 1."""

    bands_hz: Floats  # that it hears
    units: int  # a whole number of lanes


Display = BasesDisplay | UnitsDisplay


class Estimator(ABC):
    """One step of a preset's cascade, as it is stored.

    A subclass is a frozen dataclass, and its fields are what the file holds: arrays, whatever JSON
    can hold, and dictionaries, tuples and dataclasses of those.
    """

    kind: ClassVar[str]  # its name in a preset's file
    state_type: ClassVar[type[Struct]]  # what `plan` gives
    # A kernel of (state, `OnlineStft`, `Estimate`), which refines the estimate in place. It runs
    # at each hop that is not digital silence.
    refine: ClassVar[Callable[..., None]]
    fixed_latency: ClassVar[bool] = False  # it was trained for one hop length
    by_position: ClassVar[bool] = False  # it needs two channels, and fills the masks per bin

    @abstractmethod
    def check(self, context: Context) -> None:
        """Raise `PresetError` unless every shape fits, because kernels check no bounds."""

    @abstractmethod
    def plan(self, context: Context, framing: Framing) -> Struct:
        """Its state at the start of a stream, which holds a copy of all that `refine` reads."""

    @abstractmethod
    def stages(self, context: Context) -> list[str]:
        """Its part of `Preset.stages`."""

    def display(self) -> Display | None:
        """What the window may draw of it."""
        return None

    def activity(self, state: Any) -> Floats:
        """The lane-padded array in `state` that animates its `display`."""
        return np.zeros(0, np.float32)

    def transposed(self, ratio: float) -> Self | None:
        """For bands whose frequencies are `ratio` times as high, if it suits any pitch."""
        return None
