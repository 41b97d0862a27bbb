"""What runs in a `Job`'s process. Nothing here loads Qt."""

import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

import rtsep
from rtsep.errors import PresetError
from rtsep.evaluation.piece import synthesise
from rtsep.hosts.devices.callbacks import compiled, on_input, on_output
from rtsep.hosts.devices.pulse.stream import compile_loops
from rtsep.hosts.player import Player, on_playback
from rtsep.hosts.plugin import vst3
from rtsep.hosts.tracks import MemoryTrack
from rtsep.preset.library import read_preset
from rtsep.preset.model import Preset
from rtsep.runtime.cache import CACHE_FOLDER

Progress = Callable[[str, float], None]
_DEMO_RATE, _DEMO_SECONDS = 48000, 16
_DEMO_ANGLES = np.radians([20, 70, 45])  # the flute on the left, the drums in the middle


@cache
def demo_clip() -> MemoryTrack:
    stems = synthesise(_DEMO_SECONDS, _DEMO_RATE, seed=2)
    pans = np.array([np.cos(_DEMO_ANGLES), np.sin(_DEMO_ANGLES)], np.float32)
    return MemoryTrack(np.column_stack(list(stems.values())) @ pans.T, _DEMO_RATE)


@cache
def demo_preset_path() -> Path:
    """Its name changes with the installation."""
    sources = sorted(Path(rtsep.__file__).parent.rglob("*.py"))
    installation = sys.version, [(path, path.stat().st_mtime) for path in sources]
    return CACHE_FOLDER / f"demo-{zlib.crc32(ascii(installation).encode()):08x}.rtsep"


def is_warm() -> bool:
    """`warm_up` writes the demo's preset last, so a sound one says that all is compiled."""
    try:
        read_preset(demo_preset_path())
    except PresetError:
        return False
    return True


def warm_up(on_progress: Progress) -> None:
    """Fill numba's cache with all that the window runs, and learn the demo's instruments."""
    on_progress("", 0.05)
    examples = synthesise(_DEMO_SECONDS, _DEMO_RATE, seed=1)
    trio = rtsep.learn(
        examples, _DEMO_RATE, on_progress=lambda _, done: on_progress("", 0.1 + done / 2)
    )
    on_progress("", 0.6)
    with Player(trio, demo_clip()):
        pass
    for number, callback in enumerate((on_input, on_output, on_playback)):
        on_progress("", 0.7 + number / 12)
        compiled(callback)
    with suppress(OSError):  # there is no libpulse
        compile_loops()
    description = "The three instruments of the demo piece"
    replace(trio, description=description).save(demo_preset_path(), force=True)


def learn(
    examples: dict[str, list[str]],
    keep: set[str],
    base: Path | None,
    refine_seconds: float,
    on_progress: Progress,
) -> Preset:
    """Several sounds that are all to be kept are split among themselves, with no `rest`."""
    return rtsep.learn(
        examples,
        keep=() if len(keep) == len(examples) > 1 and not base else keep,
        remove=examples.keys() - keep,
        base=rtsep.load_preset(base) if base else None,
        refine_seconds=refine_seconds,
        on_progress=on_progress,
    )


def install_plugin(preset: Preset, name: str, force: bool, on_progress: Progress) -> Path:
    return vst3.export(preset, name, vst3.user_folder(), force=force)[0]


def discover(examples: list[str], sources: int, on_progress: Progress) -> Preset:
    """Here, so that only the job's process loads what learning needs."""
    return rtsep.discover(examples, sources=sources, on_progress=on_progress)
