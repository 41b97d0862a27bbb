"""`rtsep live` through PortAudio and a real JACK server."""

import json
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
import scipy.signal
import soundfile
from conftest import RATE, command
from jack_server import running, studio, wait_until

import rtsep
from rtsep.dsp.scores import si_sdr_db
from rtsep.io.decoding import read_audio
from rtsep.preset.library import method_preset


@pytest.fixture
def jack(mixture, tmp_path):
    with studio(mixture, tmp_path) as (env, server):
        yield env, server


def read_stems(folder, preset):
    return np.array(
        [soundfile.read(folder / f"{x}.wav", dtype="float32")[0] for x in preset.sources]
    )


def heard(tmp_path):
    return np.fromfile(tmp_path / "spk.raw", (np.float32, 2))


def lag(signal, excerpt):
    """Where in `signal` the squared difference is least."""
    signal = signal.astype(float)
    energy = scipy.signal.correlate(signal**2, np.ones(len(excerpt)), "valid")
    return int((energy - 2 * scipy.signal.correlate(signal, excerpt, "valid")).argmin())


def test_recorded_stems_match_the_separator_and_the_solo_is_heard(
    jack, cli, trio, trio_path, mixture, tmp_path
):
    arguments = "-i mic -o spk --solo flute --record take --seconds 3 --json"
    report = json.loads(cli("live", "-p", trio_path, *arguments.split(), env=jack[0]))
    stems = read_stems(tmp_path / "take", trio)
    assert stems.shape == (3, 3 * RATE)
    assert report["algorithmic_latency_ms"] == 10

    arrived = np.pad(mixture, (lag(stems.sum(axis=0), mixture[:RATE]) - 480, 0))
    assert np.allclose(stems, rtsep.Separator(trio, RATE).process(arrived[: 3 * RATE]), atol=1e-6)
    flute, played = stems[0, RATE : 2 * RATE], heard(tmp_path)
    assert np.allclose(played[lag(played[:, 0], flute) :][:RATE], flute[:, None], atol=1e-6)


@pytest.mark.parametrize(("rate", "block"), [(16000, 32), (44100, 441), (44100, 4096)])
def test_other_rates_and_buffers_give_the_separators_stems(cli, mixture, tmp_path, rate, block):
    arguments = f"live -p drums -i mic -o spk --block {block} --record take --seconds 2"
    with studio(mixture, tmp_path, rate=rate) as (env, _):
        cli(*arguments.split(), env=env)
    separator = rtsep.Separator(rtsep.load_preset("drums"), rate)
    stems = read_stems(tmp_path / "take", separator)
    start = lag(stems.sum(axis=0), mixture[:rate]) - separator.latency_samples
    assert soundfile.info(tmp_path / "take/drums.wav").samplerate == rate
    assert np.allclose(stems, separator.process(np.pad(mixture, (start, 0))[: 2 * rate]), atol=1e-6)
    assert lag(heard(tmp_path)[:, 0], mixture[:rate]) > 0


def test_auxiva_parts_two_talkers_at_a_stereo_microphone(cli, tmp_path):
    rate = 16000
    envelopes = np.random.default_rng(0).uniform(size=(2, 25)).repeat(rate // 5, axis=1) ** 3
    left, right = 0.2 * envelopes * np.random.default_rng(1).standard_normal(envelopes.shape)
    images = np.array([[left, 0.7 * np.roll(left, 4)], [0.7 * np.roll(right, 3), right]])
    images = images.swapaxes(1, 2).astype(np.float32)
    arguments = "live --method auxiva -i mic -o spk --solo source-1 --record take --seconds 5.5"
    with studio(images.sum(axis=0), tmp_path, rate=rate) as (env, _):
        cli(*arguments.split(), env=env)
    stems = read_stems(tmp_path / "take", method_preset("auxiva"))
    mixture, last = images.sum(axis=0), slice(3 * rate, 4 * rate)
    aligned = stems[:, lag(stems.sum(axis=0)[:, 0], mixture[:rate, 0]) :]
    assert np.allclose(aligned[:, last].sum(axis=0), mixture[last], atol=1e-5)
    scores_db = [[si_sdr_db(x[last].ravel(), y[last].ravel()) for y in images] for x in aligned]
    assert np.min(np.max(scores_db, axis=0)) > 12
    solo, played = aligned[0, last], heard(tmp_path)
    assert np.allclose(played[lag(played[:, 0], solo[:, 0]) :][:rate], solo, atol=1e-6)


def test_stems_out_plays_each_stem_on_a_channel_of_its_own(cli, trio, trio_path, mixture, tmp_path):
    options = "-i mic -o spk --stems-out --record take --seconds 2"
    arguments = "live", "-p", trio_path, *options.split()
    with studio(mixture, tmp_path, outputs=3) as (env, _):
        cli(*arguments, "--input-channels", "1,1", env=env, error="need 6 output channels")
        cli(*arguments, env=env)
    stems = read_stems(tmp_path / "take", trio).T[RATE:]
    played = np.fromfile(tmp_path / "spk.raw", (np.float32, 3))
    assert stems.any(axis=0).all()
    assert np.array_equal(played[lag(played[:, 0], stems[:, 0]) :][:RATE], stems)


def test_nothing_is_played_unasked_and_no_recording_is_overwritten(jack, cli, tmp_path):
    options = "-i MI --block 441 --record take --seconds 1.5"
    arguments = "live", "-p", "drums", *options.split()
    assert "dropouts" in cli(*arguments, env=jack[0])
    assert not len(heard(tmp_path))
    take = (tmp_path / "take/rest.wav").read_bytes()
    assert soundfile.read(tmp_path / "take/rest.wav")[0].any()
    cli(*arguments, env=jack[0], error="already exists")
    cli(*arguments, "--force", "--rate", 44100, env=jack[0], error="its own rate is 48000 Hz")
    assert (tmp_path / "take/rest.wav").read_bytes() == take


def test_devices_are_listed_and_wrong_choices_are_named(jack, cli):
    env = jack[0]
    devices = {device["name"]: device for device in json.loads(cli("devices", "--json", env=env))}
    assert (devices["mic"]["inputs"], devices["spk"]["outputs"]) == (1, 2)
    cli("live", "-p", "drums", "-i", devices["mic"]["number"], "--seconds", 0.1, env=env)
    for arguments, message in [
        ("-i nothing", "No input matches 'nothing'"),
        ("-i 99", "No input matches"),
        ("-i m", "Several inputs match"),
        ("-i mic -o mic", "No output matches"),
        ("-i mic --input-channels 2", "no input channel 2"),
        ("-i mic --solo tuba", "no source 'tuba'"),
        ("-i mic --block 1", "buffer size"),
        ("-i mic --stems-out", "needs an output"),
        ("-i mic -o spk --stems-out --solo rest", "bypasses the mixer"),
    ]:
        cli("live", "-p", "drums", *arguments.split(), env=env, error=message)


TWO_CLOCKS = """
import time, rtsep
from rtsep.hosts.live import Live
from rtsep.hosts.route import Route
from rtsep.hosts.devices.listing import find_device

Route.shares_clock = False
route = Route(find_device("mic", "input"), find_device("spk", "output"), block_frames=512)
with Live(rtsep.load_preset("drums"), route) as live:
    while live.status().seconds < 3 and not live.failure:
        time.sleep(0.05)
"""


def test_separate_streams_are_joined_by_the_resampler(jack, mixture, tmp_path):
    subprocess.run(
        [sys.executable, "-c", TWO_CLOCKS], env=os.environ | jack[0], check=True, timeout=240
    )
    played, excerpt = heard(tmp_path)[:, 1], mixture[2 * RATE - 4000 : 2 * RATE - 2000]
    assert si_sdr_db(played[lag(played, excerpt) :][: len(excerpt)], excerpt) > 15


RESCANS = """
import sys, numpy, pathlib, os, rtsep
from jack_server import studio, wait_until
from rtsep.hosts.live import Live
from rtsep.hosts.route import Route
from rtsep.hosts.devices.listing import find_device
from rtsep.hosts.devices.portaudio import rescan_devices

for number, dies_in_use in enumerate([False, True, False]):
    folder = pathlib.Path(sys.argv[1], str(number))
    folder.mkdir()
    with studio(numpy.zeros(1), folder) as (env, server):
        os.environ.update(env)
        rescan_devices()
        with Live(rtsep.load_preset("drums"), Route(find_device("mic", "input"))) as live:
            wait_until(lambda: live.status().seconds)
            if dies_in_use:
                server.kill()
                wait_until(lambda: live.failure)
"""


def test_a_rescan_finds_a_new_server_and_a_dead_one_breaks_neither_it_nor_the_exit(tmp_path):
    arguments = sys.executable, "-c", RESCANS, tmp_path
    subprocess.run(arguments, cwd=os.path.dirname(__file__), check=True, timeout=240)


@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "server killed", "server stopped"])
def test_the_recording_is_whole_however_it_ends(jack, trio, trio_path, mixture, tmp_path, ending):
    env, server = jack
    arguments = command(
        "live", "-p", trio_path, "-i", "mic", "-o", "spk", "--record", tmp_path / "take"
    )
    with running(*arguments, env=os.environ | env, stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: process.poll() is not None or len(heard(tmp_path)) > 2 * RATE)
        played = len(heard(tmp_path))
        if ending.startswith("SIG"):
            process.send_signal(getattr(signal, ending))
        else:
            server.kill() if ending == "server killed" else server.terminate()
        errors = process.communicate(timeout=30)[1]  # a guard against a hang, not a measure
    assert "Traceback" not in errors
    assert ("Lost 'mic'" in errors) == bool(process.returncode) == ending.startswith("server")
    recorded = read_stems(tmp_path / "take", trio).sum(axis=0)
    assert len(recorded) >= played - 1024
    recorded = recorded[lag(recorded, mixture[:RATE]) :][: len(mixture)]
    assert np.allclose(recorded, mixture[: len(recorded)], atol=1e-6)


def test_after_kill_9_the_recording_opens_and_lacks_under_a_second(jack, mixture, tmp_path):
    arguments = command("live", "-p", "drums", "-i", "mic", "-o", "spk", "--record", tmp_path)
    with running(*arguments, env=os.environ | jack[0]) as process:
        wait_until(lambda: process.poll() is not None or len(heard(tmp_path)) > 2.5 * RATE)
        played = len(heard(tmp_path))
        process.kill()
    paths = tmp_path / "drums.wav", tmp_path / "rest.wav"
    for read in (read_audio, soundfile.read):
        recorded = sum(read(path)[0].ravel()[: played - RATE] for path in paths)
        assert len(recorded) == played - RATE
        recorded = recorded[lag(recorded, mixture[: RATE // 2]) :]
        assert np.allclose(recorded, mixture[: len(recorded)], atol=1e-6)
