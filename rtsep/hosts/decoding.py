"""Reading audio files, in any format that FFmpeg knows."""

import os
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Self

import av
import numpy as np

from rtsep import limits
from rtsep.dsp.jit import Floats
from rtsep.errors import AudioError, ParameterError

_BLOCK_FRAMES = 16384
# What programs write as a WAV's length when they cannot go back to fill it in.
_UNSET_LENGTH = 0x7FFF0000
_AUDIO_SUFFIX = re.compile(
    r"\.(aac|aif[cf]?|amr|au|caf|flac|m4a|mk[av]|mov|mp[34]|og[ag]|opus|rf64|w64|wave?|webm|wma)",
    re.IGNORECASE,
)


def is_audio(path: Path) -> bool:
    """By its name. Hidden files, such as those that macOS leaves, are not."""
    return bool(_AUDIO_SUFFIX.fullmatch(path.suffix)) and path.name[0] != "." and path.is_file()


def audio_files(path: Path) -> list[Path]:
    """Those in a folder and the folders in it. Anything else stands for itself."""
    if not os.path.isdir(path):
        return [path]
    paths = [
        each
        for each in sorted(path.rglob("*"))
        if is_audio(each) and not any(part[0] == "." for part in each.relative_to(path).parts)
    ]
    if not paths:
        raise AudioError(f"The folder {path} holds no audio files.")
    return paths


class AudioFile:
    """A file's main sound track. Iterating gives float32 blocks of (frames, channels)."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._errors():
            _refuse_truncated_wav(path)
            # Never a URL, and no playlist can make it one.
            self._container = av.open(f"file:{path}", options={"protocol_whitelist": "file"})
            self._stream = self._container.streams.best("audio")
            if not isinstance(self._stream, av.AudioStream):
                raise AudioError(f"Cannot read {path}: it has no sound track.")
            self.sample_rate = limits.SAMPLE_RATE.check_whole(self._stream.rate)
            self.channels = limits.CHANNELS.check_whole(self._stream.channels)
        self.seconds = (self._container.duration or 0) / av.time_base  # an estimate; 0 if unknown

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except ParameterError as error:
            raise AudioError(f"Cannot use {self.path}: {error}") from None
        except OSError as error:
            raise AudioError(f"Cannot read {self.path}: {error.strerror}.") from None
        except av.FFmpegError as error:
            cause = f"it is not audio, or it is damaged ({error.strerror})"
            raise AudioError(f"Cannot read {self.path}: {cause}.") from None

    def seek(self, seconds: float) -> None:
        """To the packet that holds that moment."""
        with self._errors():
            self._container.seek(int(seconds * av.time_base) + (self._container.start_time or 0))

    def __iter__(self) -> Iterator[Floats]:
        assert isinstance(self._stream, av.AudioStream)
        converter = av.AudioResampler("flt", self._stream.layout, self.sample_rate, _BLOCK_FRAMES)
        frames = 0
        with self._errors():
            for decoded in chain(self._container.decode(self._stream), [None]):
                for block in converter.resample(decoded):
                    frames += block.samples
                    yield np.array(block.to_ndarray(), np.float32).reshape(-1, self.channels)
        if not frames:
            raise AudioError(f"Cannot use {self.path}: it holds no samples.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._container.close()


def read_audio(path: Path) -> tuple[Floats, int]:
    """The whole file, as (frames, channels), and its sample rate."""
    with AudioFile(path) as file:
        return np.concatenate(list(file)), file.sample_rate


def _refuse_truncated_wav(path: Path) -> None:
    """FFmpeg would decode what is left of it without a word."""
    if not path.is_file():
        return
    if not (size := path.stat().st_size):
        raise AudioError(f"Cannot read {path}: the file is empty.")
    with path.open("rb") as file:
        header = file.read(12)
        while header[:4] + header[8:] == b"RIFFWAVE" and len(chunk := file.read(8)) == 8:
            name, length = struct.unpack("<4sI", chunk)
            if name == b"data":
                if size - file.tell() < length < _UNSET_LENGTH:
                    raise AudioError(
                        f"Cannot read {path}: it is cut short, with {size - file.tell()} of its "
                        f"{length} bytes of audio; copy or export it again."
                    )
                return
            file.seek(length + length % 2, 1)
