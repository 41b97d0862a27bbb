"""Files as people have them: each gives its clean twin's samples, or says what is missing."""

import os
import re
import subprocess
import tracemalloc

import numpy as np
import pytest
import soundfile
from conftest import RATE

import rtsep
from rtsep.dsp.scores import si_sdr_db
from rtsep.hosts.tracks import FileTrack
from rtsep.io.decoding import AudioFile, read_audio
from rtsep.learning import examples as gathering

VIDEO = "-f lavfi -i testsrc=s=32x32:d=3:r=5"
JUNK = np.random.default_rng(0).bytes(30000)  # as a picture is, to a decoder


@pytest.fixture(scope="module")
def clean(truth):
    return np.stack([truth["flute"], truth["guitar"]], axis=1)[:100001]


@pytest.fixture
def encoded(clean, tmp_path):
    def encode(name, options=""):
        arguments = f"ffmpeg -v error -y -f f32le -ar {RATE} -ac 2 -i - {options}".split()
        subprocess.run([*arguments, tmp_path / name], input=clean.tobytes(), check=True, timeout=60)
        return tmp_path / name

    return encode


def changed(path, change):
    path.write_bytes(change(path.read_bytes()))
    return path


def notes_on(path):
    with AudioFile(path) as file:
        frames = sum(map(len, file))
    return frames, " ".join(file.notes)


def assert_twin(path, clean, padding=0):
    """A shift of one sample would bring the flute down to 20 dB."""
    audio, rate = read_audio(path)
    assert (rate, notes_on(path)[1]) == (RATE, "")
    rounding = RATE // 1000 if path.suffix in (".m4a", ".mp4") else 0  # of its edit list
    assert -rounding <= len(audio) - len(clean) <= padding
    assert si_sdr_db(audio[: len(clean), 0], clean[: len(audio), 0]) > 23


@pytest.mark.parametrize(
    ("name", "options", "padding"),
    [
        ("a.wav", "-write_bext 1 -c:a pcm_s24le", 0),
        ("rf64.wav", "-rf64 always", 0),
        ("a.w64", "", 4),
        ("a.aiff", "", 0),
        ("a.caf", "", 0),
        ("a.au", "", 0),
        ("a.flac", "", 0),
        ("a.ogg", "-q:a 8", 0),
        ("a.opus", "-b:a 256k", 0),
        ("a.webm", "-b:a 256k", 0),
        ("a.MP3", "-q:a 0", 0),
        ("a.m4a", "-b:a 256k", 0),
        ("fragments.m4a", "-b:a 256k -movflags frag_keyframe+empty_moov", 0),
        ("a.aac", "-b:a 256k", 1024),
        ("video.mp4", f"{VIDEO} -b:a 256k -movflags +faststart", 0),
        ("video.mkv", f"{VIDEO} -c:a aac -b:a 256k", 1024),
        ("video.avi", f"{VIDEO} -c:a pcm_s16le", 0),
    ],
)
def test_a_file_lines_up_with_its_clean_twin_and_once_cut_gives_what_is_left(
    encoded, clean, name, options, padding
):
    assert_twin(path := encoded(name, options), clean, padding)
    changed(path, lambda data: data[: len(data) * 3 // 4])
    if name == "a.m4a":  # whose index was at the end
        with pytest.raises(rtsep.AudioError, match="damaged"):
            read_audio(path)
    else:
        frames, notes = notes_on(path)
        assert 0.4 < frames / len(clean) < 0.9
        assert re.search(rf"{name} (ends at|cannot be read past|is damaged from) 0:0[01]", notes)


@pytest.mark.parametrize(
    "change",
    [
        lambda data: JUNK[:3000] + data,
        lambda data: data + JUNK,
        lambda data: data + bytes(3000),
        lambda data: data + b"TAG" + bytes(125),
    ],
    ids=["junk before", "junk after", "zeros after", "old tag"],
)
def test_junk_around_an_mp3_is_not_heard(encoded, clean, change):
    assert_twin(changed(encoded("a.mp3", "-b:a 256k"), change), clean, 1152)


def test_an_mp3_with_a_cover_or_with_no_header_lines_up(encoded, clean):
    assert_twin(encoded("cover.mp3", f"{VIDEO}:d=0.2 -map 0 -map 1 -b:a 256k"), clean)
    assert_twin(encoded("bare.mp3", "-b:a 256k -write_xing 0"), clean, 1152)


@pytest.mark.parametrize("suffix", ["aac", "mp3"])
def test_a_change_of_rate_and_channels_on_the_way_keeps_time_and_pitch(encoded, clean, suffix):
    second = encoded(f"b.{suffix}", "-ar 32000 -ac 1 -b:a 128k").read_bytes()
    audio, rate = read_audio(changed(encoded(f"a.{suffix}"), lambda first: first + second))
    assert (rate, audio.shape[1]) == (RATE, 2)
    assert len(audio) == pytest.approx(2 * len(clean), abs=0.1 * RATE)
    found, wanted = (np.abs(np.fft.rfft(x[-len(clean) :].sum(axis=1))) for x in (audio, clean))
    assert np.corrcoef(found, wanted)[0, 1] > 0.9


@pytest.mark.parametrize("length", [0, 0x7FFFF000, 0xFFFFFFFF])
def test_a_wav_whose_length_was_never_filled_in_is_whole(encoded, clean, length):
    def unset(data):
        at = data.index(b"data") + 4
        return data[:at] + length.to_bytes(4, "little") + data[at + 4 :]

    assert_twin(changed(encoded("a.wav"), unset), clean)


def test_an_unknown_codec_is_named(encoded):
    with pytest.raises(rtsep.AudioError, match=r"a\.wav: its codec is unknown"):
        read_audio(changed(encoded("a.wav"), lambda data: data[:20] + b"\x99\x99" + data[22:]))


def test_names_and_tags_need_not_be_utf_8(encoded, clean):
    latin = os.fsdecode(b"caf\xe9")
    assert_twin(path := encoded(f"{latin} = 100%d.wav", f"-metadata title={latin}"), clean)
    assert FileTrack(path).seconds == pytest.approx(len(clean) / RATE)


def test_a_long_example_is_sampled_all_along_in_flat_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(gathering, "_MAX_SAMPLES", 60 * RATE)
    t = np.arange(RATE) / RATE
    with soundfile.SoundFile(tmp_path / "long.wav", "w", RATE, 2) as file:
        for hz in np.repeat([300, 0, 500], 200):  # a second each
            file.write(np.outer(np.sin(2 * np.pi * hz * t), [0.3, -0.3]))
    tracemalloc.start()
    sound = gathering.gather({"tones": tmp_path / "long.wav"}, None)[0]["tones"]
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 70e6  # decoded, it takes 230 MB
    assert 55 * RATE < len(sound) <= 60 * RATE
    assert sound.std() == pytest.approx(0.3 / np.sqrt(2), rel=0.02)
    first, last = (np.abs(np.fft.rfft(x)).argmax() for x in (sound[:RATE], sound[-RATE:]))
    assert (first, last) == (300, 500)
