"""Reading a case: the true stems, and the mixture that they make."""

import math
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rtsep import limits
from rtsep.errors import AudioError
from rtsep.evaluation.layouts import TEACH, Location
from rtsep.io.decoding import AudioFile, entries, is_audio
from rtsep.runtime.jit import Floats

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
    stems: dict[str, Floats]
    mixture: Floats
    sample_rate: int
    dry: bool = False  # the stems are the sources before the room, not their part of the mixture
    notes: tuple[str, ...] = ()

    @property
    def seconds(self) -> float:
        return len(self.mixture) / self.sample_rate


def energy(audio: Floats) -> float:
    return inner(audio, audio)


def inner(a: Floats, b: Floats) -> float:
    """Summed in double precision, without a copy."""
    return float(np.einsum("fc,fc->", a, b, dtype=np.float64))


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
    stems, sample_rate = _read_together(paths, seconds)
    notes = _equalise(stems, sample_rate)
    mixture = stems.pop(mixture_name) if mixture_name else None
    total = sum(stems.values(), np.float32(0))
    assert isinstance(total, np.ndarray)
    mixture = total if mixture is None else mixture
    if not total.any() or not mixture.any():
        raise AudioError("The stems or their mixture are silent, so there is nothing to score.")
    if len(mixture) < limits.MIN_CASE_SECONDS * sample_rate:
        raise AudioError(f"A case must last {limits.MIN_CASE_SECONDS} s; this one is too short.")
    dry = abs(inner(mixture, total) / energy(total) - 1) > _GAIN_TOLERANCE
    if dry:
        notes.append(
            "The stems do not add up to the mixture, so they count as dry sources: "
            "BSS Eval's sources variant, at the first microphone."
        )
    elif mixture is not total and REMAINDER not in stems:
        remainder = mixture - total
        if len(stems) == 1 or energy(remainder) > energy(mixture) * 10 ** (_REMAINDER_DB / 10):
            notes.append(
                f"The mixture holds more than {' + '.join(stems)}; is a stem missing? "
                f"The difference counts as a stem, {REMAINDER}."
            )
            stems[REMAINDER] = remainder
    return Case(location.folder, stems, mixture, sample_rate, dry, tuple(notes))


def _by_name(paths: list[Path]) -> dict[str, Path]:
    named: dict[str, Path] = {}
    for path in paths:
        other = named.setdefault(path.name if path.is_dir() else path.stem, path)
        if other != path:
            raise AudioError(f"{other.name} and {path.name} are one source twice; keep one.")
    return named


def _read_together(paths: dict[str, Path], seconds: float | None) -> tuple[dict[str, Floats], int]:
    with ExitStack() as stack:
        files = {name: stack.enter_context(AudioFile(path)) for name, path in paths.items()}
        if len(rates := {file.sample_rate: file.path.name for file in files.values()}) > 1:
            listed = " and ".join(f"{name} at {rate} Hz" for rate, name in rates.items())
            raise AudioError(f"The rates differ, with {listed}; resample them to one.")
        (rate,) = rates
        stated = max(file.seconds for file in files.values())
        channels = max(file.channels for file in files.values())
        most = limits.MAX_CASE_SAMPLES / (len(files) * rate * channels)
        if min(stated, seconds or math.inf) > most:
            raise AudioError(
                f"A case of this size may last {most:.0f} s, not {stated:.0f} s; "
                "score its middle with --seconds."
            )
        start = round(max(0, stated - (seconds or stated)) / 2 * rate)
        stop = start + round(min(seconds or most, most) * rate)
        return {name: _read(file, start, stop) for name, file in files.items()}, rate


def _read(file: AudioFile, start: int, stop: int) -> Floats:
    """Decodes from the beginning, since seeking would not keep the stems in step."""
    blocks, at = [], 0
    for block in file:
        blocks.append(block[max(0, start - at) : stop - at].copy())
        if not (np.abs(block) < limits.LOUDEST_SAMPLE).all():
            raise AudioError(f"{file.path.name} holds NaN or infinity; export it again.")
        if (at := at + len(block)) >= stop:
            break
    return np.concatenate(blocks)


def _equalise(audio: dict[str, Floats], sample_rate: int) -> list[str]:
    """Bring all to one shape, in place, and say what that took."""
    frames, channels = np.max([each.shape for each in audio.values()], axis=0)
    notes = []
    for name, samples in audio.items():
        if samples.shape[1] not in (1, channels):
            raise AudioError(
                f"{name} has {samples.shape[1]} channels and another file {channels}; "
                "export them alike."
            )
        if missing := frames - len(samples):
            notes.append(f"{name} ends {missing / sample_rate:.3g} s early; silence was added.")
            samples = np.pad(samples, ((0, missing), (0, 0)))
        audio[name] = np.broadcast_to(samples, (frames, channels))
    return notes
