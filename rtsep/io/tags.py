"""A file's tags, covers and chapters, as each format stores them."""

import base64
import os
import re
import struct
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from av.stream import Stream

from rtsep.io.containers import Demuxer, is_cover, open_input, stream_of
from rtsep.io.decoding import AudioFile

# What describes the old encoding, or the old sound's level.
_STALE = re.compile(
    r"encoder|encoder_options|(major|compatible)_brands?|minor_version|vendor_id|itunsmpb|itunnorm"
    r"|(replaygain|r128|mp3gain)_.*|tlen|waveformatextensible_channel_mask"
    r"|(duration|bps|number_of_.*|_statistics_.*)(-\w+)?",
    re.IGNORECASE,
)
# FFmpeg reads a Broadcast WAV's fields under other names than it writes them by.
_BWF_NAMES = {
    "comment": "description",
    "encoded_by": "originator",
    "date": "origination_date",
    "creation_time": "origination_time",
}
_FRONT_COVER = 3


class Cover(NamedTuple):
    stream: Stream
    data: bytes

    @property
    def kind(self) -> str:
        return str(self.stream.name).replace("mjpeg", "jpeg")


class Chapter(NamedTuple):
    start: float  # in seconds
    end: float
    tags: dict[str, str]


def lasting(tags: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in tags.items() if not _STALE.fullmatch(key)}


def tags_of(source: AudioFile) -> dict[str, str]:
    """Of the whole file. Ogg keeps them with the track."""
    is_ogg = source.container.format.name == "ogg"
    return lasting(source.container.metadata | (source.track.metadata if is_ogg else {}))


def covers_of(source: AudioFile) -> list[Cover]:
    """Their packets come first. A pipe cannot be read again, so it gives none."""
    streams = source.container.streams
    if not any(map(is_cover, streams)) or not source.path.is_file():
        return []
    with source.errors(), open_input(source.path) as container:
        packets = takewhile(lambda packet: is_cover(stream_of(packet)), Demuxer(container))
        covers = [Cover(streams[packet.stream_index], bytes(packet)) for packet in packets]
    return [cover for cover in covers if cover.stream.codec_context]


def chapters_of(source: AudioFile) -> list[Chapter]:
    # An MP3's count from its first sample, and not from the encoder's delay before it.
    origin = 0 if source.container.format.name == "mp3" else source.timeline.origin
    chapters = []
    for each in source.container.chapters():
        base = each["time_base"] or Fraction(0)
        start, end = (x * base.numerator / base.denominator for x in (each["start"], each["end"]))
        start = max(start - origin, 0)
        chapters.append(Chapter(start, max(end - origin, start), each["metadata"]))
    return chapters


def for_ffmpeg(chapters: Sequence[Chapter]) -> list[Any]:
    ticks = [(round(1000 * x.start), round(1000 * x.end), x.tags) for x in chapters]
    return [
        {"id": i, "start": start, "end": end, "time_base": Fraction(1, 1000), "metadata": tags}
        for i, (start, end, tags) in enumerate(ticks, 1)
    ]


def bwf_fields(tags: Mapping[str, str]) -> dict[str, str]:
    return {field: tags[name] for name, field in _BWF_NAMES.items() if name in tags}


def chapter_comments(chapters: Sequence[Chapter]) -> dict[str, str]:
    """For Ogg and FLAC: https://wiki.xiph.org/Chapter_Extension"""
    comments = {}
    for number, chapter in enumerate(chapters):
        minutes, ms = divmod(round(1000 * chapter.start), 60_000)
        comments[f"CHAPTER{number:03}"] = f"{minutes // 60:02}:{minutes % 60:02}:{ms / 1000:06.3f}"
        if title := chapter.tags.get("title"):
            comments[f"CHAPTER{number:03}NAME"] = title
    return comments


def cover_comment(cover: Cover) -> dict[str, str]:
    """For Ogg: FLAC's picture block (RFC 9639, 8.8), with no description and no size."""
    mime = f"image/{cover.kind}".encode()
    head = struct.pack(f">II{len(mime)}s20xI", _FRONT_COVER, len(mime), mime, len(cover.data))
    return {"METADATA_BLOCK_PICTURE": base64.b64encode(head + cover.data).decode()}


def append_wav_markers(path: Path, chapters: Sequence[Chapter], sample_rate: int) -> None:
    """FFmpeg reads them as chapters, but writes none."""
    points, labels = struct.pack("<I", len(chapters)), b"adtl"
    for number, chapter in enumerate(chapters, 1):
        frame = min(round(chapter.start * sample_rate), 2**32 - 1)
        points += struct.pack("<II4s8xI", number, frame, b"data", frame)
        title = chapter.tags.get("title", "").encode(errors="surrogateescape")
        labels += _chunk(b"labl", struct.pack("<I", number) + title + b"\0")
    with path.open("r+b") as file:
        file.seek(0, os.SEEK_END)
        file.write(_chunk(b"cue ", points) + _chunk(b"LIST", labels))
        size = file.tell() - 8
        file.seek(0)
        at, width = (20, 8) if file.read(4) == b"RF64" else (4, 4)
        file.seek(at)
        file.write(min(size, 256**width - 1).to_bytes(width, "little"))


def _chunk(name: bytes, body: bytes) -> bytes:
    return name + struct.pack("<I", len(body)) + body + bytes(len(body) % 2)
