"""Where the window puts what it makes: always under a name that nothing has yet."""

import os
from collections.abc import Container
from datetime import datetime
from itertools import chain, count
from pathlib import Path

from platformdirs import user_data_path, user_music_path

from rtsep.gui.state.console import METHODS, catalogue
from rtsep.gui.state.settings import WindowSettings
from rtsep.io.formats import own_suffix
from rtsep.output import file_names
from rtsep.preset.archive import SUFFIX
from rtsep.preset.library import user_folder


def _free_path(folder: Path, name: str, suffix: str = "", taken: Container[str] = ()) -> Path:
    names = chain([name], (f"{name}-{number}" for number in count(2)))
    paths = (folder / f"{each}{suffix}" for each in names if each not in taken)
    return next(path for path in paths if not os.path.lexists(path))


def dated_folder(parent: Path) -> Path:
    return _free_path(parent, f"{datetime.now():%Y-%m-%d %H.%M.%S}")


def recordings_folder(settings: WindowSettings) -> Path:
    return Path(settings.recordings or user_music_path() / "rtsep")


def export_path(source: Path) -> Path:
    return _free_path(source.parent, f"{source.stem} (mix)", own_suffix(source))


def takes_folder() -> Path:
    return user_data_path("rtsep", appauthor=False) / "takes"


def library_path(name: str) -> Path:
    """Never a shipped preset's name, which the new one would hide from every command."""
    return _free_path(user_folder(), file_names([name])[0], SUFFIX, {*catalogue(), *METHODS})
