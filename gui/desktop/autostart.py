"""Starting at login, by each system's convention. Nothing here loads Qt."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from rtsep.errors import OutputError
from rtsep.gui.desktop import linux, macos, windows


class System(Protocol):
    def is_on(self) -> bool: ...

    def turn_on(self, window_arguments: list[str]) -> None: ...

    def turn_off(self) -> None: ...

    def place(self) -> str: ...


# -P keeps a folder named rtsep in the user's home from being imported in the package's place.
_WINDOW = ["-P", "-m", "rtsep", "gui"]


def _system() -> System:
    systems: dict[str, System] = {"win32": windows, "darwin": macos}
    return systems.get(sys.platform, linux)


@contextmanager
def _reporting() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"Cannot change {place()}: {error.strerror or error}.") from None


def place() -> str:
    """Where the system keeps the entry."""
    return _system().place()


def is_on() -> bool:
    try:
        return _system().is_on()
    except OSError:
        return False


def switch(on: bool) -> None:
    with _reporting():
        if on:
            _system().turn_on(_WINDOW)
        else:
            _system().turn_off()
