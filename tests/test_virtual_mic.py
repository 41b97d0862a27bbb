"""The virtual microphone, and live audio in general, on real PulseAudio and PipeWire servers."""

import json
import signal
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
import scipy.signal
import soundfile
from conftest import RATE, command
from jack_server import running, wait_until
from pulse_server import DEVICES, pulse_server

import rtsep
from rtsep.hosts.devices.device import Device
from rtsep.hosts.route import Route
from rtsep.hosts.virtual_mic import choice

on_both = pytest.mark.parametrize("server", ["pulseaudio", "pipewire"], indirect=True)
OWN_HZ, OTHER_HZ = 440, 3000


@pytest.fixture
def server(request):
    with pulse_server(getattr(request, "param", "pulseaudio")) as server:
        yield server


@contextmanager
def live(server, *options, preset="drums", block=2048):
    """Yields the process once it is listening. Long blocks get through a busy machine."""
    arguments = command("live", "-p", preset, "--block", block, *options)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with running(*arguments, env=server.env, **pipes) as process:
        while not (line := process.stderr.readline()).startswith("Listening"):
            assert line.startswith("Compiling"), line
        yield process


def await_line(process, text):
    while text not in (line := process.stderr.readline()):
        assert line, f"it ended without {text!r}"


def likeness(heard, wanted):
    """The median, over 20 ms pieces, of the best correlation: the resampler's delay drifts."""
    pieces = np.array(np.split(wanted, len(wanted) // 960))
    power = scipy.signal.correlate(heard.astype(float) ** 2, np.ones(960), "valid") + 1e-6
    loudest = pieces[np.argsort(pieces.std(axis=1))[-30:]]
    scores = (scipy.signal.correlate(heard, x / np.linalg.norm(x), "valid") for x in loudest)
    return np.median([(score / np.sqrt(power)).max() for score in scores])


@contextmanager
def tones(server):
    """The microphone `mic` hears one pitch. The other microphone and the speakers have another."""
    own, other = (np.sin(2 * np.pi * x * np.arange(RATE) / RATE) / 4 for x in (OWN_HZ, OTHER_HZ))
    with (
        server.playing(np.tile(own.astype(np.float32), 120)),
        server.playing(np.tile(other.astype(np.float32), 120), "desk"),
    ):
        yield


def holds(audio, hz):
    """Whether any 10 ms of it have that pitch at near the tones' level."""
    frames = audio[: len(audio) // 480 * 480].reshape(-1, 480) * np.hanning(480)
    return bool((np.abs(frames @ np.exp(2j * np.pi * hz * np.arange(480) / RATE)) > 15).any())


def await_tone(heard):
    start = len(heard())
    wait_until(lambda: holds(heard()[start:], OWN_HZ), 60)


def await_silence(heard):
    start = len(heard()) + RATE // 2
    wait_until(lambda: len(audio := heard()) > start and not audio[-RATE // 2 :].any(), 60)


@on_both
def test_parec_records_the_solo_and_the_microphone_goes_on_exit(server, trio, trio_path, mixture):
    before, audio = server.names("modules"), mixture[: 2 * RATE]
    with live(server, "--virtual-mic", "--solo", "flute", preset=trio_path) as process:
        with server.recording("rtsep") as heard, server.recording("spk.monitor") as played:
            server.play(np.pad(audio, (0, RATE)))
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    flute = rtsep.Separator(trio, RATE).process(audio)[0]
    assert likeness(heard(), flute) > 0.98
    assert likeness(audio, flute) < 0.95
    assert not played().any()
    assert server.names("modules") == before


@on_both
def test_devices_go_by_the_desktops_names_and_a_monitor_is_an_input(server, cli, mixture):
    devices = {x["id"]: x for x in json.loads(cli("devices", "--json", env=server.env))}
    assert {name: devices[name]["name"] for name in DEVICES} == DEVICES
    assert [name for name, device in devices.items() if device["default_input"]] == ["mic"]
    audio = mixture[: 2 * RATE]
    with live(server, "-i", "monitor of room", "-o", "desk"), server.recording("webcam") as played:
        server.play(np.pad(audio, (0, RATE)))
    assert likeness(played(), audio) > 0.98


def test_the_choice_of_a_device_is_kept_to_or_refused(server, cli):
    for query, source in [("šimon", "webcam"), ("Yeti", "mic"), ("pulse", "mic")]:
        with live(server, "-i", query):
            assert server.source_of("rtsep live") == source
    arguments = "live", "-p", "drums"
    cli(*arguments, "-i", "spk.monitor", "-o", "default", env=server.env, error="hear itself")
    server.unplug("mic")
    server.unplug("webcam")
    server.set_default("source", "spk.monitor")
    cli(*arguments, "--virtual-mic", env=server.env, error="No real input")


@on_both
def test_one_channel_of_a_stereo_input_is_not_mixed_with_the_other(server, tmp_path):
    right = np.outer(np.sin(2 * np.pi * OWN_HZ * np.arange(30 * RATE) / RATE), [0, 0.25])
    (path := tmp_path / "right.raw").write_bytes(right.astype(np.float32).tobytes())
    pacat = "pacat", "-d", "room", "--raw", "--format=float32le", f"--rate={RATE}", path
    with running(*pacat, env=server.env), server.recording("mic") as raw:
        wait_until(lambda: raw().any())
        with live(server, "--input-channels", 1, "--record", tmp_path) as process:
            await_line(process, "only zeros")
    assert not soundfile.read(tmp_path / "rest.wav")[0].any()


@on_both
def test_after_a_crash_a_call_hears_silence_and_then_the_next_start(server, cli):
    arguments, before = ("live", "-p", "drums", "--seconds", 0.1), server.names("modules")
    with tones(server), live(server, "--virtual-mic") as first, server.recording("rtsep") as heard:
        cli(*arguments, "--virtual-mic", env=server.env, error="Another rtsep")
        server.set_default("source", "rtsep")
        await_tone(heard)
        assert server.source_of("rtsep live") == "mic"
        first.kill()
        await_silence(heard)
        cli(*arguments, "--virtual-mic", env=server.env, error="No real input")  # of the two
        with live(server, "--virtual-mic", "-i", "yeti") as second:
            await_tone(heard)
            assert server.source_of("call") == "rtsep"
            second.kill()
    cli(*arguments, "-i", "yeti", env=server.env)
    assert server.names("modules") == before


@on_both
def test_it_waits_for_the_same_microphone_and_the_recording_goes_on(server, tmp_path):
    with (
        tones(server),
        live(server, "--virtual-mic", "--record", tmp_path) as process,
        server.recording("rtsep") as heard,
    ):
        await_tone(heard)
        server.unplug("mic")
        await_line(process, "Lost 'Yeti")
        server.set_default("source", "webcam")
        await_silence(heard)
        lost_at = soundfile.info(tmp_path / "rest.wav").frames
        server.plug("mic")
        await_tone(heard)
        await_line(process, "It is back")
        assert server.source_of("call") == "rtsep"
    recorded = sum(soundfile.read(path)[0] for path in tmp_path.glob("*.wav"))[:, 0]
    assert holds(recorded[:lost_at], OWN_HZ) and holds(recorded[lost_at + 960 :], OWN_HZ)
    assert not holds(recorded, OTHER_HZ) and not holds(heard(), OTHER_HZ)


def test_it_outlasts_a_suspended_source_and_a_lost_monitor(server):
    with (
        tones(server),
        live(server, "--virtual-mic", "-i", "room.monitor", "-o", "speakers") as process,
        server.recording("rtsep") as heard,
    ):
        await_tone(heard)
        server.pactl("suspend-sink", "room", "1")
        await_line(process, "no audio for")
        await_silence(heard)
        server.pactl("suspend-sink", "room", "0")
        await_line(process, "It is back")
        server.unplug("spk")
        await_line(process, "Lost 'Speakers'")
        await_tone(heard)
        assert len(server.names("sink-inputs")) == 3  # the tones and the feed, on no other output
        server.plug("spk")
        with server.recording("spk.monitor") as played:
            await_tone(played)


@on_both
def test_it_is_back_after_a_restart_of_the_server(server):
    with live(server, "--virtual-mic") as process:
        server.stop()
        await_line(process, "Lost")
        server.start()
        await_line(process, "It is back")
        wait_until(lambda: "rtsep" in server.names("sources").values(), 60)
        with tones(server), server.recording("rtsep") as heard:
            await_tone(heard)
            assert server.source_of("call") == "rtsep"


@on_both
def test_a_dropout_makes_the_buffer_grow_and_says_so(server):
    with (
        tones(server),
        live(server, "--virtual-mic", "--json", block=512) as process,
        server.recording("rtsep") as heard,
    ):
        await_tone(heard)
        process.send_signal(signal.SIGSTOP)
        await_silence(heard)
        process.send_signal(signal.SIGCONT)
        await_line(process, "the buffer grew")
        await_tone(heard)
        process.send_signal(signal.SIGINT)
        await_line(process, "call may get another microphone")
        report = json.loads(process.communicate(timeout=60)[0])
    assert report["dropouts"] and report["buffer_growth_ms"] > 10


@on_both
def test_without_the_virtual_microphone_an_unplugging_ends_the_run(server, tmp_path):
    with tones(server), live(server, "-o", "default", "--record", tmp_path) as process:
        wait_until((tmp_path / "rest.wav").exists)
        server.unplug("mic")
        assert "Lost 'Yeti" in process.communicate(timeout=60)[1]
    assert process.returncode == 1
    recorded = sum(soundfile.read(path)[0] for path in tmp_path.glob("*.wav"))[:, 0]
    assert len(recorded) and not holds(recorded, OTHER_HZ)


@on_both
def test_the_user_may_move_it_to_another_input(server):
    with live(server, "-o", "default"):
        *_, stream = server.names("source-outputs")  # the newest
        server.pactl("move-source-output", stream, "webcam")
        with tones(server), server.recording("spk.monitor") as played:
            wait_until(lambda: holds(played(), OTHER_HZ), 60)


def test_a_dead_server_gets_one_line(server):
    with tones(server), live(server, "-o", "default") as process:
        server.processes[0].kill()
        errors = process.communicate(timeout=60)[1]
    assert process.returncode == 1
    (line,) = (x for x in errors.splitlines() if "buffer grew" not in x)
    assert "reconnect it" in line


ALSA_COMPLAINT = """
import ctypes, sys
from rtsep.hosts.devices import portaudio

if sys.argv[1:]:
    portaudio.library()
ctypes.CDLL("libasound.so.2").snd_pcm_open(ctypes.byref(ctypes.c_void_p()), b"nothing", 0, 0)
"""


def test_alsa_keeps_its_complaints_off_the_terminal():
    arguments = sys.executable, "-c", ALSA_COMPLAINT
    alone, with_rtsep = (
        subprocess.check_output([*arguments, *x], stderr=subprocess.STDOUT) for x in ([], ["rtsep"])
    )
    assert b"ALSA lib" in alone and b"ALSA lib" not in with_rtsep


@pytest.mark.parametrize(
    ("platform", "output", "recorded", "advice"),
    [
        ("darwin", "BlackHole 2ch", "BlackHole 2ch", "brew install"),
        ("win32", "CABLE Input (VB-Audio)", "CABLE Output (VB-Audio)", "vb-audio.com"),
    ],
)
def test_elsewhere_a_loopback_device_is_used(monkeypatch, platform, output, recorded, advice):
    names = "mic", output, recorded
    mic, feed, own = (Device(0, x, "", 2, 2, RATE, False, False, x) for x in names)
    devices = [mic]
    monkeypatch.setattr(sys, "platform", platform)
    monkeypatch.setattr(choice, "list_devices", lambda: devices)
    with pytest.raises(rtsep.DeviceError, match=advice):
        choice.plan_virtual_mic()
    devices.append(feed)
    found = choice.plan_virtual_mic()
    assert (found.name, found.feed) == (recorded, feed)
    with pytest.raises(rtsep.DeviceError, match="choose another input"):
        Route(own, virtual_mic=found)
