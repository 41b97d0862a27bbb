"""The real window on real JACK and PulseAudio servers."""

from contextlib import ExitStack, contextmanager

import numpy as np
import pytest
from conftest import RATE
from jack_server import studio
from pulse_server import pulse_server
from PyQt5.QtCore import Qt
from test_live import heard, lag, read_stems
from window_user import recorded, user_at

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


def test_a_solo_is_heard_and_a_lost_server_keeps_the_recording_and_reconnects(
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
        user.wait(window.banner.reconnect.isVisible)
        assert "Lost 'mic'" in window.banner.message.text()
        assert f"in {recording.folder}" in window.status.message.text()
        arrived = recorded(recording.folder)[RATE // 4 :]
        assert len(arrived) > RATE
        assert np.allclose(audio[lag(audio, arrived) :][: len(arrived)], arrived, atol=1e-6)
        flute, played = read_stems(recording.folder, trio)[0, RATE // 2 : RATE], heard(tmp_path)
        assert np.allclose(played[lag(played[:, 0], flute) :][: len(flute), 1], flute, atol=1e-6)

        user.click(window.banner.reconnect)  # too early: nothing else may be opened in its place
        user.wait(window.banner.reconnect.isVisible)
        assert "is not connected" in window.banner.message.text()

        (again := tmp_path / "again").mkdir()
        with studio(audio, again):
            user.click(window.banner.reconnect)
            user.wait(lambda: heard(again).any())
            user.wait(lambda: window.stage.strips[0].meter.held_dbfs > -40)
            assert not window.banner.isVisible()
            user.close()


def test_the_virtual_microphone_comes_and_goes_with_its_switch(user_of):
    with pulse_server() as server, user_of(server.env) as user:
        window = user.open(preset="drums")
        assert not window.header.virtual_mic.isEnabled()
        user.choose(window.header.input, "pulse")
        user.click(window.header.virtual_mic)
        user.start()
        assert "rtsep" in server.names("sources").values()
        assert "choose the microphone “rtsep”" in window.status.message.text()
        user.press(Qt.Key_Space)
        user.wait(lambda: "rtsep" not in server.names("sources").values())
        assert not window.status.message.text()
