"""Carrying a file's picture and other tracks into a new file, without decoding them."""

import io
from collections import Counter
from collections.abc import Generator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import av
from av.container import OutputContainer
from av.stream import Discard, Stream

from rtsep.errors import OutputError
from rtsep.io.containers import (
    ANY_TAGS,
    Demuxer,
    Packet,
    is_cover,
    is_picture,
    open_input,
    seconds_of,
    stream_of,
)
from rtsep.io.decoding import AudioFile
from rtsep.io.formats import FORMATS, Format
from rtsep.io.tags import lasting
from rtsep.io.timeline import is_reset

_Stream = TypeVar("_Stream", bound=Stream)


def companions(source: AudioFile, format_: Format) -> list[Stream]:
    """The other streams that belong in such a file: for one that takes video, all of them."""
    holds = format_.holds.split()
    return [
        stream
        for stream in source.container.streams
        if (stream.type in holds or "video" in holds)
        and not (stream is source.track or is_cover(stream) or _is_rebuilt(stream))
    ]


def _is_rebuilt(stream: Stream) -> bool:
    """MP4's tracks for the timecode and the chapters, which FFmpeg writes anew from the tags."""
    is_hidden = stream.discard == Discard.all
    return stream.type == "data" and (is_hidden or "timecode" in stream.metadata)


def copyable(source: AudioFile, format_: Format, path: Path) -> dict[int, bool]:
    """By index, the companions that fit into `path`, and whether their codec tag does too."""
    fitting = {}
    for stream in companions(source, format_):
        if _may_fit(stream, format_, source.path):
            tried = (with_tag for with_tag in (True, False) if _fits(stream, format_, with_tag))
            if (with_tag := next(tried, None)) is not None:
                fitting[stream.index] = with_tag
        if is_picture(stream) and stream.index not in fitting:
            name = stream.name if stream.codec_context else "unknown"
            is_other = source.path.suffix.lower() in FORMATS and not format_.is_of(source.path)
            raise OutputError(
                f"Cannot write {path}: it cannot hold the {name} picture of {source.path}; "
                f"choose {source.path.suffix if is_other else '.mkv'}, or an audio format."
                if source.path.is_file()
                else f"Cannot read the pipe {source.path} twice; save it as a file first."
            )
    return fitting


def _may_fit(stream: Stream, format_: Format, source: Path) -> bool:
    if stream.type not in format_.holds.split() or not source.is_file():
        return False
    if stream.type == "data":
        return bool(stream.name) and format_.is_of(source)
    codec = stream.codec_context.codec.canonical_name if stream.codec_context else ""
    return not format_.takes or format_.is_of(source) or codec in format_.takes.split()


def _fits(stream: Stream, format_: Format, with_tag: bool) -> bool:
    """Only writing a header tells, as some muxers do not list their codecs."""
    with suppress(ValueError, av.FFmpegError):
        trial = av.open(io.BytesIO(), "w", format_.muxer, **ANY_TAGS)
        try:
            add_copy(trial, stream, with_tag)
            trial.start_encoding()
            return True
        finally:
            with suppress(av.FFmpegError):  # for having no packets
                trial.close()
    return False


def add_copy(output: OutputContainer, stream: _Stream, with_tag: bool = False) -> _Stream:
    copy = output.add_stream_from_template(stream, opaque=True)
    describe_like(copy, stream)
    if isinstance(stream, av.VideoStream) and isinstance(copy, av.VideoStream):
        if stream.average_rate:  # a timecode needs it
            copy.codec_context.framerate = stream.average_rate
        if stream.sample_aspect_ratio:
            copy.codec_context.sample_aspect_ratio = stream.sample_aspect_ratio
        if with_tag:  # it holds ProRes's profile, and Apple's players need HEVC's
            copy.codec_context.codec_tag = stream.codec_context.codec_tag
    return copy


def describe_like(copy: Stream, stream: Stream) -> None:
    copy.metadata.clear()
    copy.metadata.update(lasting(stream.metadata))
    copy.disposition = stream.disposition


def copied_packets(
    source: AudioFile, copies: Mapping[int, Stream]
) -> Generator[tuple[float, Packet], None, None]:
    """For the `copies` of those streams, by index. Each has its time on the sound's timeline."""
    if not copies:
        return
    origin, resets = source.timeline.origin, source.timeline.resets
    passed, latest = Counter[int](), dict[int, int]()  # for each stream: resets, and the last dts
    with source.errors(), open_input(source.path) as container:
        for packet in Demuxer(container):
            if (index := packet.stream_index) not in copies:
                continue
            tick = seconds_of(1, stream_of(packet))
            shift = round((origin + sum(resets[: passed[index]])) / tick)
            if packet.dts is not None and index in latest:
                step = (packet.dts - shift - latest[index]) * tick
                if is_reset(step) and passed[index] < len(resets):
                    passed[index] += 1
                    shift = round((origin + sum(resets[: passed[index]])) / tick)
            if packet.pts is not None:
                packet.pts -= shift
            if packet.dts is not None:  # muxers insist that it rises, which damage can break
                packet.dts -= shift
                packet.dts = latest[index] = max(packet.dts, latest.get(index, -(2**62)) + 1)
                packet.pts = None if packet.pts is None else max(packet.pts, packet.dts)
            packet.stream = copies[index]
            yield latest.get(index, 0) * tick, packet
