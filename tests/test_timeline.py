"""Sound stays where the file's timestamps put it, and what is missing is named with its time."""

import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from media import PICTURE, RATE, SOUND, SWEEP, VIDEO, ffmpeg, late_ms

import rtsep
from rtsep.io.blocks import BLOCK_FRAMES, even_blocks
from rtsep.io.decoding import AudioFile
from rtsep.io.packets import Sound
from rtsep.io.timeline import Timeline

LONG = SWEEP.format(6)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(path, track=None):
    with AudioFile(Path(path), track) as file:
        return np.concatenate(list(file)), " ".join(file.notes)


@pytest.mark.parametrize("name", ["a.mp4", "a.webm", "a.ts"])
def test_a_gap_becomes_silence(name):
    audio, notes = read(ffmpeg(f"{LONG} -af aselect='not(between(t,2,5))'", name))
    assert len(audio) / RATE == pytest.approx(6, abs=0.03)
    assert not audio[round(2.1 * RATE) : round(4.9 * RATE)].any()
    assert abs(late_ms(audio, 5.5)) <= 1
    assert re.search(r"no sound from 0:0(1\.9|2\.0)\d to 0:0(4\.9|5\.0)", notes)


def test_sound_that_starts_after_the_picture_keeps_its_offset_also_in_a_seek():
    audio, notes = read(path := ffmpeg(f"{PICTURE.format(4)} -itsoffset 1.5 {SOUND}", "a.mp4"))
    assert (late_ms(audio, 2), notes) == (pytest.approx(1500, abs=1), "")
    for seconds in 1, 2:
        with AudioFile(path) as file:
            file.seek(seconds)
            assert abs(len(np.concatenate(list(file))) + seconds * RATE - len(audio)) <= 1


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.flac", ""),
        ("a.m4a", ""),
        ("a.ogg", ""),
        ("a.opus", ""),
        ("a.webm", "-cluster_time_limit 500"),
        ("a.ts", ""),
    ],
)
def test_a_hole_is_named_and_every_moment_around_it_stays_in_place(name, options):
    data = (path := ffmpeg(f"{LONG} {options}", name)).read_bytes()
    start, size = len(data) // 2, len(data) // 16
    path.write_bytes(data[:start] + bytes(size) + data[start + size :])
    audio, notes = read(path)
    assert len(audio) / RATE == pytest.approx(6, abs=0.03)
    assert re.search(r"from 0:0[123]\.\d\d to 0:0[34]\.\d\d", notes)
    tenths = audio[: 59 * RATE // 10, 0].reshape(59, -1, 48).any(axis=2).all(axis=1)
    whole = [i / 10 for i in range(2, 58, 4) if tenths[i - 1 : i + 2].all()]
    assert len(whole) >= 7
    assert max(abs(late_ms(audio, seconds)) for seconds in whole) <= 1


def test_a_hole_in_a_format_without_timestamps_is_said_to_shift_the_rest():
    data = (path := ffmpeg(LONG, "a.mp3")).read_bytes()
    path.write_bytes(data[:32000] + bytes(4000) + data[36000:])
    assert re.search(r"damaged from 0:0[12].*may be early", read(path)[1])


@pytest.mark.parametrize("name", ["a.ts", "a.opus"])
def test_joined_recordings_follow_one_another(name):
    path = ffmpeg(SOUND, name)
    path.write_bytes(2 * path.read_bytes())
    assert late_ms(read(path)[0], 3) == pytest.approx(2000, abs=50)


def test_clips_joined_by_ffmpeg_do_not_creep_away_from_the_picture():
    ffmpeg(f"{SOUND} {VIDEO}", "a.mp4")
    Path("list.txt").write_text("file a.mp4\n" * 6)
    audio, _ = read(ffmpeg("-f concat -i list.txt -c copy", "b.mp4"))
    assert late_ms(audio, 11) == pytest.approx(10000, abs=8)


def test_an_mp3_trimmed_without_encoding_opens():
    ffmpeg(f"{LONG} -q:a 2", "a.mp3")
    audio, notes = read(ffmpeg("-ss 2 -i a.mp3 -t 3 -c copy", "b.mp3"))
    assert (len(audio) / RATE, notes) == (pytest.approx(3, abs=0.05), "")


def test_amr_keeps_its_pauses():
    speech, descriptor, nothing = b"\x3c" + bytes(range(31)), b"\x44" + bytes(5), b"\x7c"
    pause = descriptor + 24 * nothing
    Path("a.amr").write_bytes(b"#!AMR\n" + 2 * (25 * speech + pause))
    audio, notes = read("a.amr")
    assert (len(audio), notes) == (2 * 8000, "")
    assert audio[8000:12000].any()


def test_an_aiff_with_a_placeholder_for_its_length_is_whole():
    """As sox writes one into a pipe."""
    data = bytearray((path := ffmpeg(SOUND, "a.aiff")).read_bytes())
    for at, length in (4, 0x7F000050), (data.index(b"COMM") + 10, 0x7F000000 // 4):
        data[at : at + 4] = length.to_bytes(4)
    at = data.index(b"SSND") + 4
    data[at : at + 4] = (0x7F000008).to_bytes(4)
    path.write_bytes(data)
    audio, notes = read(path)
    assert (len(audio), notes) == (2 * RATE, "")


def test_the_track_is_ffmpegs_choice_or_the_users():
    tracks = f"{SOUND} -f lavfi -i anullsrc=cl=mono:d=2 -map 1 -map 0 -metadata:s:1 title=Mic"
    audio, notes = read(ffmpeg(f"{tracks} -disposition:0 0", "a.mkv"))
    assert audio.any()
    assert "took 2 (Mic), not 1" in notes
    assert not read(ffmpeg(f"{tracks} -disposition:0 default", "b.mkv"))[0].any()
    audio, notes = read("a.mkv", 1)
    assert (audio.any(), notes) == (False, "")
    with pytest.raises(rtsep.AudioError, match=r"no sound track 3, only 1, 2 \(Mic\)"):
        read("a.mkv", 3)


@given(st.sets(st.integers(20, 380), max_size=60), st.sampled_from([0, 0.0005]), st.integers(0, 9))
def test_lost_packets_are_made_up_for(lost, rounding, seed):
    errors = np.random.default_rng(seed).uniform(-rounding, rounding, 400)
    kept = [i for i in range(400) if i not in lost]
    timeline = Timeline(origin=7)
    sounds = [Sound(7 + 0.02 * i + errors[i], 0.02, "frame", False, 0) for i in kept]
    ends = [timeline.seconds for each in timeline.place(sounds) if each == "frame"]
    assert ends == pytest.approx([0.02 * (i + 1) for i in kept], abs=0.002)


@pytest.mark.parametrize("seed", range(3))
def test_jitter_and_one_wild_timestamp_break_nothing(seed):
    starts = 0.06 * np.arange(5000) + np.random.default_rng(seed).uniform(-0.02, 0.02, 5000)
    starts[:16], starts[999] = 0.06 * np.arange(16), 1e4
    placed = Timeline(origin=0).place(Sound(x, 0.06, "frame", False, 0) for x in starts)
    assert set(placed) == {"frame"}


@given(st.lists(st.integers(0, 3 * BLOCK_FRAMES), min_size=1, max_size=6))
def test_blocks_are_evened_out(lengths):
    audio = np.arange(sum(lengths) + 1, dtype=np.float32)[:, None]
    blocks = list(even_blocks(np.split(audio, np.cumsum(lengths))))
    assert {len(block) for block in blocks[:-1]} <= {BLOCK_FRAMES}
    assert np.array_equal(np.concatenate(blocks), audio)
