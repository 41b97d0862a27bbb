"""Reading audio files, in any format that FFmpeg knows."""

import logging
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, groupby
from pathlib import Path
from typing import Self

import av
import numpy as np

from rtsep import limits
from rtsep.errors import AudioError, ParameterError
from rtsep.io.blocks import BLOCK_FRAMES, even_blocks, silence
from rtsep.io.containers import choose_track, is_picture, open_input, seconds_of, track_name
from rtsep.io.endings import TrackPackets
from rtsep.io.packets import decode
from rtsep.io.timeline import Timeline, is_reset
from rtsep.runtime.jit import Floats

_AUDIO_SUFFIX = re.compile(
    r"\.(3g[2ap]|3gpp|aac|e?ac3|aif[cf]?|amr|ape|asf|au|avi|awb|bwf|caf|dff|dsf|dts|dv|f4v|flac|flv"
    r"|m2ts|m4[abrv]|mk[av]|mov|mp[234acg]|mpeg|mts|mxf|og[agv]|opus|rf64|spx|ts|tta|vob|w64|wave?"
    r"|web[am]|wm[av]|wv)",
    re.IGNORECASE,
)
# These only count their packets, so they cannot say how long the lost ones were.
_WITHOUT_TIMESTAMPS = ("aac", "ac3", "amr", "avi", "eac3", "mp3")


def has_audio_suffix(path: Path) -> bool:
    """Video counts too."""
    return bool(_AUDIO_SUFFIX.fullmatch(path.suffix))


def is_audio(path: Path) -> bool:
    """By its name. Hidden files, such as those that macOS leaves, are not."""
    return has_audio_suffix(path) and path.name[0] != "." and path.is_file()


def entries(folder: Path) -> list[Path]:
    """Without the hidden ones, and none if there is no such folder."""
    try:
        return sorted(x for x in folder.iterdir() if x.name[0] != ".") if folder.is_dir() else []
    except OSError as error:
        raise AudioError(f"Cannot read {folder}: {error.strerror}.") from None


def files_under(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Links are followed, unless they lead back up."""
    above |= {folder.resolve()}
    for path in entries(folder):
        if not os.path.isdir(path):
            yield path
        elif not os.access(path, os.R_OK | os.X_OK):  # such as a drive's lost+found
            logging.getLogger(__name__).warning("Left out %s, which may not be read.", path)
        elif not any(each.is_relative_to(path.resolve()) for each in above):
            yield from files_under(path, above)


def audio_files(path: Path) -> list[Path]:
    """Those in a folder and the folders in it. Anything else stands for itself."""
    if not os.path.isdir(path):
        return [path]
    if not (paths := list(filter(is_audio, files_under(path)))):
        raise AudioError(f"The folder {path} holds no audio files.")
    return paths


class AudioFile:
    """One of a file's sound tracks. Iterating gives float32 blocks of (frames, channels).

    They follow the file's timeline: where it has no sound, or none that decodes, they are silent.
    """

    def __init__(self, path: Path, track: int | None = None) -> None:
        self.path, self._is_chosen, self._shortfall = path, track is not None, ""
        self._is_at_start = True
        with self.errors(), ExitStack() as stack:
            if path.is_file() and not path.stat().st_size:
                raise AudioError(f"Cannot read {path}: the file is empty.")
            self.container = stack.enter_context(open_input(path))
            self.track = choose_track(self.container, track)
            decoder = self.track.codec_context
            self.sample_rate = limits.SAMPLE_RATE.check_whole(decoder.rate)
            self.channels = limits.CHANNELS.check_whole(decoder.channels)
            self.layout, self.codec = decoder.layout, decoder.codec.canonical_name
            self._choice = self._describe_choice()
            self._has_timestamps = self.container.format.name not in _WITHOUT_TIMESTAMPS
            stack.pop_all()
        self.seconds = self._estimate_seconds()  # 0 if unknown
        self.timeline = Timeline(origin=(self.container.start_time or 0) / av.time_base)

    def _describe_choice(self) -> str:
        others = [track_name(x) for x in self.container.streams.audio if x is not self.track]
        if self._is_chosen or not others:
            return ""
        choice = f"took {track_name(self.track)}, not {', '.join(others)}"
        return f"has several sound tracks; {choice}. `rtsep separate --track N` takes another"

    def _estimate_seconds(self) -> float:
        seconds = (self.container.duration or 0) / av.time_base
        bit_rate, size = self.track.codec_context.bit_rate, self.container.size
        if self.codec.startswith("pcm") and bit_rate and size:
            return min(seconds, 8 * size / bit_rate)  # the header may hold a placeholder
        return seconds

    @property
    def faults(self) -> list[str]:
        """For the user: what was missing in all that has been read."""
        findings = [*self.timeline.findings(self._has_timestamps), self._shortfall]
        return [f"{self.path} {finding}." for finding in findings if finding]

    @property
    def notes(self) -> list[str]:
        """The `faults`, after a word on which track this is, if the user might wonder."""
        return [f"{self.path} {self._choice}.", *self.faults] if self._choice else self.faults

    def log_notes(self) -> None:
        for note in self.notes:
            logging.getLogger(__name__).warning("%s", note)

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Reports FFmpeg's and the system's refusals as `AudioError`."""
        try:
            yield
        except ParameterError as error:
            raise AudioError(f"Cannot use {self.path}: {error}") from None
        except OSError as error:
            raise AudioError(f"Cannot read {self.path}: {error.strerror}.") from None
        except MemoryError:
            raise
        except av.FFmpegError as error:
            cause = f"it is not audio, or it is damaged ({error.strerror})"
            raise AudioError(f"Cannot read {self.path}: {cause}.") from None

    def seek(self, seconds: float) -> None:
        """To that moment, as nearly as the timestamps tell."""
        self._is_at_start, self.timeline = False, Timeline(self.timeline.origin, seconds)
        with self.errors():
            self.container.seek(int((self.timeline.origin + seconds) * av.time_base))

    def __iter__(self) -> Iterator[Floats]:
        with self.errors():
            packets = TrackPackets(self.path, self.container, self.track)
            sounds = decode(packets, self.track, self._is_at_start)
            if (first := next(sounds, None)) is None:
                raise AudioError(f"Cannot use {self.path}: it holds no samples.")
            if self._is_at_start:
                self.timeline.origin = self._origin(first.start or 0)
            yield from even_blocks(self._converted(self.timeline.place(chain([first], sounds))))
            self._shortfall = packets.shortfall(self.timeline.seconds)

    def _origin(self, first_sound: float) -> float:
        """The timestamp at which the picture or the sound begins, whichever is first."""
        delay = first_sound - seconds_of(self.track.start_time, self.track)  # of the encoder
        starts = [
            seconds_of(stream.start_time, stream) + (0 if is_picture(stream) else delay)
            for stream in self.container.streams
            if stream.start_time is not None and (is_picture(stream) or stream.type == "audio")
        ]
        earlier = [x for x in starts if x < first_sound and not is_reset(first_sound - x)]
        return min(earlier, default=first_sound)

    def _converted(self, placed: Iterable[av.AudioFrame | float]) -> Iterator[Floats]:
        """Broadcasts and joined files change their rate or channels on the way."""
        owed, has_sound = 0.0, False  # frames of silence, or if negative of overlap
        for kind, alike in groupby(placed, _kind):
            if kind is None:
                owed += self.sample_rate * sum(x for x in alike if isinstance(x, float))
                yield from silence(frames := max(round(owed), 0), self.channels)
                owed -= frames
                continue
            converter = av.AudioResampler("flt", self.layout, self.sample_rate, BLOCK_FRAMES)
            for frame in chain((x for x in alike if not isinstance(x, float)), [None]):
                for block in converter.resample(frame):
                    overlap = min(max(round(-owed), 0), block.samples)
                    owed, has_sound = owed + overlap, True
                    samples = np.array(block.to_ndarray(), np.float32)
                    yield samples.reshape(-1, self.channels)[overlap:]
        if not has_sound and self.timeline.damage:
            raise AudioError(f"Cannot read {self.path}: it is damaged or encrypted throughout.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.container.close()


def _kind(frame: av.AudioFrame | float) -> tuple[int, str, str] | None:
    return None if isinstance(frame, float) else (frame.rate, frame.layout.name, frame.format.name)


def read_audio(path: Path) -> tuple[Floats, int]:
    """The whole file, as (frames, channels), and its sample rate."""
    with AudioFile(path) as file:
        return np.concatenate(list(file)), file.sample_rate
