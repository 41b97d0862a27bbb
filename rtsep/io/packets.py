"""From a sound track's packets to its frames, without what the encoder and the taggers added."""

import struct
from collections.abc import Iterable, Iterator
from typing import TypeAlias

import av
from av.packet import PacketSideData, packet_sidedata_type_from_literal

Packet: TypeAlias = "av.Packet[av.AudioStream]"
# In samples, for a file that does not state it: LAME's for MP3, and the least possible otherwise.
_ENCODER_DELAYS = {"mp3": 1105, "mp2": 481, "aac": 1024, "ac3": 256, "eac3": 256}
# Junk and pictures hold bytes that pass for a frame, but never for this many in a row.
_CONVINCING_FRAMES = 8


def _trim(packet: Packet, start: int, end: int) -> None:
    """Have the decoder drop so many samples, unless the file has its own figures."""
    if (start or end) and packet.size and not packet.has_sidedata("skip_samples"):
        kind = packet_sidedata_type_from_literal("skip_samples")
        note = PacketSideData(kind, 10)  # type: ignore[call-arg]
        note.update(struct.pack("<IIxx", start, end))
        packet.set_sidedata(note)


def trim_delay(first_packet: Packet) -> None:
    codec = first_packet.stream.codec_context.codec.canonical_name
    _trim(first_packet, _ENCODER_DELAYS.get(codec, 0), 0)


def _trim_padding(packet: Packet, stream: av.AudioStream) -> None:
    """MP4 gives its last packet the duration of the sound in it, which FFmpeg does not apply."""
    if stream.duration and packet.duration and packet.pts:
        end = (stream.start_time or 0) + stream.duration
        if packet.pts + packet.duration >= end:
            samples = round(packet.duration * packet.time_base * stream.rate)
            _trim(packet, 0, max(stream.codec_context.frame_size - samples, 0))


def decode(packets: Iterable[Packet], stream: av.AudioStream) -> Iterator[av.AudioFrame]:
    """Only MPEG audio is made to have junk between its frames. Elsewhere it is damage."""
    codec = stream.codec_context.codec.canonical_name
    padded = codec == "aac" and "mp4" in stream.container.format.name
    doubtful: list[av.AudioFrame] | None = None
    for packet in packets:
        if padded:
            _trim_padding(packet, stream)
        try:
            frames = stream.decode(packet)
        except av.FFmpegError:
            if codec not in ("mp2", "mp3"):
                raise
            doubtful, frames = [], []
        if doubtful is None:
            yield from frames
        elif len(doubtful := doubtful + frames) >= _CONVINCING_FRAMES:
            yield from doubtful
            doubtful = None
