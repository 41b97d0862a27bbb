"""A preset in memory. Compiled code trusts its shapes, so construction checks all of it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TypeVar

from rtsep import limits
from rtsep.errors import ParameterError, PresetError
from rtsep.estimators.base import BasesDisplay, Context, Estimator
from rtsep.estimators.checks import check_bands, require
from rtsep.preset.archive import write_archive
from rtsep.preset.manifest import to_manifest
from rtsep.runtime.jit import Floats
from rtsep.settings import Settings

Kind = TypeVar("Kind", bound=Estimator)


@dataclass(frozen=True, eq=False)
class Preset:
    """Everything that a `Separator` needs to tell some sources apart."""

    sources: tuple[str, ...]
    faders_db: tuple[float, ...]  # where the mixer starts
    settings: Settings
    bands_hz: Floats = field(repr=False)
    estimators: tuple[Estimator, ...] = field(repr=False)  # each refines what those before it found
    description: str = ""
    credits: tuple[str, ...] = ()
    scores_db: dict[str, float] = field(default_factory=dict)  # SI-SDR gained on held-back audio

    def __post_init__(self) -> None:
        check_names(self.sources)
        require(len(self.faders_db) == len(self.sources), "there must be one fader per source")
        for gain_db in self.faders_db:
            limits.GAIN.check(gain_db)
        self.settings.changed()
        check_bands(self.bands_hz)
        limits.ESTIMATORS.check(len(self.estimators))
        require(
            len({each.by_position for each in self.estimators}) == 1,
            "estimators that go by position cannot be combined with others",
        )
        for each in self.estimators:
            each.check(self.context)

    @property
    def context(self) -> Context:
        return Context(self.sources, self.bands_hz, self.settings)

    @property
    def method(self) -> str:
        """The live method that it is, if it goes by position and has learned nothing."""
        last = self.estimators[-1]
        return last.kind if last.by_position else ""

    @property
    def fixed_latency(self) -> bool:
        return any(each.fixed_latency for each in self.estimators)

    @property
    def stages(self) -> list[str]:
        """What runs at each hop, in order."""
        stages = ["frame completion"] if self.settings.completion_ms else []
        for each in self.estimators:
            stages += each.stages(self.context)
        if self.settings.kappa:
            stages.append("phase unwrapping")
        stages.append("Wiener filter")
        if self.settings.spatial:
            stages.append("spatial filter on two or more channels")
        return stages

    @property
    def displayed(self) -> Estimator:
        """The one whose `display` the window draws. Bases say most about what was taught."""
        offering = [each for each in self.estimators if each.display()]
        with_bases = [each for each in offering if isinstance(each.display(), BasesDisplay)]
        return (with_bases or offering or self.estimators)[0]

    def find(self, kind: type[Kind]) -> Kind | None:
        """Its first estimator of that class."""
        return next((each for each in self.estimators if isinstance(each, kind)), None)

    def with_estimator(self, new: Estimator) -> "Preset":
        """With `new` in place of the first estimator of its class, or else at the end."""
        old = self.find(type(new))
        estimators = tuple(new if each is old else each for each in self.estimators)
        return replace(self, estimators=estimators if old else (*estimators, new))

    def with_settings(self, **changes: float) -> "Preset":
        return replace(self, settings=self.settings.changed(**changes))

    def with_latency(self, latency_ms: float | None) -> "Preset":
        if latency_ms is None or limits.LATENCY.check(latency_ms) == self.settings.latency_ms:
            return self
        if self.fixed_latency:
            raise ParameterError(
                f"This preset's network runs at a latency of {self.settings.latency_ms:g} ms only, "
                f"not {latency_ms:g} ms; leave the latency out."
            )
        return self.with_settings(latency_ms=float(latency_ms))

    def save(self, path: str | PathLike[str], *, force: bool = False) -> Path:
        """Write a `.rtsep` file, whole or not at all. Only `force` replaces an existing one."""
        if self.method:
            raise PresetError(
                f"{self.method} has learned nothing to save; choose it by name when you need it."
            )
        write_archive(to_manifest(**vars(self)), Path(path), force=force)
        return Path(path)


def numbered_names(count: int) -> tuple[str, ...]:
    """For sources that nobody has named."""
    return tuple(f"source-{number}" for number in range(1, count + 1))


def check_names(names: Iterable[str]) -> None:
    names = list(names)
    limits.SOURCES.check(len(names))
    for name in names:
        if not isinstance(name, str):
            raise ParameterError(f"A source's name must be text, not {name!r}.")
        limits.NAME_LENGTH.check(len(name.strip()))
        if names.count(name) > 1:
            raise ParameterError(f"Two sources are named {name!r}; give each its own name.")
