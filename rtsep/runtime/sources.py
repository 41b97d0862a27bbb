"""The source files that compiled code can depend on."""

import re
from collections.abc import Iterator
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# Patterns, because parsing every file would slow each start.
_COMPILES = re.compile(rb"^(@(kernel|helper|inlined)\b|(from|import) numba\b)", re.MULTILINE)
_IMPORT = re.compile(rb"^from rtsep([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def kernel_sources() -> list[bytes]:
    """The modules that hold compiled code, and all that they import, directly or not.

    A kernel bakes in every global that it reads, such as a constant from `limits`.
    """
    sources = {path: path.read_bytes() for path in _PACKAGE.rglob("*.py")}
    pending = [path for path, source in sources.items() if _COMPILES.search(source)]
    found = set(pending)
    while pending:
        new = {path for path in _imported(sources[pending.pop()]) if path in sources} - found
        found |= new
        pending += new
    return [sources[path] for path in sorted(found)]


def _imported(source: bytes) -> Iterator[Path]:
    """Every file that its top-level imports could mean. An imported name may be a module."""
    for module, names in _IMPORT.findall(source):
        path = _PACKAGE.joinpath(*module.decode().split("."))
        yield path.with_suffix(".py")
        yield path / "__init__.py"
        if path.is_dir():
            yield from (path / f"{name.decode()}.py" for name in re.findall(rb"\w+", names))
