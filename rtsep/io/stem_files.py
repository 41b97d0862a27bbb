"""One WAV file per source, valid at every moment while it grows."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self

import soundfile

from rtsep.errors import OutputError
from rtsep.output import file_names, writing
from rtsep.runtime.jit import Floats

# libsndfile commands that soundfile does not wrap.
_UPDATE_HEADER_AFTER_EACH_WRITE, _PLAIN_WAV_UNDER_4_GB = 0x1061, 0x1210


def stem_paths(folder: Path, sources: Sequence[str]) -> list[Path]:
    return [folder / f"{name}.wav" for name in file_names(sources)]


def native_name(path: Path) -> str | bytes:
    """For soundfile, which refuses text that stands for a name that is not UTF-8."""
    return str(path) if os.name == "nt" else os.fsencode(path)


@contextmanager
def sound_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except (soundfile.SoundFileError, AssertionError):  # soundfile asserts on a short write
        raise OutputError(f"Cannot write to {folder}; is the disk full?") from None


class StemFiles:
    """32-bit float, so that stems never clip and still sum to the input."""

    def __init__(self, paths: Sequence[Path], sample_rate: int, channels: int) -> None:
        self.paths, self._files = paths, []
        with ExitStack() as stack, sound_errors(self.paths[0].parent):
            for path in paths:
                with writing(path):
                    path.touch()  # the system's reason for a refusal is clearer than libsndfile's
                name = native_name(path)
                file = soundfile.SoundFile(name, "w", sample_rate, channels, "FLOAT", format="RF64")
                self._files.append(stack.enter_context(file))
                for command in (_PLAIN_WAV_UNDER_4_GB, _UPDATE_HEADER_AFTER_EACH_WRITE):
                    soundfile._snd.sf_command(file._file, command, soundfile._ffi.NULL, True)
            self._stack = stack.pop_all()

    def write(self, stems: Floats) -> None:
        """Append (sources, frames, channels)."""
        with sound_errors(self.paths[0].parent):
            for file, stem in zip(self._files, stems, strict=True):
                file.write(stem)

    def close(self) -> None:
        with sound_errors(self.paths[0].parent):
            self._stack.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
