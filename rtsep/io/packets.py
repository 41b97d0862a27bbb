"""From a sound track's packets to its frames, without what the encoder and the taggers added."""

import struct
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice
from typing import NamedTuple

import av
from av.packet import PacketSideData, packet_sidedata_type_from_literal

from rtsep.io.containers import Packet, seconds_of

# In samples, for a file that does not state it: LAME's for MP3, and the least possible otherwise.
ENCODER_DELAYS = {"mp3": 1105, "mp2": 481, "aac": 1024, "ac3": 256, "eac3": 256}
# Junk and pictures hold bytes that pass for a frame, but never for this many in a row.
_CONVINCING_FRAMES = 8
_AMR_PAUSE_BYTES = 6  # frames this small say that nobody spoke, and FFmpeg decodes none of them


class Sound(NamedTuple):
    """What a packet holds."""

    start: float | None  # in seconds, by the file's timestamps
    seconds: float
    frame: av.AudioFrame | None  # None for silence
    is_damaged: bool
    position: int | None  # in the file, in bytes


def set_trim(packet: Packet, start: int, end: int) -> None:
    """Have the decoder drop so many samples."""
    kind = packet_sidedata_type_from_literal("skip_samples")
    note = PacketSideData(kind, 10)  # type: ignore[call-arg]
    note.update(struct.pack("<IIxx", start, end))
    packet.set_sidedata(note)


def _trim(packet: Packet, start: int, end: int) -> None:
    """Unless the file has its own figures."""
    if (start or end) and not packet.has_sidedata("skip_samples"):
        set_trim(packet, start, end)


def _trim_padding(packet: Packet, stream: av.AudioStream) -> None:
    """MP4 gives its last packet the duration of the sound in it, which FFmpeg 8 does not apply."""
    if stream.duration and packet.duration and packet.pts:
        end = (stream.start_time or 0) + stream.duration
        if packet.pts + packet.duration >= end:
            samples = round(seconds_of(packet.duration, stream) * stream.codec_context.rate)
            _trim(packet, 0, max(stream.codec_context.frame_size - samples, 0))


def decode(packets: Iterable[Packet], stream: av.AudioStream, at_start: bool) -> Iterator[Sound]:
    """A packet that cannot be decoded gives silence."""
    sounds = _decoded(packets, stream, at_start)
    if stream.codec_context.codec.canonical_name in ("mp2", "mp3"):
        return _without_junk(sounds)
    if stream.container.format.name == "aac":  # FFmpeg counts at the first rate, even if it changes
        return chain(islice(sounds, 1), (sound._replace(start=None) for sound in sounds))
    return _by_ogg_page(sounds) if stream.container.format.name == "ogg" else sounds


def _decoded(packets: Iterable[Packet], stream: av.AudioStream, at_start: bool) -> Iterator[Sound]:
    codec, container = stream.codec_context.codec.canonical_name, stream.container.format.name
    position = None
    for number, packet in enumerate(chain(packets, [None])):  # None drains the decoder
        if packet is not None:
            position = packet.pos
            if at_start and not number:
                _trim(packet, ENCODER_DELAYS.get(codec, 0), 0)
            if codec == "aac" and "mp4" in container:
                _trim_padding(packet, stream)
        try:
            frames = stream.decode(packet)
        except MemoryError:
            raise
        except av.FFmpegError:
            if packet is not None:
                is_pause = codec.startswith("amr") and packet.size <= _AMR_PAUSE_BYTES
                seconds = seconds_of(packet.duration, stream)
                yield Sound(_start(packet.pts, stream), seconds, None, not is_pause, position)
            continue
        # Other formats also flag the last packet of a file whose length was never filled in.
        is_damaged = container == "mpegts" and packet is not None and packet.is_corrupt
        for frame in frames:
            seconds = frame.samples / frame.rate
            yield Sound(_start(frame.pts, stream), seconds, frame, is_damaged, position)


def _start(pts: int | None, stream: av.AudioStream) -> float | None:
    return None if pts is None else seconds_of(pts, stream)


def _without_junk(sounds: Iterable[Sound]) -> Iterator[Sound]:
    """MPEG audio is made to have junk around its frames. Between them it counts as damage."""
    doubtful: list[Sound] | None = None
    has_begun = False
    for sound in sounds:
        if sound.frame is None:
            doubtful = []
        elif doubtful is None:
            has_begun = True
            yield sound
        elif len(doubtful := [*doubtful, sound]) >= _CONVINCING_FRAMES:
            yield doubtful[0]._replace(is_damaged=has_begun)
            yield from doubtful[1:]
            doubtful = None


def _by_ogg_page(sounds: Iterable[Sound]) -> Iterator[Sound]:
    """Ogg states when each page ends. FFmpeg counts on from the page before, even past a hole."""
    page: list[Sound] = []
    for _, group in groupby(sounds, lambda sound: sound.position):
        following = list(group)
        yield from _ending_at(following[0].start, page)
        page = following
    yield from page


def _ending_at(end: float | None, page: list[Sound]) -> list[Sound]:
    if not page or end is None or page[0].start is None:
        return page
    start = max(page[0].start, end - sum(sound.seconds for sound in page))  # chains start anew
    return [page[0]._replace(start=start), *(sound._replace(start=None) for sound in page[1:])]
