"""`rtsep separate` gives back the file that it got, with a new mix."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile
from media import RATE, SOUND, VIDEO, ffmpeg, ffprobe, late_ms, separate, tree

import rtsep
from rtsep.io.decoding import read_audio

TAGS = """;FFMETADATA1
title=Tï\\=tle <b>
artist=Me
REPLAYGAIN_TRACK_GAIN=-3 dB
[CHAPTER]
TIMEBASE=1/1000
START=0
END=700
title=One
[CHAPTER]
TIMEBASE=1/1000
START=700
END=2000
title=Twö
"""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tags.txt").write_text(TAGS, "utf-8")


def read(path):
    return read_audio(Path(path))[0]


def packets(path, streams):
    probed = ffprobe(path, "-select_streams", streams, "-show_packets", "-show_data_hash", "md5")
    return [packet["data_hash"] for packet in probed["packets"]]


def sound_after_picture_ms(path):
    """As the ffmpeg program plays it."""
    keep_time = "-af aresample=async=1:min_hard_comp=0.002:first_pts=0"
    command = f"ffmpeg -v error -copyts -i {path} {keep_time} -f f32le -ar {RATE} -ac 1 -".split()
    audio = np.frombuffer(subprocess.check_output(command), np.float32)[:, None]
    start = float(ffprobe(path, "-select_streams", "v")["streams"][0]["start_time"])
    return late_ms(audio, start + 1) - 1000 * start


def tags_in(probed):
    both = probed["streams"][0].get("tags", {}) | probed["format"].get("tags", {})
    return {key.lower(): value for key, value in both.items()}


def test_the_mix_and_the_stems_follow_the_faders(trio, trio_path, mixture):
    soundfile.write("a.wav", sound := 0.3 * mixture[:RATE], RATE, "FLOAT")
    stems = rtsep.separate(sound, RATE, trio, live=True)
    separate("a.wav --mute drums --gain flute=-20 -o b.wav -p", trio_path)
    assert np.allclose(read("b.wav")[:, 0], stems["guitar"] + 0.1 * stems["flute"], atol=1e-6)
    separate("a.wav --solo drums --solo flute --gain flute=-20 -o out -p", trio_path)
    assert tree("out") == ["a/drums.wav", "a/flute.wav"]
    assert np.allclose(read("out/a/flute.wav")[:, 0], 0.1 * stems["flute"], atol=1e-6)


def test_a_presets_own_faders_shape_its_mix_and_not_its_stems():
    ffmpeg(f"{SOUND} -c:a pcm_f32le", "a.wav")
    separate("a.wav -p speech -o out")
    separate("a.wav -p speech -o clean.wav")
    assert tree("out") == ["a/noise.wav", "a/speech.wav"]
    assert np.array_equal(read("clean.wav"), read("out/a/speech.wav"))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.wav", ""),
        ("a.WAV", "-c:a pcm_s24le"),
        ("a.aiff", ""),
        ("a.flac", "-sample_fmt s16"),
        ("a.m4a", "-c:a alac"),
        ("a.m4a", ""),
        ("a.mp3", ""),
        ("a.mp3", "-ar 22050"),
        ("a.ogg", "-ar 44100"),
        ("a.ogg", "-c:a libopus"),
    ],
)
def test_a_mix_has_its_inputs_format_length_and_timing(name, options):
    ffmpeg(f"{SOUND} {options}", name)
    assert "sounds like the input" in separate(f"{name} --mix -o out")
    before, after = (ffprobe(path)["streams"][0] for path in (name, f"out/{name}"))
    for key in "codec_name", "sample_rate", "channels", "bits_per_raw_sample":
        assert before.get(key) == after.get(key)
    assert np.std(read(f"out/{name}") - read(name)) < 0.012  # LAME takes 5% off


@pytest.mark.parametrize(
    ("name", "output", "options"),
    [
        ("a.mp4", "b.mp4", ""),
        ("a.mkv", "b.mp4", "-c:a aac"),
        ("a.ts", "b.mkv", "-c:v libx264"),
        ("a.mts", "b.mts", "-c:a ac3"),
        ("a.mov", "b.mov", "-c:a pcm_s24le"),
        ("a.webm", "b.webm", "-deadline realtime"),
        ("a.ogv", "b.ogv", ""),
        ("a.avi", "b.avi", ""),
    ],
)
def test_the_picture_is_untouched_and_in_step(name, output, options):
    late = "" if name.endswith(("avi", "ogv")) else "-itsoffset 0.3"
    ffmpeg(f"{VIDEO} {late} {SOUND} {options}", name)
    separate(f"{name} --gain drums=-1 -o {output}")
    assert sound_after_picture_ms(output) == pytest.approx(sound_after_picture_ms(name), abs=2)
    frames = [
        ffmpeg(f"-i {x} -an -fps_mode passthrough -f md5", "md5").read_text()
        for x in (name, output)
    ]
    assert frames[0] == frames[1]


def test_the_picture_of_joined_recordings_follows_the_sound():
    path = ffmpeg(f"{VIDEO} {SOUND} -c:v libx264", "a.ts")
    path.write_bytes(2 * path.read_bytes())
    separate("a.ts --gain drums=-1 -o b.mp4")
    probed = ffprobe("b.mp4", "-select_streams", "v", "-show_packets")
    times = sorted(float(packet["pts_time"]) for packet in probed["packets"])
    assert 1000 * times[50] == pytest.approx(late_ms(read("b.mp4"), 3), abs=2)


@pytest.mark.parametrize(("name", "subtitles"), [("a.mp4", "mov_text"), ("a.mkv", "srt")])
def test_other_tracks_are_kept_in_their_order(name, subtitles):
    Path("a.srt").write_text("1\n00:00:00,500 --> 00:00:01,000\nHello\n")
    maps = "-map 0 -map 1 -map 1 -map 2 -metadata:s:a:1 language=fra -timecode 01:00:00:00"
    ffmpeg(f"{VIDEO} {SOUND} -i a.srt {maps} -c:s {subtitles} -c:a aac -aspect 2", name)
    assert "could not" not in separate(f"{name} --track 2 --solo drums --mix -o out")
    before, after = (ffprobe(path)["streams"] for path in (name, f"out/{name}"))
    for key in "codec_tag_string", "codec_name", "disposition", "display_aspect_ratio":
        assert [x.get(key) for x in before] == [x.get(key) for x in after]
    assert after[2]["tags"]["language"] == "fra"
    assert packets(name, "a:0") == packets(f"out/{name}", "a:0")
    assert packets(name, "a:1") != packets(f"out/{name}", "a:1")


def test_a_phones_rotation_is_kept():
    ffmpeg(f"{VIDEO} {SOUND}", "a.mp4")
    ffmpeg("-i a.mp4 -c copy -metadata:s:v rotate=90", "b.mp4")
    separate("b.mp4 --solo drums -o c.mp4")
    before, after = (ffprobe(x)["streams"][0].get("side_data_list") for x in ("b.mp4", "c.mp4"))
    assert before == after


@pytest.mark.parametrize("suffix", ["mp3", "m4a", "flac", "opus", "mka", "wav"])
def test_tags_cover_and_chapters_are_kept_or_named(suffix):
    ffmpeg(f"{VIDEO} -frames 1", "cover.jpg")
    ffmpeg(f"{SOUND} -i cover.jpg -i tags.txt -map 0 -map 1 -map_metadata 2 -c:v copy", "a.mp3")
    said = separate(f"a.mp3 --solo drums -o b.{suffix}")
    probed = ffprobe(f"b.{suffix}")
    tags = tags_in(probed)
    assert (tags["title"], tags["artist"]) == ("Tï=tle <b>", "Me")
    assert "replaygain_track_gain" not in tags
    chapters = [(float(x["start_time"]), x["tags"]["title"]) for x in probed["chapters"]]
    assert chapters == [(0, "One"), (0.7, "Twö")]
    if suffix == "wav":
        assert "without the input's cover art" in said
    else:
        assert packets(f"b.{suffix}", "v") == packets("a.mp3", "v")
        assert "without" not in said


@pytest.mark.parametrize("output", ["out/a/drums.wav", "out/a/drums.flac", "out/a.wav"])
def test_layout_tags_and_broadcast_time_are_kept(output):
    fields = "-metadata time_reference=576000000 -metadata originator=Desk -metadata title=Take"
    ffmpeg(f"{SOUND} -af aformat=cl=3.0 -write_bext 1 {fields}", "a.wav")
    options = "--mix" if output == "out/a.wav" else f"--format {output.split('.')[1]}"
    separate(f"a.wav --solo drums -o out {options}")
    probed = ffprobe(output)
    assert probed["streams"][0]["channel_layout"] == "3.0"
    tags = tags_in(probed)
    assert [tags[x] for x in ("time_reference", "encoded_by", "title")] == [
        "576000000",
        "Desk",
        "Take",
    ]


@pytest.mark.parametrize("suffix", ["flac", "mp3", "m4a", "opus"])
def test_nothing_clips(suffix):
    loud = np.sign(np.random.default_rng(0).standard_normal((RATE, 2)))
    soundfile.write("a.wav", 0.9 * loud, RATE)
    said = separate(f"a.wav --gain drums=6 --gain rest=6 -o b.{suffix}")
    assert 0.8 < np.abs(read(f"b.{suffix}")).max() <= 1
    down_db = float(re.search(r"is (\S+) dB down", said)[1])
    if suffix == "flac":
        assert np.allclose(read("b.flac"), 0.9 * loud * 10 ** ((6 - down_db) / 20), atol=2e-3)


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("new/b.webm", "cannot hold the h264 picture"),
        ("new/b.mpg", "cannot hold the h264 picture"),
        ("new/b.mp3", "holds 2 channels"),
        ("new/b.amr", "no encoder for .amr"),
        ("a.mp4 --force", "is an input"),
        (". --mix --force", "is an input"),
    ],
)
def test_what_cannot_be_written_is_refused_and_leaves_nothing(output, message):
    ffmpeg(f"{VIDEO} {SOUND} -ac {6 if 'mp3' in output else 2} -t 0.2", "a.mp4")
    assert message in separate(f"a.mp4 --solo drums -o {output}", status=1)
    assert {path.name for path in Path().iterdir()} == {"a.mp4", "tags.txt"}


def test_mistakes_in_the_options_are_refused_before_any_work():
    assert "give --mix" in separate("a.wav b.wav -o c.wav", status=2)
    assert "is for stems" in separate("a.wav --mix --format flac -o c", status=2)
    with pytest.raises(rtsep.ParameterError, match="no source 'bass'"):
        separate("a.wav --solo bass -o c.wav")
    with pytest.raises(rtsep.ParameterError, match="Every source is off"):
        separate("a.wav --mute drums --mute rest -o c")
