"""The real window on real JACK, PulseAudio and PipeWire servers."""

import os
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import numpy as np
import pytest
from conftest import RATE, command
from jack_server import running, studio, wait_until
from pulse_server import DEVICES
from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import QFileDialog
from test_live import heard, lag, read_stems
from test_virtual_mic import OTHER_HZ, OWN_HZ, holds, on_both, tones
from test_virtual_mic import server as server
from window_user import gains, recorded, user_at
from window_user import tone as tone

from rtsep.engine.mixer import Faders
from rtsep.gui.state.devices import Side
from rtsep.gui.state.settings import (
    Input,
    Lesson,
    Mix,
    WindowSettings,
    save_settings,
    settings_path,
)
from rtsep.hosts.devices.device import Device
from rtsep.hosts.devices.portaudio import rescan_devices


@pytest.fixture
def user_of(qtbot, tmp_path, monkeypatch):
    """PortAudio lives in this process, so it is shown the server, and then made to forget it."""

    @contextmanager
    def user_of(env):
        with monkeypatch.context() as patch:
            for name, value in env.items():
                patch.setenv(name, value)
            rescan_devices()
            with user_at(qtbot, tmp_path) as user:
                yield user
        rescan_devices()

    return user_of


def test_a_solo_is_heard_and_a_recording_goes_on_when_a_lost_server_is_back(
    user_of, trio, trio_path, mixture, tmp_path
):
    audio = np.tile(mixture, 15)
    with ExitStack() as first_studio, ExitStack() as stack:
        env, server = first_studio.enter_context(studio(audio, tmp_path))
        user = stack.enter_context(user_of(env))
        window = user.open(preset=str(trio_path))
        user.choose(window.header.output, "spk")
        user.click(window.header.monitor)
        user.choose(window.header.input, "mic")
        assert not window.header.monitor.isChecked()  # it could howl now
        user.start()
        user.let_pass(0.6)
        assert not len(heard(tmp_path))

        user.press("1")
        user.click(window.header.monitor)
        user.wait(lambda: window.session.host)
        user.press("R")
        recording = window.transport.recording
        user.wait(lambda: recording.seconds > 1.5)
        server.kill()
        first_studio.close()
        user.wait(lambda: "Lost 'mic'" in window.banner.message.text())
        arrived = recorded(recording.folder)[RATE // 4 :]
        assert len(arrived) > RATE
        assert np.allclose(audio[lag(audio, arrived) :][: len(arrived)], arrived, atol=1e-6)
        flute, played = read_stems(recording.folder, trio)[0, RATE // 2 : RATE], heard(tmp_path)
        assert np.allclose(played[lag(played[:, 0], flute) :][: len(flute), 1], flute, atol=1e-6)

        (again := tmp_path / "again").mkdir()
        with studio(audio, again):
            user.wait(lambda: heard(again).any() and not window.banner.isVisible())
            user.wait(lambda: recording.seconds > len(arrived) / RATE + 1)
            assert window.transport.recording is recording
            user.close()


@on_both
def test_a_call_stays_on_the_virtual_microphone_from_switching_on_to_switching_off(
    user_of, server, tone
):
    with user_of(server.env) as user, tones(server):
        window = user.open(input=None, preset="drums", block_frames=2048)
        header, session = window.header, window.session
        assert header.input.currentText() == DEVICES["mic"]
        user.click(header.virtual_mic)
        user.wait(lambda: "rtsep" in server.names("sources").values())
        with server.recording("rtsep") as heard:

            def hears(hz):
                start = len(heard())
                user.wait(lambda: holds(heard()[start:], hz))

            def hears_silence(advice):
                start = len(heard()) + RATE // 2
                user.wait(lambda: len(x := heard()) > start and not x[-RATE // 4 :].any())
                assert advice in window.status.message.text() and header.virtual_mic.isChecked()

            hears(OWN_HZ)
            user.click(header.monitor)
            user.wait(lambda: len(server.names("sink-inputs")) == 4)
            hears(OWN_HZ)
            user.press(Qt.Key_Space)
            hears_silence("until you press Start")
            user.press(Qt.Key_Space)
            user.play(tone)
            user.choose(header.preset, "band")
            hears_silence("until the input is a microphone")
            user.choose(header.input, DEVICES["mic"])
            assert header.preset.currentText() == "drums"
            window.tray.mute.trigger()
            user.wait(lambda: session.host)
            hears_silence("is muted")
            user.click(window.stage.master.mute)
            hears(OWN_HZ)

            server.unplug("mic")
            user.wait(lambda: header.input.currentText().endswith("Microphone (not connected)"))
            user.press(Qt.Key_F5)
            hears_silence("until the input is ready")
            assert "'Yeti Stereo Microphone' is not connected" in window.banner.message.text()
            server.plug("mic")
            hears(OWN_HZ)
            user.wait(window.banner.isHidden)
            assert not holds(heard(), OTHER_HZ) and not holds(heard(), 1000)

            user.choose(header.input, DEVICES["webcam"])
            hears(OTHER_HZ)
            window.windowHandle().close()  # the close button
            hears(OTHER_HZ)
            assert server.source_of("call") == "rtsep"
            window.tray.virtual_mic.trigger()
            user.wait(lambda: "call may get another microphone" in window.banner.message.text())
        assert "rtsep" not in server.names("sources").values()
        assert not header.virtual_mic.isChecked()


def test_the_first_screen_leads_to_each_goal(user_of, server, tone, monkeypatch):
    with user_of(server.env) as user:
        loud = {"speech": Mix(Faders({"noise": 0.0}))}
        window = user.open(input=Input("device", "pulse"), output="pulse", mixes=loud)
        header, session, welcome = window.header, window.session, window.welcome
        assert (header.input.currentText(), header.output.currentText()) == (
            DEVICES["mic"],
            "Speakers",
        )
        user.click(welcome.clean)
        user.wait(lambda: "choose the microphone “rtsep”" in window.status.message.text())
        assert gains(session.host) == [1, 0] and window.stage.isVisible()
        user.wait(lambda: "only zeros" in window.banner.message.text())
        assert (
            "muted" in window.banner.message.text() and "permission" in window.banner.message.text()
        )

        user.play(tone)
        user.wait(window.banner.listen.isVisible)
        user.click(window.banner.listen)
        with server.recording("spk.monitor") as played:
            user.press("B")
            user.wait(lambda: holds(played(), 1000) and window.banner.isHidden())

        monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(tone), ""))
        user.press("H")
        user.click(welcome.song)
        user.wait(lambda: header.preset.currentText() == "vocals")
        assert header.monitor.isChecked() and not window.stage.master.bypass.isChecked()

        for card, name in ((welcome.voice, "my voice"), (welcome.remove, "unwanted sound")):
            user.press("H")
            user.click(card)
            assert window.teach.isVisible() and window.views.teaching.isChecked()
            assert name in [each.lesson.name for each in window.teach.cards]
        assert (header.input.currentText(), header.preset.currentText()) == (
            DEVICES["mic"],
            "speech",
        )
        assert not header.monitor.isChecked()


def test_no_card_stands_in_for_the_default_of_a_server_that_is_late():
    card = Device(0, "Built-in (hw:0,0)", "ALSA", 2, 0, RATE, True, False, "Built-in")
    assert Side.of([card], "input").resolve("pulse") == "pulse"
    twins = [replace(card, id=x, name="Yeti", host_api="", through_server=True) for x in "ab"]
    inputs = Side.of([*twins, card], "input")
    assert inputs.resolve("pulse") == "a"
    assert inputs.labels("a") == {"a": "Yeti (a)", "b": "Yeti (b)"}


def test_at_login_it_waits_for_the_server_and_its_own_microphone(server):
    mixes = {"drums": Mix(Faders({"drums": -90.0}))}
    settings = WindowSettings(
        Input("device", "webcam"), preset="drums", mixes=mixes, block_frames=2048
    )
    save_settings(settings)
    env = server.env | {
        "QT_QPA_PLATFORM": "offscreen",
        "XDG_CONFIG_HOME": os.environ["XDG_CONFIG_HOME"],
    }
    server.stop()
    with running(*command("gui", "--hidden"), env=env) as process:
        wait_until(settings_path().with_name("window.lock").exists)
        server.start()
        wait_until(lambda: "rtsep" in server.names("sources").values())
        with tones(server), server.recording("rtsep") as heard:
            wait_until(lambda: holds(heard(), OTHER_HZ))
            assert len(server.names("sink-inputs")) == 3  # the tones and the feed: no monitor
        assert not holds(heard(), OWN_HZ)
        second = subprocess.run(command(), env=env, capture_output=True, text=True, timeout=240)
        assert (second.returncode, "already running" in second.stderr) == (0, True)
        wait_until(lambda: not settings_path().with_name("window.show").exists())
        process.terminate()
        assert process.wait(60) == 0
    assert "rtsep" not in server.names("sources").values()


def test_an_example_is_played_back_once_without_starting_the_microphone(user_of, server, tone):
    with user_of(server.env) as user, server.recording("spk.monitor") as played:
        window = user.open(lessons=[Lesson("tone", [str(tone)])])
        user.press("T")
        card = window.teach.cards[0]
        user.click(card.play)
        user.wait(lambda: holds(played(), 1000))
        user.wait(lambda: not card.play.isChecked())
        assert not window.session.running and window.banner.isHidden()
