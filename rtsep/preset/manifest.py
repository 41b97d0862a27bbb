"""What a preset's file holds: from a preset's fields to its manifest, and back."""

import dataclasses
import reprlib
from typing import Any

from rtsep.errors import PresetError
from rtsep.estimators.base import Estimator
from rtsep.estimators.kinds import KINDS
from rtsep.limits import SILENT_DB
from rtsep.preset.archive import Archive
from rtsep.preset.migrations import FORMAT_VERSION, Json, migrated
from rtsep.runtime.jit import Floats
from rtsep.settings import Settings


@dataclasses.dataclass
class _Source:
    name: str
    fader_db: float


@dataclasses.dataclass
class _Manifest:
    description: str
    sources: list[_Source]
    settings: Settings
    scores_db: dict[str, float]
    credits: tuple[str, ...]
    bands_hz: Floats
    estimators: list[Json]


def to_manifest(
    *,
    sources: tuple[str, ...],
    faders_db: tuple[float, ...],
    estimators: tuple[Estimator, ...],
    **unchanged: Any,
) -> Json:
    """From the fields of a `Preset`."""
    faders = zip(sources, faders_db, strict=True)
    manifest = _Manifest(
        sources=[_Source(name, max(float(gain_db), SILENT_DB)) for name, gain_db in faders],
        estimators=[{"kind": each.kind} | vars(each) for each in estimators],
        **unchanged,
    )
    return {"format_version": FORMAT_VERSION} | vars(manifest)


def from_manifest(archive: Archive) -> dict[str, Any]:
    """The fields of a `Preset`, from a file of any format so far."""
    manifest = archive.convert(migrated(archive.manifest(), archive.members), _Manifest)
    return vars(manifest) | {
        "sources": tuple(source.name for source in manifest.sources),
        "faders_db": tuple(source.fader_db for source in manifest.sources),
        "estimators": tuple(archive.convert(each, _kind_of(each)) for each in manifest.estimators),
    }


def _kind_of(estimator: Json) -> type[Estimator]:
    name = estimator.get("kind")
    for kind in KINDS:
        if kind.kind == name:
            return kind
    raise PresetError(f"it needs the unknown estimator {reprlib.repr(name)}; upgrade rtsep")
