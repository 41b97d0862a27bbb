"""The `.rtsep` container: a ZIP archive of `manifest.json` and the `.npy` arrays that it names."""

import dataclasses
import io
import re
import textwrap
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from rtsep.errors import PresetError, RtsepError
from rtsep.limits import MAX_PRESET_BYTES
from rtsep.output import replacing

Stored = TypeVar("Stored")

SUFFIX = ".rtsep"
_MANIFEST = "manifest.json"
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


def write_archive(manifest: dict[str, Any], path: Path, *, force: bool) -> None:
    """Each array in `manifest`, at any depth, becomes a member whose name takes its place."""
    members: dict[str, bytes] = {}

    def stored(value: Any, *keys: str) -> Any:
        if isinstance(value, np.ndarray):
            np.save(content := io.BytesIO(), value, allow_pickle=False)
            members[name := f"{'/'.join(keys)}.npy"] = content.getvalue()
            return name
        if dataclasses.is_dataclass(value):
            value = vars(value)
        if isinstance(value, dict):
            return {key: stored(each, *keys, key) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [stored(each, *keys, str(i)) for i, each in enumerate(value)]
        return value

    text = msgspec.json.format(msgspec.json.encode(stored(manifest)))
    with replacing(path, force=force) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        # Undated, so that equal presets are equal files.
        for name, data in ({_MANIFEST: text} | members).items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)


class Archive:
    def __init__(self, packed: zipfile.ZipFile) -> None:
        self._packed, self.members = packed, packed.namelist()
        self._read: set[str] = set()

    def manifest(self) -> dict[str, Any]:
        return msgspec.json.decode(self._content(_MANIFEST), type=dict[str, Any])

    def convert(self, part: dict[str, Any], kind: type[Stored]) -> Stored:
        """A part of the manifest as a dataclass, with its types checked and its arrays read."""
        return msgspec.convert(part, kind, dec_hook=lambda _, name: self._array(name))

    def _content(self, name: str) -> bytes:
        if name not in self.members:
            raise zipfile.BadZipFile(f"it lacks {name}")
        if name in self._read:  # or a small file could fill the memory
            raise zipfile.BadZipFile(f"it uses {name} twice")
        self._read.add(name)
        info = self._packed.getinfo(name)
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile(f"{name} has an unknown compression")
        with self._packed.open(name) as member:
            return member.read(info.file_size)  # the bound holds even if that size is false

    def _array(self, name: str) -> NDArray[Any]:
        if not (header := _NPY_HEADER.match(data := self._content(name))):
            raise zipfile.BadZipFile(f"{name} is not plain numbers, and no pickle is loaded")
        values = np.frombuffer(data, header[1].decode(), offset=header.end())
        shape = [int(length) for length in re.findall(rb"[0-9]+", header[3])]
        return values.reshape(shape, order="F" if header[2] == b"True" else "C").copy()


@contextmanager
def opened(path: Path) -> Iterator[Archive]:
    """Whatever is wrong with the file, here or in the `with` block, becomes one `PresetError`."""
    try:
        with _open(path) as packed:
            yield Archive(packed)
        return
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
