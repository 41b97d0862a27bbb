"""Finding presets by name: the user's own first, then the shipped ones."""

import os
from importlib.resources import files
from pathlib import Path

from platformdirs import user_data_path

from rtsep.errors import PresetError
from rtsep.preset.archive import SUFFIX, read_preset
from rtsep.preset.model import Preset


def user_folder() -> Path:
    return user_data_path("rtsep", appauthor=False) / "presets"


def named_presets() -> dict[str, Path]:
    folders = Path(str(files("rtsep.shipped"))), user_folder()
    return {path.stem: path for folder in folders for path in sorted(folder.glob(f"*{SUFFIX}"))}


def destination(name_or_path: str) -> Path:
    """Where to save: a bare name goes to the user's folder, and anything else is a path."""
    path = Path(name_or_path).expanduser()
    is_name = path.name == name_or_path and not path.suffix
    return user_folder() / f"{name_or_path}{SUFFIX}" if is_name else path


def load_preset(name_or_path: str | os.PathLike[str]) -> Preset:
    """Load a shipped preset, one that the user saved by name, or a `.rtsep` file."""
    named = named_presets()
    if isinstance(name_or_path, str) and name_or_path in named:
        return read_preset(named[name_or_path])
    path = Path(os.path.expanduser(name_or_path))
    if not os.path.isfile(path):
        raise PresetError(
            f"There is no preset {os.fspath(name_or_path)!r}; "
            f"give a {SUFFIX} file or one of: {', '.join(named)}."
        )
    return read_preset(path)
