"""Writing new sound into a file that is otherwise like the one that it came from."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryFile

import av
import numpy as np
import soundfile
from av.container import InputContainer
from av.stream import Disposition

from rtsep.errors import OutputError
from rtsep.io import tags
from rtsep.io.containers import ANY_TAGS, Demuxer, Packet, seconds_of, stream_of
from rtsep.io.copying import add_copy, copied_packets, describe_like
from rtsep.io.decoding import AudioFile
from rtsep.io.formats import Encoding
from rtsep.io.packets import ENCODER_DELAYS, set_trim
from rtsep.io.stem_files import sound_errors
from rtsep.runtime.jit import Floats

_VORBIS_QUALITY = 0.6  # about 192 kb/s in stereo


class Writer:
    """A file with the source's tags, covers and chapters, and the streams in `copied`.

    Those follow the source's timeline, so it must have been read to its end. With `encoded`, the
    sound is that stream's packets, given to `mux`; otherwise blocks, given to `write`.
    """

    def __init__(
        self,
        path: Path,
        encoding: Encoding,
        source: AudioFile,
        copied: Mapping[int, bool],
        encoded: av.AudioStream | None = None,
    ) -> None:
        self._path, self._encoding, self._source = path, encoding, source
        self._chapters, self._frames, self._copied_seconds = tags.chapters_of(source), 0, 0.0
        muxer = encoding.format.muxer
        # AVI cannot start before zero, so the encoder's delay takes the place of the first sound.
        self._skipped = ENCODER_DELAYS.get(encoding.codec, 0) if muxer == "avi" else 0
        self._output = av.open(f"file:{path}", "w", muxer, **ANY_TAGS)
        copies = {}
        for stream in source.container.streams:  # in their order
            if stream is source.track:
                self._sound = add_copy(self._output, encoded) if encoded else self._add_encoder()
            elif stream.index in copied:
                copies[stream.index] = add_copy(self._output, stream, copied[stream.index])
        self._describe()
        self._others = copied_packets(source, copies)

    def _add_encoder(self) -> av.AudioStream:
        encoding = self._encoding
        stream: av.AudioStream = self._output.add_stream(
            encoding.encoder,
            encoding.sample_rate,
            layout=encoding.layout,
            format=encoding.sample_format,
            bit_rate=encoding.bit_rate,
            time_base=Fraction(1, encoding.sample_rate),
        )
        return stream

    def _describe(self) -> None:
        output, source, format_ = self._output, self._source, self._encoding.format
        labels, options = tags.tags_of(source), dict(format_.options)
        covers = tags.covers_of(source) if "cover" in format_.holds else []
        describe_like(self._sound, source.track)
        if source.container.format.name == "ogg" or "audio" not in format_.holds:
            self._sound.metadata.clear()  # they are the file's tags, or would be taken for them
        if format_.muxer in ("ogg", "flac"):
            labels |= tags.chapter_comments(self._chapters)
        else:
            output.set_chapters(tags.for_ffmpeg(self._chapters))
        if format_.muxer == "wav" and "time_reference" in labels:
            labels, options["write_bext"] = labels | tags.bwf_fields(labels), "1"
        if "movflags" in options and not covers and any(x.startswith("com.") for x in labels):
            options["movflags"] += "+use_metadata_tags"  # phones' own, such as the place
        if format_.muxer == "ogg" and covers:
            labels, covers = labels | tags.cover_comment(covers[0]), []
        output.metadata.update(labels)
        output.container_options.update(options)
        output.mux([packet for cover in covers for packet in self._add_cover(cover)])

    def _add_cover(self, cover: tags.Cover) -> list[Packet]:
        if self._encoding.format.muxer == "matroska":
            name = cover.stream.metadata.get("filename", f"cover.{cover.kind}")
            self._output.add_attachment(name, f"image/{cover.kind}", cover.data)
        elif cover.kind in ("jpeg", "png", "bmp"):  # which all formats take
            packet: Packet = av.Packet(cover.data)
            packet.stream = stream = add_copy(self._output, cover.stream)
            stream.disposition = Disposition.attached_pic
            packet.pts, packet.dts, packet.is_keyframe = 0, 0, True
            return [packet]
        return []

    def write(self, block: Floats) -> None:
        """Append (frames, channels)."""
        kept = block[max(self._skipped - self._frames, 0) :]
        self._frames += len(block)
        if len(kept):
            samples = np.ascontiguousarray(kept, np.float32).reshape(1, -1)
            frame = av.AudioFrame.from_ndarray(samples, "flt", self._encoding.layout)
            frame.rate, frame.pts = self._source.sample_rate, self._frames - len(kept)
            frame.time_base = Fraction(1, frame.rate)
            self.mux(self._sound.encode(frame), self._frames / frame.rate)

    def mux(self, packets: Iterable[Packet], seconds: float) -> None:
        """The sound up to that time, and so much of the other streams."""
        for packet in packets:
            # FFmpeg 9 would state too short a delay at 24 kHz and below.
            if self._encoding.codec == "mp3" and packet.pts == -ENCODER_DELAYS["mp3"]:
                set_trim(packet, ENCODER_DELAYS["mp3"], 0)
            packet.stream = self._sound
            self._output.mux(packet)
        while self._copied_seconds <= seconds and (other := next(self._others, None)):
            self._copied_seconds, packet = other
            self._output.mux(packet)

    def finish(self, until_seconds: float = math.inf) -> None:
        """The other streams may outlast the sound."""
        self.mux(self._sound.encode(None) if self._frames else [], until_seconds)
        self._output.close()
        if self._chapters and self._encoding.format.muxer == "wav":
            tags.append_wav_markers(self._path, self._chapters, self._encoding.sample_rate)

    def close(self) -> None:
        """Without `finish`, the file is not whole."""
        self._others.close()
        with suppress(av.FFmpegError):  # which would hide the first cause
            self._output.close()


def write_file(
    path: Path,
    encoding: Encoding,
    source: AudioFile,
    copied: Mapping[int, bool],
    blocks: Iterable[Floats],
    until_seconds: float = math.inf,
) -> None:
    if encoding.codec != "vorbis":
        with closing(Writer(path, encoding, source, copied)) as writer:
            for block in blocks:
                writer.write(block)
            writer.finish(until_seconds)
        return
    with (
        _as_vorbis(blocks, source, path.parent) as ogg,
        closing(Writer(path, encoding, source, copied, ogg.streams.audio[0])) as writer,
    ):
        for packet in Demuxer(ogg):
            # The last one is padded, and its duration is what says so.
            remaining = (stream_of(packet).duration or 0) - (packet.pts or 0)
            packet.duration = min(packet.duration or 0, remaining)
            writer.mux([packet], seconds_of(packet.pts, stream_of(packet)))
        writer.finish(until_seconds)


@contextmanager
def _as_vorbis(
    blocks: Iterable[Floats], source: AudioFile, folder: Path
) -> Iterator[InputContainer]:
    """PyAV comes without libvorbis, and libsndfile with it."""
    shape, level = (source.sample_rate, source.channels), 1 - _VORBIS_QUALITY
    with TemporaryFile(dir=folder, buffering=0) as file:
        with (
            sound_errors(folder),
            soundfile.SoundFile(
                file, "w", *shape, "VORBIS", format="OGG", compression_level=level
            ) as ogg,
        ):
            for block in blocks:
                ogg.write(block)
        file.seek(0)
        with av.open(file, "r", "ogg") as container:
            yield container


@contextmanager
def encoding_errors(path: Path, encoding: Encoding) -> Iterator[None]:
    try:
        yield
    except (OSError, MemoryError):
        raise
    except av.FFmpegError as error:
        raise OutputError(
            f"Cannot write {path}: FFmpeg cannot put these tracks, with the sound as "
            f"{encoding.codec} ({encoding.layout}, {encoding.sample_rate} Hz), into it "
            f"({error.strerror}); choose another format, such as .wav, .mov or .mkv."
        ) from None
