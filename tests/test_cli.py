import json
import subprocess
import sys

import av
import numpy as np
import pytest
import soundfile
from conftest import RATE
from media import separate

import rtsep
from rtsep.dsp.scores import si_sdr_db
from rtsep.io.decoding import read_audio


def read(path):
    return soundfile.read(path, dtype="float32")[0]


@pytest.fixture
def song(mixture, tmp_path):
    soundfile.write(path := tmp_path / "my song.wav", np.outer(mixture, [1, 0.5]), RATE, "FLOAT")
    return path


def test_importing_loads_no_device_or_window_and_help_loads_no_numba():
    code = (
        "import sys, rtsep, rtsep.cli.main; assert 'numba' not in sys.modules;"
        "rtsep.Separator, rtsep.learn, rtsep.separate;"
        "assert not {'sounddevice', 'PyQt5', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_demo_prints_the_scores_of_the_stems_it_wrote(cli, tmp_path):
    from rtsep.evaluation.piece import synthesise

    report = json.loads(cli("demo", "--json"))
    for name, truth in synthesise(8, RATE, seed=2).items():
        scores = report["si_sdr_db"][name]
        assert scores["separated"] == pytest.approx(
            si_sdr_db(read(tmp_path / f"rtsep-demo/{name}.wav"), truth)
        )
        assert scores["gain"] > 8
    cli("demo", "-o", "rtsep-demo", error="already exists")
    assert "rtsep-demo-2" in cli("demo")


def test_learn_then_list_then_separate(cli, examples, song, tmp_path):
    for name, audio in examples.items():
        soundfile.write(tmp_path / f"{name}=é.flac", audio, RATE)
    learn = [
        "learn",
        "[red]../lead=flute=é.flac",
        "rest=guitar=é.flac",
        "drums=é.flac",
        "-o",
        "duo",
    ]
    assert "[red]../lead" in cli(*learn, "--credit", "my band")
    cli(*learn, error="already exists")
    listed = {each["name"]: each["sources"] for each in json.loads(cli("presets", "--json"))}
    assert listed["duo"] == ["[red]../lead", "rest"]
    assert "Learned from: my band" in cli("presets", "duo")

    cli("separate", song, "-p", "duo", "-o", "out")
    expected = rtsep.separate(read(song), RATE, rtsep.load_preset("duo"))
    for file, stem in zip(("[red].._lead.wav", "rest.wav"), expected.values(), strict=True):
        assert np.array_equal(read(tmp_path / "out/my song" / file), stem)


def test_stems_are_overwritten_only_by_force(cli, song, tmp_path):
    (mine := tmp_path / "out/my song/rest.wav").parent.mkdir(parents=True)
    mine.write_text("mine")
    cli("separate", song, "-p", "drums", "-o", "out", error="already exists")
    assert [path.read_text() for path in mine.parent.iterdir()] == ["mine"]
    cli("separate", song, "-p", "drums", "-o", "out", "--force")
    assert soundfile.info(mine).frames == soundfile.info(song).frames


def test_a_bad_file_stops_no_other_and_equal_names_stay_apart(song, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.wav").write_text("not audio at all")
    soundfile.write(twin := song.with_suffix(".flac"), read(song)[:999], RATE)
    said = separate("notes.wav -o out", song, twin, status=1)
    assert "Cannot read notes.wav" in said
    frames = {x.name: soundfile.info(x / "drums.wav").frames for x in (tmp_path / "out").iterdir()}
    assert frames == {"my song": 4 * RATE, "my song-2": 999}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("separate missing.wav -p drums -o out", "No such file"),
        ("separate empty.wav -p drums -o out", "is empty"),
        ("separate slow.wav -p drums -o out", "sample rate"),
        ("separate cut.wav -p nothing -o out", "no preset 'nothing'"),
        ("separate cut.wav -p cut.wav -o out", "not a preset"),
        ("separate fine.wav -p drums -o cut.wav/out", "Cannot write"),
        ("separate fine.wav -o out", "--preset"),
        ("learn fine.wav -o x.rtsep", "NAME=PATH"),
        ("learn a=fine.wav b=fine.wav --sparsity 99 -o x.rtsep", "sparsity"),
        ("live -p drums --gain drums", "NAME=DB"),
        ("bench --rate 1000", "sample rate"),
    ],
)
def test_a_mistake_gets_one_line(cli, song, tmp_path, arguments, message):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "cut.wav").write_bytes(song.read_bytes()[:50000])
    soundfile.write(tmp_path / "slow.wav", np.zeros(100), 4000)
    song.rename(tmp_path / "fine.wav")
    cli(*arguments.split(), error=message)
    assert not list(tmp_path.glob("out/*/*"))


def test_bench_reports_each_preset(cli, trio_path):
    (report,) = json.loads(
        cli("bench", "-p", trio_path, "--seconds", 1, "--latency-ms", 20, "--json")
    )
    assert report["latency_ms"] == 20
    assert report["cpu_per_audio_second"] > 0


@pytest.mark.parametrize(
    ("container", "subtype", "least_db"),
    [
        ("WAV", "PCM_U8", 15),
        ("WAV", "PCM_16", 60),
        ("WAVEX", "PCM_24", 100),
        ("WAV", "DOUBLE", 100),
        ("RF64", "PCM_32", 100),
        ("AIFF", "PCM_16", 60),
        ("FLAC", "PCM_24", 100),
        ("OGG", "VORBIS", 12),
        ("OGG", "OPUS", 12),
        ("MP3", "MPEG_LAYER_III", 12),
    ],
)
def test_formats_decode_to_the_same_samples(song, tmp_path, container, subtype, least_db):
    audio = read(song)[:100001]
    soundfile.write(path := tmp_path / "http:x.AUDIO", audio, RATE, subtype, format=container)
    decoded, rate = read_audio(path)
    assert (decoded.shape, rate) == (audio.shape, RATE)
    assert si_sdr_db(decoded, audio) > least_db


def test_eight_channels_keep_their_order(tmp_path):
    audio = np.random.default_rng(0).uniform(-1, 1, (1000, 8)).astype(np.float32)
    soundfile.write(path := tmp_path / "eight.wav", audio, RATE, "FLOAT")
    assert np.array_equal(read_audio(path)[0], audio)


def test_a_streamed_wav_with_no_length_is_whole(song):
    content = bytearray(song.read_bytes())
    expected = read(song)
    for at in (4, content.index(b"data") + 4):
        content[at : at + 4] = b"\xff" * 4
    song.write_bytes(content)
    assert np.array_equal(read_audio(song)[0], expected)


def test_a_phones_m4a_is_read(mixture, tmp_path):
    with av.open(path := tmp_path / "memo.m4a", "w") as file:
        stream = file.add_stream("aac", RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(mixture[None].copy(), "fltp", "mono")
        frame.rate, frame.pts = RATE, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])
    assert si_sdr_db(read_audio(path)[0][: len(mixture)], mixture) > 12


def test_keep_and_remove_name_a_source_after_its_file(cli, examples, tmp_path):
    for name in ("flute", "drums"):
        soundfile.write(tmp_path / f"{name}.take=1.wav", examples[name][: 3 * RATE], RATE)
    flute, drums = (tmp_path / f"{name}.take=1.wav" for name in ("flute", "drums"))
    cli("learn", "--keep", flute, "--remove", f"kit={drums}", "-o", tmp_path / "lead.rtsep")
    preset = rtsep.load_preset(tmp_path / "lead.rtsep")
    assert (preset.sources, preset.faders_db) == (("flute.take=1", "kit"), (0, -90))
    cli("learn", "-o", tmp_path / "none.rtsep", error="Give an example")
