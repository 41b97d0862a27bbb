"""Compiled kernels on disk. A cache that is damaged, full or out of reach costs only time.

numba's own misses a change in a callee's file, loads damaged machine code, and lets two processes
give one file name to different signatures.
"""

import hashlib
import os
import pickle
import re
import shutil
import sys
import tempfile
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from platformdirs import user_cache_path

from rtsep.errors import OutputError
from rtsep.output import replacing
from rtsep.runtime.sources import kernel_sources

_HASH_DIGITS = 16
_KEPT_UNUSED_SECONDS = 30 * 86400


def _hash(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:_HASH_DIGITS]


@cache
def _source_hash(path: str) -> str:
    return _hash(Path(path).read_bytes())


def _version() -> str:
    """It changes with any file that a kernel can read."""
    compiler = sys.version, numba.__version__, numba.config.BOUNDSCHECK
    return _hash(compiler, hashlib.sha256(b"".join(kernel_sources())).digest())


def _spare_root() -> Path:
    """In the temporary folder. The cache holds code, so nobody else may have made it."""
    user = os.getuid() if hasattr(os, "getuid") else 0  # on Windows each user has their own
    root = Path(tempfile.gettempdir(), f"rtsep-cache-{user}")
    root.mkdir(0o700, exist_ok=True)
    if root.lstat().st_uid != user:
        raise PermissionError(root)
    return root


def _claim(folder: Path) -> Path:
    """Mark it as used, and remove the versions beside it that have long not been."""
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()
    os.utime(folder)
    for other in folder.parent.iterdir():
        with suppress(OSError):
            is_version = re.fullmatch(f"[0-9a-f]{{{_HASH_DIGITS}}}", other.name)
            if is_version and time.time() - other.stat().st_mtime > _KEPT_UNUSED_SECONDS:
                shutil.rmtree(other)
    return folder


def _writable(usual: Path) -> Path:
    with suppress(OSError):
        return _claim(usual)
    with suppress(OSError):
        return _claim(_spare_root() / usual.name)
    return usual


_CHOSEN = numba.config.CACHE_DIR
_USUAL_FOLDER = (Path(_CHOSEN, "rtsep") if _CHOSEN else user_cache_path("rtsep")) / _version()
CACHE_FOLDER = _writable(_USUAL_FOLDER)


class KernelCache(NullCache):
    """Takes the place of numba's. Each signature has one file, which zlib checks."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def _file_name(self, signature: object, codegen: Any) -> str:
        code = self._function.__code__
        source = _source_hash(code.co_filename), code.co_firstlineno
        return f"{code.co_name}-{_hash(source, signature, codegen.magic_tuple())}"

    def load_overload(self, signature: object, context: Any) -> Any:
        # Compiled code needs only the runtime. All that compiling needs would cost 25 MB more.
        rtsys.initialize(context)
        name = self._file_name(signature, context.codegen())
        for folder in (CACHE_FOLDER, _USUAL_FOLDER):  # a read-only one may be filled already
            with suppress(OSError, zlib.error):
                saved = pickle.loads(zlib.decompress((folder / name).read_bytes()))
                return CompileResult._rebuild(context, *saved)
        return None

    def save_overload(self, signature: object, result: Any) -> None:
        if result.library.has_dynamic_globals:  # addresses that only this process has
            return
        path = CACHE_FOLDER / self._file_name(signature, result.codegen)
        with suppress(OutputError), replacing(path, force=True) as temporary:
            temporary.write_bytes(zlib.compress(dumps(result._reduce()), 1))
