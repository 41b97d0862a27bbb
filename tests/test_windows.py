"""A user's first hour on Windows, which `scripts/test-wine` stages. It opens real devices."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from conftest import RATE
from plugins import assert_same, in_time, load, played

import rtsep
from rtsep.hosts.plugin import vst3

STAGED = sys.platform == "win32" and "RTSEP_CROSS_BUILT" in os.environ
pytestmark = pytest.mark.skipif(not STAGED, reason="For scripts/test-wine")


def test_it_learns_and_separates_under_any_name(cli, examples, mixture, tmp_path):
    soundfile.write(tmp_path / "歌.wav", examples["flute"], RATE)
    soundfile.write(tmp_path / "Šimonč.flac", mixture, RATE, "PCM_24")
    assert "歌" in cli("learn", "--keep", "歌.wav", "-o", "笛")
    assert "歌" in cli("presets")
    cli("separate", "Šimonč.flac", "-p", "笛", "-o", "stems")
    (path,) = tmp_path.glob("stems/**/歌.*")
    wanted = rtsep.separate(mixture, RATE, rtsep.load_preset("笛"))["歌"]
    assert_same(soundfile.read(path)[0], wanted, -30)


def test_each_device_is_listed_once_and_live_goes_through_wasapi(cli, tmp_path):
    devices = json.loads(cli("devices", "--json"))
    assert {device["host_api"] for device in devices} == {"Windows WASAPI"}
    assert [device["name"] for device in devices].count("Microphone") == 1
    assert sum(x["default_input"] + x["default_output"] for x in devices) == 2
    # Neither the rate nor the channels are the device's own.
    options = "-i microphone -o default --rate 16000 --input-channels 1 --record take --seconds 2"
    cli("live", "-p", "speech", *options.split())
    heard = sum(soundfile.read(path)[0] for path in tmp_path.glob("take/*.wav"))
    assert len(heard) == 32000
    assert np.abs(np.fft.rfft(heard[16000:])).argmax() == pytest.approx(440, abs=10)


WINDOW = """
import json
from PyQt5.QtCore import QTimer
from rtsep.gui.app import connect_to_display
from rtsep.gui.state.settings import WindowSettings
from rtsep.gui.window import Window

application = connect_to_display(print)
window = Window(WindowSettings())
window.show()
window.session.failed.connect(lambda error: (print(ascii(error)), application.exit(1)))
window.session.set_monitoring(True)
window.session.set_running(True)
timer = QTimer(timeout=lambda: window.stage.spectrogram.columns > 20 and application.quit())
timer.start(100)
code = application.exec()
size, room = window.frameSize(), window.screen().availableSize()
fits = size.width() <= room.width() and size.height() <= room.height()
scale, monitoring = window.devicePixelRatioF(), window.session.monitoring
print(json.dumps([application.platformName(), scale, fits, monitoring]))
window.close()
raise SystemExit(code)
"""


def test_the_window_runs_and_fits_a_1080p_screen_at_150_percent():
    env = os.environ | {"QT_QPA_PLATFORM": "windows", "QT_FONT_DPI": "144"}
    printed = subprocess.check_output([sys.executable, "-P", "-c", WINDOW], env=env, timeout=300)
    assert json.loads(printed) == ["windows", 1.5, True, True]


def test_autostart_is_a_value_of_the_run_key(cli):
    query = "reg", "query", r"HKCU\Software\Microsoft\Windows\CurrentVersion\Run"
    cli("autostart", "on")
    assert b'pythonw.exe" -P -m rtsep gui --hidden' in subprocess.check_output(query)
    assert "does not start" in cli("autostart", "off")


def test_plugins_go_to_the_users_own_folder(tmp_path):
    assert vst3.user_folder() == tmp_path / "data/Programs/Common/VST3"


def test_a_plugin_from_linux_gives_the_separators_output(mixture):
    plugin, speech = load(Path(os.environ["RTSEP_CROSS_BUILT"])), rtsep.load_preset("speech")
    for audio in (mixture[:RATE, None], mixture[: 2 * RATE].reshape(2, -1).T):
        assert_same(played(plugin, audio), in_time(speech, audio, [0, -np.inf]))
