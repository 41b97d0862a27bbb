"""Reading a case: the true stems, and the mixture that they make."""

import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rtsep import limits
from rtsep.errors import AudioError
from rtsep.evaluation.layouts import TEACH, Location
from rtsep.evaluation.signals import Derived, Signal, energy, inner, summed
from rtsep.io.blocks import silence, skipping
from rtsep.io.decoding import AudioFile, entries, is_audio
from rtsep.io.spool import Spool

REMAINDER = "remainder"
_MIXTURE_NAMES = ("mixture", "mix")
_MUSDB_STEMS = {"vocals", "drums", "bass", "other"}
_MUSDB_SUMS = {"accompaniment", "linear_mixture"}  # which its converter writes beside them
_GAIN_TOLERANCE = 0.1  # for the stems to count as being in the mixture as they are
_REMAINDER_DB = -20  # anything quieter may be an encoder's noise


@dataclass(frozen=True)
class Case:
    """Audio is (frames, channels), and all of one shape."""

    folder: Path
    stems: dict[str, Signal]
    mixture: Signal
    sample_rate: int
    channels: int
    dry: bool = False  # the stems are the sources before the room, not their part of the mixture
    notes: tuple[str, ...] = ()

    @property
    def seconds(self) -> float:
        return len(self.mixture) / self.sample_rate


def examples(folder: Path) -> dict[str, Path]:
    """What a case's `teach/` holds: a file or a folder for each source."""
    inside = [x for each in entries(folder) if each.name.casefold() == TEACH for x in entries(each)]
    return _by_name([path for path in inside if is_audio(path) or path.is_dir()])


def read_case(location: Location, seconds: float | None = None) -> Case:
    """With `seconds`, only that much from the middle."""
    if len(location.files) > limits.MAX_CASE_FILES or location.files[0].name.endswith(".stem.mp4"):
        raise AudioError(
            f"A case is a folder of at most {limits.MAX_CASE_FILES} files, a stem in each; "
            "give every recording a folder of its own."
        )
    paths = _by_name(list(location.files))
    if paths.keys() >= _MUSDB_STEMS:
        paths = {name: path for name, path in paths.items() if name not in _MUSDB_SUMS}
    mixture_name = next((name for name in paths if name.casefold() in _MIXTURE_NAMES), None)
    if len(paths) < 2:
        raise AudioError(
            f"There is only {location.files[0].name}; a case needs two stems, or a stem and a "
            "file named mixture."
        )
    spools, sample_rate, notes = _read_together(paths, seconds)
    channels = max(spool.channels for spool in spools.values())
    notes += _lengthen(spools, sample_rate)
    stems = {name: _widened(name, spool, channels) for name, spool in spools.items()}
    mixture = stems.pop(mixture_name) if mixture_name else None
    total = summed(list(stems.values()))
    mixture = total if mixture is None else mixture
    if not (total_energy := energy(total)) or not (mixture_energy := energy(mixture)):
        raise AudioError("The stems or their mixture are silent, so there is nothing to score.")
    if len(mixture) < limits.MIN_CASE_SECONDS * sample_rate:
        raise AudioError(f"A case must last {limits.MIN_CASE_SECONDS} s; this one is too short.")
    dry = abs(inner(mixture, total) / total_energy - 1) > _GAIN_TOLERANCE
    if dry:
        notes.append(
            "The stems do not add up to the mixture, so they count as dry sources: "
            "BSS Eval's sources variant, at the first microphone."
        )
    elif mixture is not total and REMAINDER not in stems:
        remainder = Derived(np.subtract, [mixture, total])
        if len(stems) == 1 or energy(remainder) > mixture_energy * 10 ** (_REMAINDER_DB / 10):
            notes.append(
                f"The mixture holds more than {' + '.join(stems)}; is a stem missing? "
                f"The difference counts as a stem, {REMAINDER}."
            )
            stems[REMAINDER] = remainder
    return Case(location.folder, stems, mixture, sample_rate, channels, dry, tuple(notes))


def _by_name(paths: list[Path]) -> dict[str, Path]:
    named: dict[str, Path] = {}
    for path in paths:
        other = named.setdefault(path.name if path.is_dir() else path.stem, path)
        if other != path:
            raise AudioError(f"{other.name} and {path.name} are one source twice; keep one.")
    return named


def _read_together(
    paths: dict[str, Path], seconds: float | None
) -> tuple[dict[str, Spool], int, list[str]]:
    """With the sample rate, and notes on the files."""
    with ExitStack() as stack:
        files = {name: stack.enter_context(AudioFile(path)) for name, path in paths.items()}
        if len(rates := {file.sample_rate: file.path.name for file in files.values()}) > 1:
            listed = " and ".join(f"{name} at {rate} Hz" for rate, name in rates.items())
            raise AudioError(f"The rates differ, with {listed}; resample them to one.")
        (rate,) = rates
        stated = max(file.seconds for file in files.values())
        start = round(max(0, stated - (seconds or stated)) / 2 * rate)
        frames = round(seconds * rate) if seconds else sys.maxsize
        spools = {name: _read(file, start, frames) for name, file in files.items()}
    return spools, rate, [note for file in files.values() for note in file.notes]


def _read(file: AudioFile, start: int, frames: int) -> Spool:
    """Decodes from the beginning, since seeking would not keep the stems in step."""
    spool = Spool(file.channels)
    for block in skipping(start, file):
        if not (np.abs(block) < limits.LOUDEST_SAMPLE).all():
            raise AudioError(f"{file.path.name} holds NaN or infinity; export it again.")
        spool.append(block[: frames - len(spool)])
        if len(spool) == frames:
            break
    if file.faults:  # a score against half a truth would pass for a real one
        raise AudioError(" ".join(file.faults))
    return spool


def _lengthen(spools: dict[str, Spool], sample_rate: int) -> list[str]:
    """Bring all to one length, and say what that took."""
    frames, notes = max(map(len, spools.values())), []
    for name, spool in spools.items():
        if missing := frames - len(spool):
            notes.append(f"{name} ends {missing / sample_rate:.3g} s early; silence was added.")
        for block in silence(missing, spool.channels):
            spool.append(block)
    return notes


def _widened(name: str, spool: Spool, channels: int) -> Signal:
    if spool.channels not in (1, channels):
        raise AudioError(
            f"{name} has {spool.channels} channels and another file {channels}; export them alike."
        )
    return Derived(lambda part: np.broadcast_to(part, (len(part), channels)), [spool])
