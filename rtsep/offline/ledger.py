"""What rtsep has written in a folder, and from what, so that a later run knows what is done."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np

from rtsep.errors import AudioError

LEDGER = ".rtsep.jsonl"


class Run(msgspec.Struct, frozen=True):
    """One input's separation. The first three are digests, so a folder gives no path away."""

    place: str  # of the input
    content: str  # of the input; empty for a pipe
    settings: str
    files: dict[str, tuple[int, int]] = {}  # by name, the size and the time when it was written

    @classmethod
    def of(cls, path: Path, settings: object) -> "Run":
        encoded = msgspec.msgpack.encode(settings, enc_hook=_as_bytes, order="deterministic")
        return cls(place_of(path), content_of(path), hashlib.sha1(encoded).hexdigest())

    def repeats(self, other: "Run | None") -> bool:
        same = other and (self.content, self.settings) == (other.content, other.settings)
        return bool(same and self.content)

    def wrote(self, path: Path) -> bool:
        """And it has not been changed since."""
        return self.files.get(path.name) == _stamp(path)


def place_of(path: Path) -> str:
    return hashlib.sha1(os.fsencode(os.path.realpath(path))).hexdigest()


def content_of(path: Path) -> str:
    if not os.path.isfile(path):
        return ""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha1").hexdigest()
    except OSError as error:
        raise AudioError(f"Cannot read {path}: {error.strerror}.") from None


def read_ledger(folder: Path) -> dict[str, Run]:
    """By name, the last run that wrote each file. It may have been deleted since."""
    runs: dict[str, Run] = {}
    with suppress(OSError):
        for line in (folder / LEDGER).read_bytes().splitlines():
            with suppress(msgspec.DecodeError, ValueError):
                run = msgspec.json.decode(line, type=Run)
                runs |= dict.fromkeys(run.files, run)
    return runs


def record(folder: Path, run: Run, files: Mapping[Path, Path]) -> None:
    """`files` gives for each path where it is now. Runs side by side each append a line."""
    stamps = run.files | {path.name: _stamp(now) for path, now in files.items()}
    with (folder / LEDGER).open("ab") as file:
        file.write(msgspec.json.encode(msgspec.structs.replace(run, files=stamps)) + b"\n")


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _as_bytes(value: object) -> bytes:
    if not isinstance(value, np.ndarray | np.generic):
        raise NotImplementedError(type(value))
    return value.tobytes()
