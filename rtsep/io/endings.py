"""Whether a file ends before it should. FFmpeg decodes what is left of a cut one without a word."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av
import soundfile
from av.container import InputContainer

from rtsep.io.containers import Demuxer, Packet, seconds_of
from rtsep.io.stem_files import native_name
from rtsep.io.timeline import clock_time

# For other formats, FFmpeg's duration is a guess from the file's size or its last timestamp.
_STATE_THEIR_LENGTH = re.compile("aiff|ape|au|avi|caf|flac|flv|matroska.*|mov.*|ogg|w64|wav|wv")
_SLACK_SECONDS = 0.25  # for the encoder's delay, and a last frame of unknown duration
_OGG_HEADERS_BYTES = 600  # of the two pages that a packet may span


class TrackPackets:
    """Iterating gives one track's packets. After that, `shortfall` says if any are missing."""

    def __init__(self, path: Path, container: InputContainer, track: av.AudioStream) -> None:
        self._path, self._container, self._track = path, container, track
        self._demuxer = Demuxer(container)
        self._first_position = self._last_position = self._last_bytes = 0

    def __iter__(self) -> Iterator[Packet]:
        for packet in self._demuxer:
            if packet.stream_index == self._track.index:
                if (position := packet.pos or 0) != self._last_position:
                    self._last_position, self._last_bytes = position, 0
                self._first_position = self._first_position or position
                self._last_bytes += packet.size
                yield packet

    def shortfall(self, seconds: float) -> str:
        """Goes on from the file's name, or is empty. `seconds` is how much was decoded."""
        missing = self._stated_seconds() - max(self._demuxer.end_seconds, seconds)
        if missing > _SLACK_SECONDS:
            return f"ends at {clock_time(seconds)}, with {missing:.2f} s of its length missing"
        if self._demuxer.is_broken or self._ends_inside_an_ogg_page():
            return f"cannot be read past {clock_time(seconds)}, and the rest is missing"
        return ""

    def _stated_seconds(self) -> float:
        """Zero if the file does not say."""
        name, track = self._container.format.name, self._track
        stated = (self._container.duration or 0) / av.time_base
        bytes_a_second = (track.codec_context.bit_rate or 0) / 8
        if name == "mp3":  # only a header can promise more than the bytes that there are
            held = (self._container.size or 0) - self._first_position
            return stated if 0 < held < (stated - _SLACK_SECONDS) * bytes_a_second else 0
        if not _STATE_THEIR_LENGTH.fullmatch(name):
            return 0
        # For AVI, CAF and WAV, FFmpeg shortens the duration to fit a cut file.
        if not _is_placeholder(track.frames):
            stated = max(stated, seconds_of(track.frames, track))
        if name in ("wav", "w64") and bytes_a_second:
            stated = max(stated, _promised_wav_bytes(self._path) / bytes_a_second)
        return 0 if _is_placeholder(stated * bytes_a_second) else stated

    def _ends_inside_an_ogg_page(self) -> bool:
        is_alone = self._container.format.name == "ogg" and len(self._container.streams) == 1
        unread = (self._container.size or 0) - self._last_position - self._last_bytes
        return is_alone and unread > _OGG_HEADERS_BYTES


def _is_placeholder(count: float) -> bool:
    """A program that cannot go back to fill in a length writes about the largest that fits."""
    return count > 2**40 or any(0.99 < count / 2**bits < 1.001 for bits in (30, 31, 32))


def _promised_wav_bytes(path: Path) -> int:
    """If that is more than the file holds, libsndfile logs it."""
    with suppress(soundfile.SoundFileError):
        log = soundfile.info(native_name(path)).extra_info if path.is_file() else ""
        if found := re.search(r"^(?:data|riff) : (\d+) \(should be", log, re.MULTILINE):
            return int(found[1])
    return 0
