"""The `.rtsep` file: a ZIP archive of `manifest.json` and plain `.npy` arrays."""

import dataclasses
import io
import re
import textwrap
import zipfile
import zlib
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from rtsep.errors import PresetError, RtsepError
from rtsep.limits import MAX_PRESET_BYTES, SILENT_DB
from rtsep.output import replacing
from rtsep.preset.model import Bases, Network, Preset, Settings

FORMAT_VERSION = 1
SUFFIX = ".rtsep"
_MANIFEST = "manifest.json"
_PARTS: dict[str, Any] = {"bases": Bases, "network": Network}
_MAX_MEMBERS, _MAX_MANIFEST_BYTES = 1000, 2**20
# numpy's own reader evaluates the header as Python, and allocates whatever that declares.
_NPY_HEADER = re.compile(
    rb"\x93NUMPY\x01\x00..\{'descr': '([<|][fiu][1248])', 'fortran_order': (True|False), "
    rb"'shape': \(([0-9, ]{0,60})\),? ?\} *\n",
    re.DOTALL,
)
# What zipfile, zlib, msgspec and numpy raise at bytes that are not what they claim to be.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ValueError,
    TypeError,
    EOFError,
    RuntimeError,
    OverflowError,
)


class _Version(msgspec.Struct):
    format_version: int


class _Source(msgspec.Struct):
    name: str
    fader_db: float


class _Manifest(_Version):
    description: str
    sources: list[_Source]
    settings: Settings
    scores_db: dict[str, float]
    credits: tuple[str, ...]


def write_preset(preset: Preset, path: Path, *, force: bool) -> Path:
    faders = zip(preset.sources, preset.faders_db, strict=True)
    manifest = _Manifest(
        FORMAT_VERSION,
        preset.description,
        [_Source(name, max(float(gain_db), SILENT_DB)) for name, gain_db in faders],
        preset.settings,
        preset.scores_db,
        preset.credits,
    )
    arrays = {"bands_hz": preset.bands_hz}
    for name in _PARTS:
        if part := getattr(preset, name):
            arrays |= {f"{name}/{field}": array for field, array in vars(part).items()}
    members = {_MANIFEST: msgspec.json.format(msgspec.json.encode(manifest))}
    for name, array in arrays.items():
        np.save(content := io.BytesIO(), array, allow_pickle=False)
        members[f"{name}.npy"] = content.getvalue()
    with replacing(path, force=force) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for name, data in members.items():  # undated, so that equal presets are equal files
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return path


def read_preset(path: Path) -> Preset:
    try:
        with _open(path) as archive:
            return _read(archive)
    except OSError as error:
        cause = error.strerror or "it is damaged"
    except RtsepError as error:
        cause = str(error)
    except _DAMAGE as error:
        # It may quote the file, which may hold anything.
        detail = textwrap.shorten(str(error).encode("unicode_escape")[:1000].decode(), 120)
        cause = f"it is damaged or not a preset ({detail}); learn or copy it again"
    raise PresetError(f"Cannot load the preset {path}: {cause.rstrip('.')}.")


def _open(path: Path) -> zipfile.ZipFile:
    """Only if reading all of it takes little time and memory."""
    if path.stat().st_size > MAX_PRESET_BYTES:
        raise PresetError(f"it is larger than {MAX_PRESET_BYTES >> 20} MiB")
    packed = path.read_bytes()
    if packed.count(b"PK\1\2") > _MAX_MEMBERS:  # zipfile would first make an object of each
        raise zipfile.BadZipFile(f"it holds more than {_MAX_MEMBERS} files")
    archive = zipfile.ZipFile(io.BytesIO(packed))
    sizes = {member.filename: member.file_size for member in archive.infolist()}
    if sum(sizes.values()) > MAX_PRESET_BYTES:
        raise PresetError(f"it unpacks to more than {MAX_PRESET_BYTES >> 20} MiB")
    if sizes.get(_MANIFEST, 0) > _MAX_MANIFEST_BYTES:
        raise PresetError(f"its manifest is larger than {_MAX_MANIFEST_BYTES >> 20} MiB")
    return archive


def _read(archive: zipfile.ZipFile) -> Preset:
    def content(name: str) -> bytes:
        if name not in archive.namelist():
            raise zipfile.BadZipFile(f"it lacks {name}")
        if archive.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile(f"{name} has an unknown compression")
        with archive.open(name) as member:  # the bound holds even if the declared size is false
            return member.read(archive.getinfo(name).file_size)

    def array(name: str) -> NDArray[Any]:
        if not (header := _NPY_HEADER.match(data := content(f"{name}.npy"))):
            raise ValueError(f"{name} is not plain numbers, and no pickle is loaded")
        values = np.frombuffer(data, header[1].decode(), offset=header.end())
        shape = [int(length) for length in re.findall(rb"[0-9]+", header[3])]
        return values.reshape(shape, order="F" if header[2] == b"True" else "C").copy()

    version = msgspec.json.decode(content(_MANIFEST), type=_Version).format_version
    if version != FORMAT_VERSION:
        raise PresetError(
            f"its format is version {version} and this rtsep reads {FORMAT_VERSION}; upgrade rtsep"
        )
    manifest = msgspec.json.decode(content(_MANIFEST), type=_Manifest)
    parts = {
        name: part(*(array(f"{name}/{field.name}") for field in dataclasses.fields(part)))
        for name, part in _PARTS.items()
        if any(member.startswith(f"{name}/") for member in archive.namelist())
    }
    return Preset(
        sources=tuple(source.name for source in manifest.sources),
        faders_db=tuple(source.fader_db for source in manifest.sources),
        settings=manifest.settings,
        bands_hz=array("bands_hz"),
        description=manifest.description,
        credits=manifest.credits,
        scores_db=manifest.scores_db,
        **parts,
    )
