"""The virtual microphone, and live audio in general, on real PulseAudio and PipeWire servers."""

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
from pulse_server import pulse_server

import rtsep
from rtsep.hosts.devices.portaudio import Device
from rtsep.hosts.virtual_mic import choice

on_both = pytest.mark.parametrize("server", ["pulseaudio", "pipewire"], indirect=True)


@pytest.fixture
def server(request):
    with pulse_server(getattr(request, "param", "pulseaudio")) as server:
        yield server


@contextmanager
def live(server, *options, preset="drums"):
    """Yields the process once it is listening. Long blocks get through a busy machine."""
    arguments = command("live", "-p", preset, "--block", 2048, *options)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with running(*arguments, env=server.env, **pipes) as process:
        while not (line := process.stderr.readline()).startswith("Listening"):
            assert line.startswith("Compiling"), line
        yield process


def likeness(heard, wanted):
    """The median, over 20 ms pieces, of the best correlation: the resampler's delay drifts."""
    pieces = np.array(np.split(wanted, len(wanted) // 960))
    power = scipy.signal.correlate(heard.astype(float) ** 2, np.ones(960), "valid") + 1e-6
    loudest = pieces[np.argsort(pieces.std(axis=1))[-30:]]
    scores = (scipy.signal.correlate(heard, x / np.linalg.norm(x), "valid") for x in loudest)
    return np.median([(score / np.sqrt(power)).max() for score in scores])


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


@pytest.mark.parametrize("options", ["-o default", "-o default --virtual-mic"])
def test_the_monitor_plays_through_the_server(server, mixture, options):
    audio = mixture[: 2 * RATE]
    with live(server, *options.split()), server.recording("spk.monitor") as played:
        server.play(np.pad(audio, (0, RATE)))
    assert likeness(played(), audio) > 0.98


@on_both
def test_it_does_not_listen_to_itself_and_a_crash_is_cleaned_up(server, cli):
    arguments, before = ("live", "-p", "drums", "--seconds", 0.1), server.names("modules")
    with live(server, "--virtual-mic") as process:
        cli(*arguments, "--virtual-mic", env=server.env, error="Another rtsep")
        wait_until(lambda: server.recorded_source() == "mic", 30)
        process.send_signal(signal.SIGSTOP)  # so that it cannot be moved and move back
        server.set_default("source", "rtsep")
        assert server.recorded_source() == "mic"
        process.kill()
    left = server.names("sources")
    assert "rtsep" in left.values()
    with live(server, "--virtual-mic") as process:
        assert list(server.names("sources").values()) == list(left.values())
        wait_until(lambda: server.recorded_source() == "mic", 30)
        process.kill()
    cli(*arguments, env=server.env)
    assert server.names("modules") == before


@on_both
def test_it_stops_if_only_its_own_microphone_is_left(server):
    number = next(x for x, name in server.names("modules").items() if "remap" in name)
    with live(server, "--virtual-mic") as process:
        server.set_default("source", "rtsep")
        server.pactl("unload-module", number)
        assert "reconnect it" in process.communicate(timeout=60)[1]
    assert "rtsep" not in server.names("sources").values()


@on_both
@pytest.mark.parametrize("options", [(), ("--virtual-mic",)])
def test_an_unplugged_microphone_does_not_give_way_to_the_speakers_sound(server, options, tmp_path):
    number = next(x for x, name in server.names("modules").items() if "remap" in name)
    with live(server, "-o", "default", "--record", tmp_path, *options) as process:
        wait_until((tmp_path / "rest.wav").exists)
        server.pactl("unload-module", number)
        assert "reconnect it" in process.communicate(timeout=60)[1]
    assert process.returncode == 1
    assert soundfile.info(tmp_path / "rest.wav").frames


def test_the_user_may_move_it_to_another_input(server):
    with live(server) as process:
        *_, stream = server.names("source-outputs")  # the newest
        server.pactl("move-source-output", stream, "room.monitor")
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(1)


def test_a_dead_server_gets_one_line(server):
    with live(server, "--virtual-mic", "-o", "default") as process:
        server.process.kill()
        errors = process.communicate(timeout=60)[1]
    assert process.returncode == 1
    assert len(errors.splitlines()) == 1
    assert "reconnect it" in errors


@pytest.mark.parametrize(
    ("platform", "output", "recorded", "advice"),
    [
        ("darwin", "BlackHole 2ch", "BlackHole 2ch", "brew install"),
        ("win32", "CABLE Input (VB-Audio)", "CABLE Output (VB-Audio)", "vb-audio.com"),
    ],
)
def test_elsewhere_a_loopback_device_is_used(monkeypatch, platform, output, recorded, advice):
    mic, feed, own = (Device(0, x, "", 2, 2, RATE, False, False) for x in ("mic", output, recorded))
    devices = [mic]
    monkeypatch.setattr(sys, "platform", platform)
    monkeypatch.setattr(choice, "list_devices", lambda: devices)
    with pytest.raises(rtsep.DeviceError, match=advice):
        choice.plan_virtual_mic(mic)
    devices.append(feed)
    found = choice.plan_virtual_mic(mic)
    assert (found.name, found.feed) == (recorded, feed)
    with pytest.raises(rtsep.DeviceError, match="choose another input"):
        choice.plan_virtual_mic(own)
