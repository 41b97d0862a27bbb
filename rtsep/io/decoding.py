"""Reading audio files, in any format that FFmpeg knows."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, groupby
from pathlib import Path
from typing import Any, Self

import av
import numpy as np

from rtsep import limits
from rtsep.errors import AudioError, ParameterError
from rtsep.io.lengths import missing_bytes, stated_seconds
from rtsep.io.packets import decode, trim_delay
from rtsep.runtime.jit import Floats

BLOCK_FRAMES = 16384
_OPTIONS = {"protocol_whitelist": "file"}  # never a URL, and no playlist can make it one
# Before version 19, PyAV refuses a tag that is not UTF-8 unless told otherwise.
_ANY_TAGS: dict[str, Any] = (
    {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
)
_CURE = "copy or export it again, or save what is left by converting it with ffmpeg"
_AUDIO_SUFFIX = re.compile(
    r"\.(3gp|aac|ac3|aif[cf]?|amr|ape|au|avi|bwf|caf|flac|m4[abv]|mk[av]|mov|mp[234]|og[ag]|opus"
    r"|rf64|w64|wave?|webm|wm[av]|wv)",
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
        self.path, self._at_start = path, True
        with self._errors():
            if path.is_file() and not path.stat().st_size:
                raise AudioError(f"Cannot read {path}: the file is empty.")
            if path.is_file() and (missing := missing_bytes(path)):
                raise AudioError(
                    f"Cannot read {path}: it is cut short by {missing:,} bytes; {_CURE}."
                )
            self._container = av.open(f"file:{path}", options=_OPTIONS, **_ANY_TAGS)
            stream = self._container.streams.best("audio")
            if not isinstance(stream, av.AudioStream):
                raise AudioError(f"Cannot read {path}: it has no sound track.")
            if not stream.codec_context:
                raise AudioError(f"Cannot read {path}: its codec is unknown; export it as WAV.")
            self._stream, self._layout = stream, stream.layout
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
        self._at_start = False
        with self._errors():
            self._container.seek(int(seconds * av.time_base) + (self._container.start_time or 0))

    def __iter__(self) -> Iterator[Floats]:
        frames, stated = 0, 0.0
        with self._errors():
            packets = self._container.demux(self._stream)
            first = next(packets)  # there is always one, which ends the stream
            if self._at_start:
                trim_delay(first)
                stated = stated_seconds(self.path, self._stream, first.pos)
            for block in self._converted(decode(chain([first], packets), self._stream)):
                frames += len(block)
                yield block
        if (seconds := frames / self.sample_rate) < stated:
            raise AudioError(
                f"Cannot read {self.path}: it is cut short or damaged, with {seconds:.1f} of its "
                f"{stated:.1f} s; {_CURE}."
            )
        if not frames:
            raise AudioError(f"Cannot use {self.path}: it holds no samples.")

    def _converted(self, frames: Iterable[av.AudioFrame]) -> Iterator[Floats]:
        """Broadcasts and joined files change their rate or channels on the way."""
        for _, alike in groupby(frames, lambda x: (x.rate, x.layout.name, x.format.name)):
            converter = av.AudioResampler("flt", self._layout, self.sample_rate, BLOCK_FRAMES)
            for frame in chain(alike, [None]):
                for block in converter.resample(frame):
                    yield np.array(block.to_ndarray(), np.float32).reshape(-1, self.channels)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._container.close()


def read_audio(path: Path) -> tuple[Floats, int]:
    """The whole file, as (frames, channels), and its sample rate."""
    with AudioFile(path) as file:
        return np.concatenate(list(file)), file.sample_rate
