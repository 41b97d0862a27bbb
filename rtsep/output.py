"""Writing files without losing any."""

import os
import re
import secrets
import socket
import threading
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rtsep.errors import OutputError

_UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*]|^[. ]|[. ]$')
_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_MAX_NAME_BYTES = 200
# It names the machine, since a process's number means nothing to others that share the folder.
_PART_PREFIX = f".rtsep-{zlib.crc32(os.fsencode(socket.gethostname())):08x}-"
_FOLDERS = threading.Lock()  # no thread removes a folder that another is about to write in


def file_names(names: Iterable[str]) -> list[str]:
    """Each text as a file name that is valid everywhere, distinct even where case is ignored."""
    result: dict[str, str] = {}
    for name in names:
        safe = _UNSAFE.sub(
            "_", name.encode(errors="replace")[:_MAX_NAME_BYTES].decode(errors="ignore")
        )
        safe = candidate = f"_{safe}" if _WINDOWS_DEVICES.match(safe) else safe
        number = 1
        while (key := unicodedata.normalize("NFC", candidate).casefold()) in result:
            number += 1
            candidate = f"{safe}-{number}"
        result[key] = candidate
    return list(result.values())


def check_free(paths: Iterable[Path], force: bool) -> None:
    for path in paths:
        if os.path.exists(path) and not os.path.isfile(path):
            kind = "a folder" if os.path.isdir(path) else "a device or a pipe"
            raise OutputError(f"{path} is {kind}; choose another name.")
        if os.path.lexists(path) and not force:
            raise OutputError(
                f"{path} already exists; choose another name, or force overwriting (--force)."
            )


class Inputs:
    """What a command reads. Not even force replaces it, under whatever name or link."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._identities = {_identity(path) for path in paths if os.path.exists(path)}

    def check_not_among(self, outputs: Iterable[Path]) -> None:
        for path in outputs:
            if os.path.exists(path) and _identity(path) in self._identities:
                raise OutputError(f"{path} is an input of this command; choose another output.")


def check_not_input(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    Inputs(inputs).check_not_among(outputs)


def _identity(path: Path) -> object:
    """The same for all the names of a file. Some network drives do not number their files."""
    status = path.stat()
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.normcase(path.resolve())


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Make the folder of `path`, and report the system's refusals as `OutputError`."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        cause = "a file is in the way" if isinstance(error, FileExistsError) else error.strerror
        raise OutputError(f"Cannot write {path}: {cause or error}.") from None


@contextmanager
def no_empty_folders(paths: Iterable[Path]) -> Iterator[None]:
    """Afterwards, remove the folders that were made for these paths and hold nothing."""
    new = {folder for path in paths for folder in path.parents if not os.path.lexists(folder)}
    try:
        yield
    finally:
        for folder in sorted(new, reverse=True):
            with _FOLDERS, suppress(OSError):
                folder.rmdir()


@contextmanager
def replacing(path: Path, *, force: bool) -> Iterator[Path]:
    """Yields a temporary path, which becomes `path` only if the block finishes."""
    temporary = path.parent / f"{_PART_PREFIX}{os.getpid()}-{secrets.token_hex(4)}.part"
    with no_empty_folders([path]), writing(path):
        check_free([path], force)
        remove_abandoned(path.parent)
        try:
            with _FOLDERS, writing(path):
                temporary.touch()
            yield temporary
            with temporary.open("r+b") as file:  # or a power cut could lose both old and new
                os.fsync(file.fileno())
            check_free([path], force)
            temporary.replace(path)
        finally:
            with suppress(OSError):  # which would hide the first cause
                temporary.unlink()


def remove_abandoned(folder: Path) -> None:
    """Remove the temporary files of this machine's runs that were killed."""
    for path in folder.glob(f"{_PART_PREFIX}*.part"):
        import psutil  # slow to import, and seldom needed

        with suppress(OSError, ValueError):
            if not psutil.pid_exists(int(path.name.split("-")[2])):
                path.unlink()
