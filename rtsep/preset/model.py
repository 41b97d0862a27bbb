"""A preset in memory. Compiled code trusts its shapes, so construction checks all of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from rtsep import limits
from rtsep.errors import ParameterError, PresetError
from rtsep.estimators.gru import OWN_FEATURES
from rtsep.runtime.jit import Floats
from rtsep.runtime.simd import LANES, padded

# The methods that run live: each one's analysis window in milliseconds, and what it does.
LIVE_METHODS = {
    "auxiva": (128, "Two talkers at two microphones, by cancelling each from the other."),
    "duet": (64, "Sources at two microphones or in a panned mix, by balance and delay."),
}
_MAX_WEIGHT = 1e6


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """How a preset runs. Times are in milliseconds, so that they hold at any sample rate."""

    latency_ms: Annotated[float, Meta(ge=limits.LATENCY.low, le=limits.LATENCY.high)] = 10.0
    window_ms: Annotated[float, Meta(ge=8, le=250)] = 72.0
    completion_ms: Annotated[float, Meta(ge=0, le=50)] = 10.0
    beta: Literal[0, 1, 2] = 1
    iterations: Annotated[int, Meta(ge=1, le=100)] = 8
    sparsity: Annotated[float, Meta(ge=0, le=10)] = 0.0
    # Above zero, the last source's bases follow the input, with about this memory.
    adaptation_ms: Annotated[float, Meta(ge=0, le=600_000)] = 0.0
    mask_exponent: Annotated[float, Meta(ge=0.25, le=8)] = 1.5
    mask_floor: Annotated[float, Meta(ge=0, le=0.1)] = 0.001
    smoothing_ms: Annotated[float, Meta(ge=0, le=1000)] = 1.0
    kappa: Annotated[float, Meta(ge=0, le=100)] = 0.0
    spatial: bool = True  # on two channels, learn where each source sits and filter by that too

    def changed(self, **changes: float) -> "Settings":
        """A copy with these changes, all of it checked against the ranges above."""
        try:
            return msgspec.convert(msgspec.structs.asdict(self) | changes, Settings)
        except msgspec.ValidationError as error:
            raise ParameterError(f"Invalid setting: {error}.") from None


@dataclass(frozen=True, eq=False)
class Bases:
    """What each source can sound like: the fixed dictionary of the NMF."""

    spectra: Floats  # (bases, bands), in the order of the sources
    counts: NDArray[np.int32]  # how many each source has
    emphasis: Floats  # per band: spectra are weighted by this before they are factorised

    @classmethod
    def of(cls, spectra_per_source: Sequence[Floats], emphasis: Floats) -> "Bases":
        counts = np.array([len(spectra) for spectra in spectra_per_source], np.int32)
        return cls(np.concatenate(spectra_per_source), counts, emphasis)


@dataclass(frozen=True, eq=False)
class Network:
    """A tracker's weights. Each layer is int8 rows, with (scale, bias) per row in `*_affine`."""

    bands_hz: Floats
    first: NDArray[np.int8]
    first_affine: Floats
    recurrent: NDArray[np.int8]
    recurrent_affine: Floats
    last: NDArray[np.int8]
    last_affine: Floats
    # (sources, units, units): the second moment of the last layer's input while each source
    # sounds. Teaching uses it to leave alone what the tracker already knows.
    experience: Floats


@dataclass(frozen=True, eq=False)
class Preset:
    """Everything that a `Separator` needs to tell some sources apart."""

    sources: tuple[str, ...]
    faders_db: tuple[float, ...]  # where the mixer starts
    settings: Settings
    bands_hz: Floats = field(repr=False)
    bases: Bases | None = field(default=None, repr=False)
    network: Network | None = field(default=None, repr=False)
    description: str = ""
    credits: tuple[str, ...] = ()
    scores_db: dict[str, float] = field(default_factory=dict)  # SI-SDR gained on held-back audio
    method: str = ""  # one of `LIVE_METHODS`, in place of bases and a tracker

    def __post_init__(self) -> None:
        check_names(self.sources)
        _require(len(self.faders_db) == len(self.sources), "there must be one fader per source")
        for gain_db in self.faders_db:
            limits.GAIN.check(gain_db)
        self.settings.changed()
        _check_bands(self.bands_hz)
        method, learned = self.method, self.bases or self.network
        _require(method in ("", *LIVE_METHODS), f"{method!r} is not a live method")
        _require(method or learned, "it has neither bases nor a tracker")
        _require(not (method and learned), f"{method} takes neither bases nor a tracker")
        _require(method != "auxiva" or len(self.sources) == 2, "auxiva gives two sources")
        if self.bases:
            _check_bases(self.bases, len(self.sources), len(self.bands_hz))
        if self.network:
            _check_network(self.network, len(self.sources), with_prior=bool(self.bases))

    @property
    def stages(self) -> list[str]:
        """What runs at each hop, in order."""
        runs = {
            "frame completion": self.settings.completion_ms,
            "NMF": self.bases,
            "adaptive bases": self.bases and self.settings.adaptation_ms,
            "GRU mask network": self.network,
            "AuxIVA": self.method == "auxiva",
            "DUET": self.method == "duet",
            "phase unwrapping": self.settings.kappa,
            "Wiener filter": True,
            "spatial filter in stereo": self.settings.spatial,
        }
        return [stage for stage, present in runs.items() if present]

    def with_settings(self, **changes: float) -> "Preset":
        return replace(self, settings=self.settings.changed(**changes))

    def with_latency(self, latency_ms: float | None) -> "Preset":
        if latency_ms is None or limits.LATENCY.check(latency_ms) == self.settings.latency_ms:
            return self
        if self.network:
            raise ParameterError(
                f"This preset's tracker runs at a latency of {self.settings.latency_ms:g} ms only, "
                f"not {latency_ms:g} ms; leave the latency out."
            )
        return self.with_settings(latency_ms=float(latency_ms))

    def save(self, path: str | PathLike[str], *, force: bool = False) -> Path:
        """Write a `.rtsep` file, whole or not at all. Only `force` replaces an existing one."""
        from rtsep.preset.archive import write_preset  # which imports this module

        if self.method:
            raise PresetError(
                f"{self.method} has learned nothing to save; choose it by name when you need it."
            )
        return write_preset(self, Path(path), force=force)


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


def _require(condition: object, otherwise: str) -> None:
    if not condition:
        raise PresetError(f"Invalid preset: {otherwise}.")


def _check_array(
    name: str, array: NDArray[Any], dtype: type, shape: tuple[int, ...], low: float = -_MAX_WEIGHT
) -> None:
    _require(array.dtype == dtype, f"{name} must be {np.dtype(dtype)}, not {array.dtype}")
    _require(array.shape == shape, f"{name} must have shape {shape}, not {array.shape}")
    in_range = array.size and low <= float(array.min()) and float(array.max()) <= _MAX_WEIGHT
    _require(in_range, f"{name} must hold numbers from {low:g} to {_MAX_WEIGHT:g}")


def _check_bands(bands_hz: Floats) -> None:
    _check_array("bands_hz", bands_hz, np.float32, (limits.BANDS.check_whole(bands_hz.size),), 0)
    _require((np.diff(bands_hz) > 0).all(), "bands_hz must rise")


def _check_bases(bases: Bases, sources: int, bands: int) -> None:
    _check_array("counts", bases.counts, np.int32, (sources,), low=1)
    count = limits.BASES.check_whole(int(bases.counts.sum()))
    _check_array("spectra", bases.spectra, np.float32, (count, bands), low=0)
    _require((bases.spectra.sum(axis=1) > 1e-6).all(), "no basis may be empty")
    _check_array("emphasis", bases.emphasis, np.float32, (bands,), low=0)


def _check_network(network: Network, sources: int, with_prior: bool) -> None:
    _check_bands(network.bands_hz)
    bands = padded(len(network.bands_hz))
    units = network.first_affine.size // 2
    _require(units and units % LANES == 0, f"a tracker's units must be a multiple of {LANES}")
    layers = network.recurrent_affine.size // (12 * units)
    _check_array("experience", network.experience, np.float32, (sources, units, units))
    shapes = {
        "first": (units, bands * (OWN_FEATURES + sources * with_prior)),
        "recurrent": (6 * units * layers, units),
        "last": (2 * sources * bands, units),
    }
    for name, shape in shapes.items():
        _check_array(name, getattr(network, name), np.int8, shape)
        _check_array(
            f"{name}_affine", getattr(network, f"{name}_affine"), np.float32, (2, shape[0])
        )
