"""The formats that rtsep writes, and how sound is encoded for each."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import av

from rtsep.errors import OutputError
from rtsep.io.decoding import AudioFile


class Format(NamedTuple):
    muxer: str
    codecs: str  # the first is the default; `le` and `be` are PCM in that byte order
    holds: str = ""  # beside one sound track and tags
    options: Mapping[str, str] = {}
    takes: str = ""  # the codecs of other formats' tracks, if the muxer would write any, unreadably

    def is_of(self, path: Path) -> bool:
        own = FORMATS.get(path.suffix.lower())
        return own is not None and own.muxer == self.muxer


_TRACKS = "video audio subtitle data"
_EVERYTHING = f"{_TRACKS} cover"
_MPEG = "mpeg1video mpeg2video mp2 mp3 ac3"
_MP4 = {"movflags": "+faststart", "strict": "unofficial"}  # the second keeps Dolby Vision
_MP4_CODECS = "aac alac ac3 eac3 mp3 opus flac le be"
_MATROSKA_CODECS = "aac opus vorbis flac alac ac3 eac3 mp3 mp2 le"
_BY_SUFFIXES = {
    "wav wave bwf rf64": Format("wav", "le", options={"rf64": "auto"}),
    "w64": Format("w64", "le"),
    "aif aiff aifc": Format("aiff", "be", options={"write_id3v2": "1", "id3v2_version": "3"}),
    "au": Format("au", "be"),
    "caf": Format("caf", "le be alac"),
    "flac": Format("flac", "flac", "cover"),
    "wv": Format("wv", "wavpack"),
    "mp3": Format("mp3", "mp3", "cover", {"id3v2_version": "3"}),  # which Windows reads
    "mp2": Format("mp2", "mp2"),
    "aac": Format("adts", "aac"),
    "ac3": Format("ac3", "ac3"),
    "eac3": Format("eac3", "eac3"),
    "m4a m4b m4r": Format("mp4", "aac alac ac3", "audio cover", _MP4 | {"brand": "M4A "}),
    "ogg oga": Format("ogg", "vorbis opus flac", "cover"),
    "opus": Format("ogg", "opus", "cover"),
    "wma": Format("asf", "wmav2"),
    "mka": Format("matroska", _MATROSKA_CODECS, "audio cover attachment"),
    "weba": Format("webm", "opus vorbis", "audio"),
    "mp4 m4v f4v": Format("mp4", _MP4_CODECS, _EVERYTHING, _MP4),
    "mov": Format("mov", "aac alac ac3 eac3 mp3 le be", _EVERYTHING, _MP4),
    "3gp 3gpp 3g2": Format("3gp", "aac", "video audio subtitle"),
    "mkv": Format("matroska", _MATROSKA_CODECS, f"{_EVERYTHING} attachment"),
    "webm": Format("webm", "opus vorbis", "video audio subtitle"),
    "ogv": Format("ogg", "vorbis opus flac", "video audio"),
    "avi": Format("avi", "mp3 mp2 ac3 le", "video audio"),
    "flv": Format("flv", "aac mp3", "video"),
    "ts": Format("mpegts", "aac ac3 eac3 mp2 mp3", _TRACKS, takes=f"{_MPEG} h264 hevc aac eac3"),
    "mts m2ts": Format("mpegts", "ac3 eac3", _TRACKS, {"mpegts_m2ts_mode": "1"}, f"{_MPEG} h264"),
    "mpg mpeg": Format("mpeg", "mp2 ac3 mp3", "video audio", takes=_MPEG),
    "vob": Format("vob", "ac3 mp2", "video audio subtitle", takes=_MPEG),
    "wmv asf": Format("asf", "wmav2", "video audio"),
}
FORMATS = {f".{x}": each for suffixes, each in _BY_SUFFIXES.items() for x in suffixes.split()}
_UNWRITABLE_SOUND = re.compile(r"\.(3ga|amr|ape|awb|dff|dsf|dts|mp[ac]|spx|tta)")

# For each channel. Vorbis takes a quality in place of a rate, and the other codecs are lossless.
_BIT_RATES = dict.fromkeys(("aac", "ac3", "eac3", "mp3", "wmav2"), 96_000)
_BIT_RATES |= {"mp2": 128_000, "opus": 64_000}
_MOST_BIT_RATE = 256_000
_MOST_CHANNELS = {"mp2": 2, "mp3": 2, "wmav2": 2, "ac3": 6, "eac3": 6}
_ENCODERS = {"mp3": "libmp3lame", "opus": "libopus"}
# For a file that names no layout, where the codec must: FLAC's, with no LFE below six channels.
_USUAL_LAYOUTS = ("mono", "stereo", "3.0", "quad", "5.0", "5.1", "6.1", "7.1")


class Encoding(NamedTuple):
    """How to write one file."""

    format: Format
    codec: str
    sample_rate: int
    layout: str
    sample_format: str
    bit_rate: int = 0

    @property
    def encoder(self) -> str:
        return _ENCODERS.get(self.codec, self.codec)

    @property
    def is_lossy(self) -> bool:
        return self.codec == "vorbis" or self.codec in _BIT_RATES


def format_of(path: Path) -> Format:
    if path.suffix.lower() not in FORMATS:
        raise OutputError(
            f"Cannot write {path}: rtsep has no encoder for {path.suffix or 'that name'}; "
            "choose such as .wav, .flac, .mp3, .m4a, .mp4 or .mkv."
        )
    return FORMATS[path.suffix.lower()]


def own_suffix(path: Path) -> str:
    """For a file like `path`. Where its format cannot be written, one that can is added."""
    if path.suffix.lower() in FORMATS:
        return path.suffix
    return path.suffix + (".flac" if _UNWRITABLE_SOUND.fullmatch(path.suffix.lower()) else ".mkv")


def stem_encoding(suffix: str, source: AudioFile) -> Encoding:
    """32-bit float WAV, or 24-bit FLAC."""
    codec, sample_format = ("flac", "s32") if suffix == ".flac" else ("pcm_f32le", "flt")
    layout = _layout(codec, source)
    return Encoding(FORMATS[suffix], codec, source.sample_rate, layout, sample_format)


def mix_encoding(path: Path, source: AudioFile) -> Encoding:
    """Like the source's, as far as the format of `path` allows."""
    format_, own = format_of(path), source.codec
    codecs, depth = format_.codecs.split(), _depth(source)
    codec = own[-2:] if own.startswith("pcm") else own
    codec = codec if format_.is_of(source.path) and codec in codecs else codecs[0]
    if codec in ("le", "be"):
        codec = f"pcm_{depth}{codec}"
    if codec == "vorbis" and (source.channels > 2 or source.sample_rate > 48000):
        codec = "opus"  # libsndfile would leave the channels in the wrong order
    if source.channels > (most := _MOST_CHANNELS.get(codec, source.channels)):
        raise OutputError(
            f"Cannot write {path}: it holds {most} channels, and {source.path} has "
            f"{source.channels}; choose .wav, .flac, .m4a or .mkv."
        )
    encoder = av.Codec(_ENCODERS.get(codec, codec), "w")
    rates = sorted(encoder.audio_rates or [source.sample_rate])
    rate = next((x for x in rates if x >= source.sample_rate), rates[-1])
    rate = 48000 if codec == "opus" else min(rate, 48000) if codec == "wmav2" else rate
    bit_rate = _BIT_RATES.get(codec, 0) * source.channels // (1 if rate >= 32000 else 2)
    if bit_rate and codec == own:
        own_rate = source.track.codec_context.bit_rate or 0
        bit_rate = max(bit_rate, min(own_rate, _MOST_BIT_RATE * source.channels))
    offered = [x.name for x in encoder.audio_formats or ()]
    wanted = "flt" if bit_rate else "s16" if depth == "s16" else "s32"
    sample_format = next((x for x in offered if x.startswith(wanted)), offered[0])
    return Encoding(format_, codec, rate, _layout(codec, source), sample_format, bit_rate)


def _depth(source: AudioFile) -> str:
    """The PCM that holds all that the source does."""
    if found := re.match("pcm_(f32|f64|s32)", source.codec):
        return found[1]
    sample_format = source.track.codec_context.format
    return "s16" if sample_format and sample_format.bits <= 16 else "s24"


def _layout(codec: str, source: AudioFile) -> str:
    name: str = source.layout.name
    if name.endswith(" channels") and (source.channels <= 2 or not codec.startswith("pcm")):
        return _USUAL_LAYOUTS[source.channels - 1]
    # These have one pair of surround channels, and FFmpeg calls it the back.
    return name.removesuffix("(side)") if codec in ("aac", "alac", "opus") else name
