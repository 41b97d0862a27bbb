"""What a player plays: a clip in memory or a file, round and round at any sample rate."""

import os
from collections.abc import Generator, Iterator
from pathlib import Path

import numpy as np
import soxr

from rtsep.errors import AudioError
from rtsep.io.decoding import AudioFile
from rtsep.runtime.jit import Floats

PIECE_FRAMES = 4096


class MemoryTrack:
    """Audio in memory, (frames, channels)."""

    def __init__(self, audio: Floats, sample_rate: int) -> None:
        self._audio, self.sample_rate = audio, sample_rate
        self.channels, self.seconds = audio.shape[1], len(audio) / sample_rate

    def blocks(self, start_seconds: float) -> Iterator[Floats]:
        yield self._audio[round(start_seconds * self.sample_rate) :]


class FileTrack:
    """A file, decoded as it plays. Construction refuses one that does not start as audio."""

    def __init__(self, path: Path) -> None:
        if os.path.exists(path) and not os.path.isfile(path):
            raise AudioError(f"Cannot play {path}: it is not a file.")
        with AudioFile(path) as file:
            next(iter(file))
        self.path, self.sample_rate = path, file.sample_rate
        self.channels, self.seconds = file.channels, file.seconds

    def blocks(self, start_seconds: float) -> Iterator[Floats]:
        """From `start_seconds` on."""
        with AudioFile(self.path) as file:
            if (file.sample_rate, file.channels) != (self.sample_rate, self.channels):
                raise AudioError(f"{self.path} changed while it played; open it again.")
            if start_seconds:
                file.seek(start_seconds)
            yield from file


def looped(
    track: MemoryTrack | FileTrack, start_seconds: float, sample_rate: int
) -> Generator[tuple[float, Floats], None, None]:
    """Pieces at `sample_rate`, for ever, each with its place in the track."""
    resampler = soxr.ResampleStream(track.sample_rate, sample_rate, track.channels)
    step = PIECE_FRAMES * track.sample_rate // sample_rate
    convert = np.copy if sample_rate == track.sample_rate else resampler.resample_chunk
    while True:
        seconds = start_seconds
        try:
            for block in track.blocks(start_seconds):
                for piece in np.split(block, range(step, len(block), step)):
                    yield seconds, convert(piece)
                    seconds += len(piece) / track.sample_rate
        except AudioError:
            # A file's length is an estimate, so a seek may find nothing: start over.
            if not start_seconds or seconds > start_seconds:
                raise
        start_seconds = 0.0
