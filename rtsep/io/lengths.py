"""How long a file says that it is. FFmpeg decodes what is left of a cut one without a word."""

import os
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import av

_MISCOUNTED_BYTES = 8  # some programs count a header that they should not
_MAX_CHUNKS = 100_000
_MAX_OGG_PAGE_BYTES = 65307
_MAX_MP3_FRAME_BYTES = 2048
_XING = re.compile(rb"(?:Xing|Info)\0\0\0[\x01\x03\x05\x07\x09\x0b\x0d\x0f](.{4})", re.DOTALL)


def missing_bytes(path: Path) -> int:
    """By the container's own count. Zero if it keeps none."""
    with path.open("rb") as file:
        missing = _stated_bytes(file) - path.stat().st_size
    return missing if missing > _MISCOUNTED_BYTES else 0


def stated_seconds(path: Path, stream: av.AudioStream, position: int | None) -> float:
    """For the formats that count samples and not bytes. Otherwise zero.

    `position` is that of the first packet.
    """
    if stream.container.format.name == "flac":
        return (stream.duration or 0) / stream.rate
    if stream.container.format.name == "mp3" and position and path.is_file():
        with path.open("rb") as file:  # without this header, FFmpeg's duration is a guess
            start = file.seek(max(position - _MAX_MP3_FRAME_BYTES, 0))
            if header := _XING.search(file.read(position - start)):
                packets = int.from_bytes(header[1]) - 3  # the encoder's delay and padding
                return packets * stream.codec_context.frame_size / stream.rate
    return 0


def _stated_bytes(file: BinaryIO) -> int:
    head = file.read(256).ljust(256, b"\0")
    match head[:4], head[4:8], head[8:12]:
        case b"RIFF", _, b"WAVE":
            ends = (_if_set(end) for name, end in _chunks(file, 12, "<4sI", 2) if name == b"data")
            return next(ends, 0)
        case b"RIFF", size, _:
            return _if_set(int.from_bytes(size, "little"))
        case b"RF64" | b"BW64", _, _:
            return _if_set(int.from_bytes(head[20:28], "little"))
        case b"riff", _, _:  # Wave64
            return _if_set(int.from_bytes(head[16:24], "little"))
        case (b"FORM", size, _) | (b".snd", _, size):
            return _if_set(int.from_bytes(size))
        case b"caff", _, _:
            return max((_if_set(end) for _, end in _chunks(file, 8, ">4sQ", 1)), default=0)
        case _, b"ftyp", _:
            return _mp4_bytes(file)
        case b"\x1aE\xdf\xa3", _, _:
            return _matroska_bytes(head)
        case b"OggS", _, _:
            return _ogg_bytes(file)
    return 0


def _if_set(length: int) -> int:
    """A program that cannot go back to fill it in writes about the largest number that fits."""
    unset = length >= 2**62 or any(abs(length - top) <= 2**16 for top in (2**31, 2**32))
    return 0 if unset else length


def _chunks(file: BinaryIO, at: int, header: str, alignment: int) -> Iterator[tuple[bytes, int]]:
    """The name and the end of each."""
    size, header_bytes = file.seek(0, os.SEEK_END), struct.calcsize(header)
    for _ in range(_MAX_CHUNKS):
        if at + header_bytes > size:
            return
        file.seek(at)
        name, length = struct.unpack(header, file.read(header_bytes))
        at += header_bytes + length
        yield name, at
        at += -at % alignment


def _mp4_bytes(file: BinaryIO) -> int:
    """To the end of the last box of media. Phones append data of their own after it."""
    size, at, end = file.seek(0, os.SEEK_END), 0, 0
    for _ in range(_MAX_CHUNKS):
        file.seek(min(at, size))
        length, name, long_length = struct.unpack(">I4sQ", file.read(16).ljust(16, b"\0"))
        if not length:
            break
        at += long_length if length == 1 else length
        end = at if name == b"mdat" else end
    return end


def _matroska_bytes(head: bytes) -> int:
    """The segment's length is a number whose leading zeros give its width. All ones is unset."""
    _, found, rest = head.partition(b"\x18S\x80g")
    if not (found and rest):
        return 0
    width = 9 - rest[0].bit_length()
    unset = 2 ** (7 * width) - 1
    length = int.from_bytes(rest[:width]) & unset
    return 0 if length == unset else len(head) - len(rest) + width + length


def _ogg_bytes(file: BinaryIO) -> int:
    """To the end of the last page. Voice messages often lack the flag that ends a stream."""
    start = file.seek(max(file.seek(0, os.SEEK_END) - _MAX_OGG_PAGE_BYTES, 0))
    before, found, page = file.read().rpartition(b"OggS\0")
    header = (found + page).ljust(27 + 255, b"\xff")
    segments = header[27 : 27 + header[26]]
    return start + len(before) + 27 + len(segments) + sum(segments) if found else 0
