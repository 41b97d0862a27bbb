"""The gathered audio, split once into training and validation."""

import json
import zlib
from pathlib import Path

import numpy as np
import soundfile

from rtsep.learning.training.augment import Clip

# Whole kinds of noise stay out of training, to show how a preset meets a new one.
UNHEARD_NOISES = (
    "blanket-boat",
    "blanket-train",
    "flightgear-cabin",
    "freesound-extra-construction",
    "freesound-extra-farm",
    "speech-commands-doing-the-dishes",
    "supertuxkart-restaurant",
    "ufoai-hums",
)
_ONE_IN = 12  # of the other files, talkers and songs


class Shelf:
    def __init__(self, folder: Path, *, validation: bool) -> None:
        self._folder, self._validation = folder, validation
        self._used: set[str] = set()

    def _is_validation(self, path: Path) -> bool:
        top, collection = path.relative_to(self._folder).parts[:2]
        if top == "noise":
            return collection in UNHEARD_NOISES
        key = collection if top == "songs" else f"{collection}/{path.name}"
        return zlib.crc32(key.encode()) % _ONE_IN == 0

    def paths(self, pattern: str) -> list[Path]:
        paths = sorted(self._folder.glob(f"{pattern}.flac"))
        if pattern.startswith("rooms"):  # too few to split
            return paths
        return [path for path in paths if self._is_validation(path) == self._validation]

    def clip(self, path: Path) -> Clip:
        """Decoded once and then mapped from disk, so recipes start at once and share memory."""
        top, collection = path.relative_to(self._folder).parts[:2]
        self._used |= {top, f"{top}/{collection}"}
        decoded = path.with_suffix(".npy")
        if not decoded.exists() or decoded.stat().st_mtime < path.stat().st_mtime:
            np.save(decoded, soundfile.read(path, dtype="int16")[0])
        return Clip(np.asarray(np.load(decoded, mmap_mode="r")), soundfile.info(path).samplerate)

    def clips(self, pattern: str) -> list[Clip]:
        return [self.clip(path) for path in self.paths(pattern)]

    def credits(self) -> tuple[str, ...]:
        """Of everything that has been taken from this shelf."""
        lines = json.loads((self._folder / "credits.json").read_text(encoding="utf-8"))
        return tuple(sorted({line for folder, line in lines.items() if folder in self._used}))
