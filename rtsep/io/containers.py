"""Opening a file with FFmpeg, choosing its sound track and reading its packets."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from rtsep.errors import ParameterError

Packet: TypeAlias = "av.Packet[Any]"
_OPTIONS = {"protocol_whitelist": "file"}  # never a URL, and no playlist can make it one
# Before version 19, PyAV refuses a tag that is not UTF-8 unless told otherwise.
ANY_TAGS: dict[str, Any] = (
    {"metadata_errors": "surrogateescape"} if int(av.__version__.split(".")[0]) < 19 else {}
)


def open_input(path: Path) -> InputContainer:
    container: InputContainer = av.open(f"file:{path}", "r", options=_OPTIONS, **ANY_TAGS)
    return container


def seconds_of(ticks: int | None, stream: Stream) -> float:
    """A timestamp or a duration of that stream. Zero if it is unknown."""
    base = stream.time_base
    return ticks * base.numerator / base.denominator if ticks and base else 0.0


def stream_of(packet: Packet) -> Stream:
    """Every packet that a demuxer gives has one."""
    stream: Any = packet.stream
    return stream


def is_cover(stream: Stream) -> bool:
    return Disposition.attached_pic in stream.disposition


def is_picture(stream: Stream) -> bool:
    return stream.type == "video" and not is_cover(stream)


def choose_track(container: InputContainer, number: int | None) -> av.AudioStream:
    """By its number from 1, or else as ffmpeg does: the default one, with the most channels."""
    tracks = container.streams.audio
    if not tracks:
        raise ParameterError("it has no sound track.")
    if number is not None and not 1 <= number <= len(tracks):
        listed = ", ".join(map(track_name, tracks))
        raise ParameterError(f"it has no sound track {number}, only {listed}.")
    known = [x for x in (tracks if number is None else [tracks[number - 1]]) if x.codec_context]
    if not known:
        raise ParameterError("its codec is unknown; export it as WAV.")
    return max(
        known, key=lambda x: (Disposition.default in x.disposition, x.codec_context.channels)
    )


def track_number(track: Stream) -> int:
    return [x.index for x in track.container.streams.audio].index(track.index) + 1


def track_name(track: Stream) -> str:
    """Such as `2 (Mic)`."""
    tags = {key.lower(): value for key, value in track.metadata.items() if value != "und"}
    label = tags.get("title") or tags.get("name") or tags.get("language")
    return f"{track_number(track)} ({label})" if label else str(track_number(track))


class Demuxer:
    """Iterating gives the packets of all a file's streams, as far as they can be read."""

    def __init__(self, container: InputContainer) -> None:
        self._container = container
        self.end_seconds = -math.inf  # of the latest packet so far
        self.is_broken = False  # it stopped at something that it could not read

    def __iter__(self) -> Iterator[Packet]:
        try:
            for packet in self._container.demux():
                if packet.size:
                    end = (packet.pts or 0) + (packet.duration or 0)
                    self.end_seconds = max(self.end_seconds, seconds_of(end, stream_of(packet)))
                    yield packet
        except (OSError, MemoryError):
            raise
        except av.FFmpegError:
            self.is_broken = True
