"""From the manifests of earlier formats to today's. A new format adds one step to `_STEPS`."""

from collections.abc import Callable, Collection
from typing import Any

from rtsep.errors import PresetError

Json = dict[str, Any]


def _list_estimators(manifest: Json, members: Collection[str]) -> Json:
    """Format 1 had an NMF in `bases/`, a GRU in `network/` or both, and named no arrays."""

    def arrays(folder: str, *names: str) -> Json:
        return {name: f"{folder}/{name}.npy" for name in names}

    folders, estimators = {member.split("/")[0] for member in members}, []
    if "bases" in folders:
        estimators.append({"kind": "nmf"} | arrays("bases", "spectra", "counts", "emphasis"))
    if "network" in folders:
        layers = "first", "recurrent", "last"
        estimators.append(
            {"kind": "gru", "with_prior": "bases" in folders}
            | arrays("network", "bands_hz", *layers, *(f"{layer}_affine" for layer in layers))
        )
    return manifest | {"bands_hz": "bands_hz.npy", "estimators": estimators}


# The first leads from format 1 to format 2. Each also gets the names of the archive's members.
_STEPS: tuple[Callable[[Json, Collection[str]], Json], ...] = (_list_estimators,)
FORMAT_VERSION = len(_STEPS) + 1


def migrated(manifest: Json, members: Collection[str]) -> Json:
    version = manifest.get("format_version")
    if not isinstance(version, int) or version < 1:
        raise ValueError("its manifest has no valid format_version")
    if version > FORMAT_VERSION:
        raise PresetError(
            f"its format is version {version} and this rtsep reads up to {FORMAT_VERSION}; "
            "upgrade rtsep"
        )
    for step in _STEPS[version - 1 :]:
        manifest = step(manifest, members)
    return manifest
