"""Writing a plugin's files."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from rtsep.output import check_free, file_names, replacing


def plugin_path(folder: Path, name: str, suffix: str) -> Path:
    return folder / f"{file_names([f'rtsep-{name}'])[0]}{suffix}"


def write_plugin(
    library: Path, link: Callable[[], bytes], texts: dict[Path, str], *, force: bool
) -> None:
    """All is checked before the slow `link`, and written before any file is replaced.

    A text that is there already is no obstacle: one bundle may hold several systems' libraries.
    """
    contents = {path: text.encode(errors="replace") for path, text in texts.items()}
    new = {x: y for x, y in contents.items() if not os.path.isfile(x) or x.read_bytes() != y}
    check_free([library, *new], force)
    # Last in and first out, because Windows refuses to replace a library that a host has open.
    new[library] = link()
    with ExitStack() as stack:
        for path, content in new.items():
            stack.enter_context(replacing(path, force=force)).write_bytes(content)
