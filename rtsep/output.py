"""Writing files without losing any."""

import os
import re
import secrets
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rtsep.errors import OutputError

_UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*]|^[. ]|[. ]$')
_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_MAX_NAME_BYTES = 200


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
def replacing(path: Path, *, force: bool) -> Iterator[Path]:
    """Yields a temporary path, which becomes `path` only if the block finishes."""
    with writing(path):
        check_free([path], force)
        temporary = path.with_name(f".{secrets.token_hex(6)}.part")
        try:
            yield temporary
            with temporary.open("r+b") as file:  # or a power cut could lose both old and new
                os.fsync(file.fileno())
            check_free([path], force)
            temporary.replace(path)
        finally:
            with suppress(OSError):  # which would hide the first cause
                temporary.unlink()
