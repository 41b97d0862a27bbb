"""Finding presets by name: the user's own, the shipped ones, and the live methods."""

import os
from importlib.resources import files
from pathlib import Path

from platformdirs import user_data_path

from rtsep import limits
from rtsep.dsp.bands import band_centres
from rtsep.errors import ParameterError, PresetError
from rtsep.estimators.auxiva import Auxiva
from rtsep.estimators.duet import Duet
from rtsep.preset.archive import SUFFIX, opened
from rtsep.preset.manifest import from_manifest
from rtsep.preset.model import Preset, numbered_names
from rtsep.settings import Settings

METHOD_LATENCY_MS = 64.0
# The methods that run live: each one's analysis window in milliseconds, and what it does.
LIVE_METHODS = {
    "auxiva": (128, "Two talkers at two microphones, by cancelling each from the other."),
    "duet": (64, "Sources at two microphones or in a panned mix, by balance and delay."),
}


def shipped_folder() -> Path:
    return Path(str(files("rtsep.shipped")))


def user_folder() -> Path:
    return user_data_path("rtsep", appauthor=False) / "presets"


def named_presets() -> dict[str, Path]:
    folders = shipped_folder(), user_folder()
    return {path.stem: path for folder in folders for path in sorted(folder.glob(f"*{SUFFIX}"))}


def destination(name_or_path: str) -> Path:
    """Where to save: a bare name goes to the user's folder, and anything else is a path."""
    path = Path(name_or_path).expanduser()
    is_name = path.name == name_or_path and not path.suffix
    return user_folder() / f"{name_or_path}{SUFFIX}" if is_name else path


def read_preset(path: Path) -> Preset:
    with opened(path) as archive:
        return Preset(**from_manifest(archive))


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


def method_preset(name: str, sources: int | None = None) -> Preset:
    """A preset that has learned nothing, and splits two channels by position as they play."""
    if name not in LIVE_METHODS:
        raise ParameterError(f"{name!r} has no live form; choose {' or '.join(LIVE_METHODS)}.")
    count = 2 if sources is None else limits.SOURCES.check_whole(sources)
    if name == "auxiva" and count != 2:
        raise ParameterError(
            f"Live auxiva finds two sources in two channels, not {count}; duet finds more."
        )
    window_ms, description = LIVE_METHODS[name]
    return Preset(
        sources=numbered_names(count),
        faders_db=(0.0,) * count,
        settings=Settings(latency_ms=METHOD_LATENCY_MS, window_ms=window_ms, completion_ms=0),
        bands_hz=band_centres(step_hz=16, knee_hz=1200, top_hz=20_000),  # only for pictures
        estimators=(Duet(), Auxiva()) if name == "auxiva" else (Duet(),),
        description=description,
    )
