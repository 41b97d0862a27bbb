"""Finding the cases in a folder: any folder of stems, and MUSDB18-HQ and DSD100 as downloaded."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rtsep.errors import AudioError
from rtsep.io.decoding import entries, is_audio

TEACH = "teach"
_DSD100_STEMS, _DSD100_MIXTURES = "Sources", "Mixtures"


@dataclass(frozen=True)
class Location:
    """Where a case is. Nothing has been read yet."""

    set: str
    name: str
    folder: Path
    files: tuple[Path, ...]

    def __str__(self) -> str:
        return f"{self.set}/{self.name}"


def find_cases(folder: Path) -> list[Location]:
    """Every folder with audio at or under `folder` is a case, and the one above it is its set."""
    if not os.path.isdir(folder):
        raise AudioError(f"{folder} is not a folder; give one that holds a case's stems, or cases.")
    root = Path(os.path.abspath(folder))
    found: dict[Path, Location] = {}
    for each in _folders_with_audio(root, set()):
        stems, mixtures = _dsd100_halves(each)
        files = [x for half in {stems, mixtures} for x in entries(half) if is_audio(x)]
        above = each.parent.relative_to(root).parts if each != root else ()
        halves = {_DSD100_STEMS, _DSD100_MIXTURES} if stems != mixtures else set()
        set_name = "/".join(x for x in above if x not in halves) or each.parent.name
        found[stems] = Location(set_name, each.name, stems, tuple(sorted(files)))
    if not found:
        raise AudioError(f"{folder} holds no audio; a case is a folder with a file for each stem.")
    return sorted(found.values(), key=lambda location: (location.set, location.name))


def _folders_with_audio(folder: Path, above: set[Path]) -> Iterator[Path]:
    if (real := folder.resolve()) in above:  # a link back up
        return
    inside = entries(folder)
    below = [
        each
        for child in inside
        if child.name.casefold() != TEACH and os.path.isdir(child)
        for each in _folders_with_audio(child, above | {real})
    ]
    # One file beside cases is a stray, but one alone is a case that has lost its other stems.
    if sum(map(is_audio, inside)) > bool(below):
        yield folder
    yield from below


def _dsd100_halves(folder: Path) -> tuple[Path, Path]:
    """The folders of a case's stems and of its mixture, which only DSD100 keeps apart."""
    half, names = folder.parent.parent, (_DSD100_STEMS, _DSD100_MIXTURES)
    if half.name in names and all(half.with_name(name).is_dir() for name in names):
        stems, mixtures = (half.with_name(name) / folder.relative_to(half) for name in names)
        return stems, mixtures
    return folder, folder
