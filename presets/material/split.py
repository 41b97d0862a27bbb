"""Which recordings are for training, and which are kept for validation."""

import json
import zlib
from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path

# Whole kinds of noise stay out of training, to show how a preset meets a new one.
UNHEARD_NOISES = (
    "berklee-furniture",
    "blanket-boat",
    "blanket-train",
    "esc50-can-opening",
    "esc50-frog",
    "esc50-hand-saw",
    "esc50-hen",
    "esc50-washing-machine",
    "flightgear-cabin",
    "freesound-extra-construction",
    "freesound-extra-farm",
    "speech-commands-doing-the-dishes",
    "supertuxkart-restaurant",
    "ufoai-hums",
)
_ONE_IN = 12  # of the talkers, instruments, songs and rooms


def is_validation(top: str, collection: str, name: str) -> bool:
    if top == "noise":
        return collection in UNHEARD_NOISES
    if top == "songs":  # whichever soundfont plays it
        key = collection.rpartition("-")[0]
    else:
        key = collection if top == "solos" else f"{collection}/{name}"
    return zlib.crc32(key.encode()) % _ONE_IN == 0


def recordings(folder: Path, patterns: Iterable[str], *, validation: bool) -> list[Path]:
    """The files of one side whose `top/collection/name` matches any of `patterns`."""
    patterns, found = list(patterns), []
    for path in sorted(folder.glob("*/*/*.*")):
        parts = path.relative_to(folder).with_suffix("").parts
        matches = any(fnmatch("/".join(parts), pattern) for pattern in patterns)
        if matches and path.suffix in (".flac", ".opus") and is_validation(*parts) == validation:
            found.append(path)
    return found


def credits_for(folder: Path, patterns: Iterable[str]) -> tuple[str, ...]:
    used = [x.parent.relative_to(folder) for x in recordings(folder, patterns, validation=False)]
    names = {each.as_posix() for path in used for each in (path, path.parent)}
    lines = json.loads((folder / "credits.json").read_text(encoding="utf-8"))
    return tuple(sorted({line for name, line in lines.items() if name in names}))
