"""Real-time audio source separation from seconds of examples."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rtsep.errors import (
    AudioError,
    DeviceError,
    OutputError,
    ParameterError,
    PresetError,
    RtsepError,
)

if TYPE_CHECKING:
    from rtsep.engine.separator import Separator
    from rtsep.learning.discovering import discover
    from rtsep.learning.learn import learn
    from rtsep.offline.alignment.align import align
    from rtsep.offline.options import separate
    from rtsep.preset.library import load_preset, method_preset
    from rtsep.preset.model import Preset
    from rtsep.settings import Settings

__version__ = "0.1.0"
__all__ = [
    "AudioError",
    "DeviceError",
    "OutputError",
    "ParameterError",
    "Preset",
    "PresetError",
    "RtsepError",
    "Separator",
    "Settings",
    "align",
    "discover",
    "learn",
    "load_preset",
    "method_preset",
    "separate",
]

# Imported on first use, so that `rtsep --help` does not wait for numba.
_HOMES = {
    "Preset": "preset.model",
    "Separator": "engine.separator",
    "Settings": "settings",
    "align": "offline.alignment.align",
    "discover": "learning.discovering",
    "learn": "learning.learn",
    "load_preset": "preset.library",
    "method_preset": "preset.library",
    "separate": "offline.options",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rtsep' has no attribute {name!r}")
    return getattr(import_module(f"rtsep.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
