"""The shipped weights of the teachable network, from which `learn` makes presets."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from rtsep.estimators.lstm.estimator import Halves
from rtsep.preset.archive import opened
from rtsep.preset.library import shipped_folder

ANY_SOUND, TALKER = "any-sound", "talker"


@dataclass(frozen=True, eq=False)
class Teachable:
    weights: dict[str, Halves]
    credits: tuple[str, ...]  # for its training audio


def teachable_path(name: str) -> Path:
    return shipped_folder() / f"{name}.weights"


@cache
def load_teachable(name: str) -> Teachable:
    with opened(teachable_path(name)) as archive:
        return archive.convert(archive.manifest(), Teachable)
