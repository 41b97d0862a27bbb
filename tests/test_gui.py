"""The real window, off screen, driven by clicks, keys and drops."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from conftest import RATE, command
from jack_server import running, wait_until
from PyQt5.QtCore import QMimeData, QPoint, Qt, QUrl
from PyQt5.QtGui import QDragEnterEvent, QDropEvent, QTextDocument
from PyQt5.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QInputDialog,
    QLabel,
    QLineEdit,
    QSlider,
)
from test_live import lag

import rtsep
from rtsep.gui.colouring import ROWS, height_of
from rtsep.gui.console import default_preset
from rtsep.gui.session import DEMO
from rtsep.gui.settings import Input, Settings, load_settings, settings_path
from rtsep.gui.theme import dress
from rtsep.gui.widgets import ShortLabel
from rtsep.gui.window import Window
from rtsep.preset.library import user_folder

os.environ["QT_QPA_PLATFORM"] = "offscreen"


class User:
    """Does what a person at the window could."""

    def __init__(self, qtbot, folder):
        self.qtbot, self.folder, self.window = qtbot, folder, None

    def open(self, settings=None, **choices):
        self.close()
        settings = settings or Settings(**{"input": DEMO, "recordings": str(self.folder)} | choices)
        self.window = Window(settings)
        self.window.show()
        self.window.activateWindow()
        self.wait(lambda: self.window.session.ready and self.window.isActiveWindow())
        return self.window

    def close(self):
        if self.window:
            self.window.close()
            self.window.deleteLater()
            self.window = None

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=240_000)  # a cold cache compiles

    def click(self, widget):
        assert widget.isVisible() and widget.isEnabled()
        self.qtbot.mouseClick(widget, Qt.LeftButton, pos=QPoint(8, widget.height() // 2))

    def press(self, key, modifier=Qt.NoModifier):
        self.qtbot.keyClick(self.window, key, modifier)

    def choose(self, choice, text):
        index = choice.findText(text)
        assert choice.isEnabled() and index >= 0
        choice.setCurrentIndex(index)
        choice.activated.emit(index)

    def drop(self, widget, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        for kind in (QDragEnterEvent, QDropEvent):
            event = kind(QPoint(3, 3), Qt.CopyAction, data, Qt.LeftButton, Qt.NoModifier)
            QApplication.sendEvent(widget, event)

    def start(self):
        self.press(Qt.Key_Space)
        self.wait(lambda: self.window.session.host)
        return self.window.session.host

    def play(self, path):
        self.drop(self.window, path)
        session = self.window.session
        self.wait(lambda: session.host and session.input == Input("file", str(path)))
        return session.host

    def let_pass(self, seconds):
        """Of audio, however long that takes."""
        rig, rate = self.window.session.host.desk.rig, self.window.session.host.desk.sample_rate
        end = rig.frames + seconds * rate
        self.wait(lambda: rig.frames >= end)


@contextmanager
def user_at(qtbot, folder):
    if not QApplication.instance().styleSheet():
        dress(QApplication.instance())
    user = User(qtbot, folder / "recordings")
    try:
        yield user
    finally:
        user.close()


@pytest.fixture
def user(qtbot, tmp_path):
    with user_at(qtbot, tmp_path) as user:
        yield user


def write(path, audio):
    soundfile.write(path, audio, RATE, "FLOAT")
    return path


@pytest.fixture
def tone(tmp_path):
    return write(tmp_path / "tone.wav", 0.5 * np.sin(2 * np.pi * 1000 * np.arange(RATE) / RATE))


def gains(host):
    return host.desk.playing.deck.mixer.targets.tolist()


def recorded(folder):
    """The sum of the stems, which is the input."""
    return sum(soundfile.read(path, dtype="float32")[0] for path in folder.glob("*.wav"))


def test_the_demo_starts_unheard_and_the_mixer_reaches_the_engine(user):
    window = user.open()
    assert not window.session.running
    host = user.start()
    flute, guitar, drums = window.stage.strips
    assert [strip.source for strip in window.stage.strips] == ["flute", "guitar", "drums"]
    assert not window.header.monitor.isChecked() and not len(host.desk.rig.routing)

    user.click(guitar.solo)
    assert gains(host) == [0, 1, 0]
    user.press("2")
    user.press("3", Qt.AltModifier)
    user.qtbot.keyClick(flute.fader, Qt.Key_PageDown)
    assert gains(host) == pytest.approx([10 ** (-3 / 20), 1, 0])
    assert (flute.gain.text(), drums.mute.isChecked()) == ("−3.0 dB", True)
    user.press("B")
    assert gains(host) == [1, 1, 1]
    user.press("B")
    user.qtbot.keyClick(guitar.fader, Qt.Key_Home)
    assert (guitar.gain.text(), gains(host)[1:]) == ("off", [0, 0])

    user.choose(window.stage.master.latency, "20 ms")
    user.wait(lambda: "Latency 20.0 ms" in window.status.figures.text())
    assert window.session.host is host
    user.press(Qt.Key_Space)
    assert (window.session.host, window.status.figures.text()) == (None, "Stopped")


def test_a_tone_shows_at_its_frequency_and_level_in_its_sources_colour(user, tone, trio_path):
    window = user.open(preset=str(trio_path))
    user.play(tone)
    stage, meter = window.stage, window.stage.master.meters[0]
    user.wait(lambda: stage.spectrogram.columns > 100 and meter.level.rms_dbfs > -9.1)
    assert (meter.level.rms_dbfs, meter.held_dbfs) == pytest.approx((-9.03, -6.02), abs=0.1)
    assert not meter.clipped

    user.press("F")
    frozen = stage.spectrogram.columns
    user.let_pass(0.2)
    assert stage.spectrogram.columns == frozen

    def newest_column(lane):
        image = lane.grab().toImage()
        return np.array(
            [image.pixelColor(image.width() - 1, y).getRgb()[:3] for y in range(image.height())]
        )

    column = newest_column(stage.spectrogram)
    brightest = column.sum(axis=1).argmax()
    assert 1 - brightest / len(column) == pytest.approx(height_of(1000), abs=4 / ROWS)
    red, green, blue = column[brightest]
    assert red > green > blue  # the flute's orange
    assert np.argmax([newest_column(lane).max() for lane in stage.lanes]) == 0

    user.press("F")
    user.press("V")
    user.wait(lambda: stage.bases.exhibit.heights.any())
    assert stage.bases.isVisible() and not stage.spectrogram.isVisible()
    assert stage.bases.exhibit.heights.argmax() < window.session.console.preset.bases.counts[0]


def test_the_clip_light_stays_on_until_it_is_clicked(user, tone, tmp_path):
    window = user.open()
    meter = window.stage.master.meters[0]
    user.play(write(tmp_path / "loud.wav", np.tile([1.0, -1.0], 4800)))
    user.wait(lambda: meter.clipped)
    user.play(tone)
    user.let_pass(0.1)
    assert meter.clipped
    user.click(meter)
    user.let_pass(0.1)
    assert not meter.clipped


def test_the_seek_bar_moves_the_file_and_stopping_keeps_the_place(user, tmp_path):
    window = user.open()
    host = user.play(write(tmp_path / "long.wav", np.zeros(100 * RATE)))
    user.qtbot.mouseClick(window.transport.seek, Qt.LeftButton)  # its middle
    user.wait(lambda: host.position_seconds > 49 and window.transport.place.text() > "0:49")
    assert host.position_seconds - host.status().seconds < 51
    assert window.transport.place.text().endswith("/ 1:40")
    user.press(Qt.Key_Space)
    assert user.start().position_seconds > 49


def test_presets_swap_under_a_recording_and_closing_loses_none_of_it(
    user, trio_path, mixture, tmp_path
):
    window = user.open(preset=str(trio_path))
    host = user.play(write(tmp_path / "song.wav", mixture))
    user.press("R")
    user.let_pass(0.5)
    user.choose(window.header.preset, "drums")
    assert [strip.source for strip in window.stage.strips] == ["drums", "rest"]
    user.wait(lambda: host.desk.playing.preset is window.session.console.preset)
    user.press("V")
    user.wait(lambda: window.stage.bases.exhibit.heights.any())
    user.wait(lambda: window.transport.recording.seconds > 1.2)
    recording = window.transport.recording
    assert window.session.host is host
    assert str(recording.folder) in window.status.message.text()
    user.close()

    (folder,) = user.folder.iterdir()
    assert {path.stem for path in folder.glob("*.wav")} == {"flute", "guitar", "drums"}
    first, second = recorded(folder), recorded(folder / "part-2")
    assert len(first) + len(second) == round(recording.seconds * RATE)
    looped = np.tile(mixture, 2 + len(first) // len(mixture))
    excerpt = first[1000:]
    assert np.allclose(looped[lag(looped, excerpt) :][: len(excerpt)], excerpt, atol=1e-6)


def test_a_change_of_input_goes_on_in_new_files(user, tone, tmp_path):
    window = user.open(preset="drums")
    user.play(tone)
    user.click(window.transport.record)
    recording = window.transport.recording
    user.wait(lambda: recording.seconds)
    soundfile.write(tmp_path / "stereo.wav", np.full((8000, 2), 0.25), 16000)
    user.play(tmp_path / "stereo.wav")
    user.let_pass(0.2)
    user.click(window.transport.record)
    parts = [soundfile.info(recording.folder / part / "rest.wav") for part in ("", "part-2")]
    assert [(part.samplerate, part.channels) for part in parts] == [(RATE, 1), (16000, 2)]
    assert sum(part.duration for part in parts) == pytest.approx(recording.seconds)


def test_mistakes_show_their_cause_and_leave_the_sound_alone(user, tone, tmp_path):
    window = user.open(preset="drums", recordings=str(tone))
    host = user.play(tone)
    for name, cause in [("<b>a.wav", "not audio"), ("b.rtsep", "damaged or not a preset")]:
        (tmp_path / name).write_text("not what it claims to be")
        user.drop(window, tmp_path / name)
        user.wait(window.banner.isVisible)
        assert cause in window.banner.message.text() and name in window.banner.message.text()
        user.press(Qt.Key_Escape)
        assert not window.banner.isVisible()
    user.press("R")
    user.wait(window.banner.isVisible)
    assert "Cannot write" in window.banner.message.text()
    assert not window.transport.record.isChecked()
    user.let_pass(0.1)
    assert (window.session.host, window.header.preset.currentText()) == (host, "drums")
    assert window.header.input.currentText() == "tone.wav"


def test_an_output_that_will_not_open_does_not_end_the_recording(user):
    window = user.open(output="Unplugged")
    user.press("R")
    recording = window.transport.recording
    user.wait(lambda: recording.seconds)
    window.session.set_monitoring(True)  # its button is disabled where there is no output at all
    user.wait(lambda: (recording.folder / "part-2").exists() and window.banner.isVisible())
    assert "'Unplugged' is not connected" in window.banner.message.text()
    assert window.transport.recording is recording and not window.header.monitor.isChecked()


def test_choices_are_remembered_and_saving_overwrites_nothing(user, tone, trio_path, monkeypatch):
    window = user.open()
    user.play(tone)
    user.drop(window, trio_path)
    window.stage.strips[1].fader.move_to(-12)
    user.choose(window.stage.master.latency, "40 ms")
    window.resize(950, 610)
    user.close()

    window = user.open(load_settings())
    assert window.height() == 610
    assert (window.header.input.currentText(), window.session.running) == ("tone.wav", False)
    assert window.header.preset.currentText() == "trio"
    assert window.stage.master.latency.currentText() == "40 ms"
    assert gains(user.start()) == pytest.approx([1, 10 ** (-12 / 20), 1])

    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: ("../mine", True))
    for _ in range(2):
        user.press("S", Qt.ControlModifier)
    assert sorted(path.stem for path in user_folder().iterdir()) == ["_._mine", "_._mine-2"]
    saved = rtsep.load_preset(window.header.preset.currentText())
    assert (saved.faders_db, saved.settings.latency_ms) == ((0, -12, 0), 40)


@pytest.mark.parametrize("content", [b"\xff\x00", b'{"preset": 3}', b"[" * 9999])
def test_damaged_settings_give_the_defaults_and_are_set_aside(content):
    settings_path().parent.mkdir(parents=True)
    settings_path().write_bytes(content)
    assert load_settings() == Settings()
    assert settings_path().with_suffix(".damaged").read_bytes() == content


@pytest.mark.parametrize("preset", ["gone", "drums"])
def test_settings_that_no_longer_fit_are_passed_over(user, preset):
    stale = {
        "input": {"kind": "device", "name": "Unplugged"},
        "preset": preset,
        "mixes": {"drums": {"faders": {"gains_db": {"tuba": 99}}}},
        "geometry": "AAAA",
    }
    settings_path().parent.mkdir(parents=True)
    settings_path().write_text(json.dumps(stale))
    window = user.open(load_settings())
    console = window.session.console
    assert console.name == (default_preset() if preset == "gone" else "drums")
    assert tuple(console.faders.gains_db.values()) == console.preset.faders_db
    assert window.header.input.currentText() == "Unplugged (not connected)"
    user.press(Qt.Key_Space)
    user.wait(window.banner.reconnect.isVisible)
    assert "'Unplugged' is not connected" in window.banner.message.text()


def test_eight_long_names_fit_the_smallest_window_as_plain_text(user, trio, tmp_path):
    names = tuple(f"<img src=x> & {number} " + "long " * 36 for number in range(8))
    bases = replace(trio.bases, counts=np.full(8, len(trio.bases.spectra) // 8, np.int32))
    preset = replace(trio, sources=names, faders_db=(0.0,) * 8, bases=bases, scores_db={})
    window = user.open(preset=str(preset.save(tmp_path / f"{'w' * 200}.rtsep")))
    user.press("T")
    window.banner.show_error(rtsep.DeviceError("Lost it."))
    window.resize(900, 600)
    user.qtbot.wait(50)
    needed = window.layout().minimumSize()
    assert needed.width() <= window.width() == 900 and needed.height() <= window.height() == 600
    for strip, lane in zip(window.stage.strips, window.stage.lanes, strict=True):
        assert (strip.y(), strip.height()) == (lane.y(), lane.height())
        assert all(strip.rect().contains(x.geometry()) for x in (strip.solo, strip.fader))
        assert strip.fader.width() > 100 and lane.width() > 200

    assert {label.textFormat() for label in window.findChildren(QLabel)} == {Qt.PlainText}
    tip = QTextDocument()
    tip.setHtml(window.stage.strips[0].findChild(ShortLabel).toolTip())
    assert tip.toPlainText() == names[0]
    for control in window.findChildren((QAbstractButton, QComboBox, QLineEdit, QSlider)):
        assert control.accessibleName()


def test_without_a_display_one_line_points_to_the_terminal(cli):
    env = {"QT_QPA_PLATFORM": "xcb", "DISPLAY": ""}
    cli(env=env, error="there is no display; `rtsep live` runs in a terminal")


POP_UPS = """
from rtsep.gui.app import connect_to_display
from rtsep.gui.settings import Settings
from rtsep.gui.window import Window

application = connect_to_display(print)
window = Window(Settings())
window.show()
window.header.preset.showPopup()
window.menu.popup(window.pos())
application.processEvents()
print(application.platformName(), window.grab().width())
window.close()
"""


def test_lists_and_menus_open_on_a_real_high_dpi_display():
    xvfb = "Xvfb", "-displayfd", "1", "-screen", "0", "2560x1600x24", "-nolisten", "tcp"
    with running(*xvfb, stdout=subprocess.PIPE) as display:
        env = {"DISPLAY": f":{int(display.stdout.readline())}", "QT_SCALE_FACTOR": "2"}
        env = os.environ | env | {"QT_QPA_PLATFORM": "xcb"}
        printed = subprocess.check_output([sys.executable, "-c", POP_UPS], env=env, timeout=240)
    assert printed == b"xcb 2360\n"


def test_the_command_opens_the_window_and_a_signal_closes_it_cleanly():
    with running(*command(), stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: process.poll() is not None or settings_path().exists())
        settings_path().unlink()
        process.send_signal(signal.SIGTERM)
        errors = process.communicate(timeout=60)[1]
    assert (process.returncode, "Traceback" in errors) == (0, False)
    assert load_settings().geometry


def test_a_method_splits_the_demo_and_the_field_shows_where_its_sources_sit(user):
    window = user.open()
    field = window.stage.master.field
    user.start()
    user.let_pass(1)
    user.wait(lambda: field.isVisible() and all(field.positions.values()))
    flute, guitar, drums = (position.pan for position in field.positions.values())
    assert flute < -0.2 < drums < 0.2 < guitar

    user.press("V")
    user.choose(window.header.preset, "3 by position (duet)")
    assert not window.bases.isEnabled() and window.stage.spectrogram.isVisible()
    user.wait(lambda: field.positions.get("source-3"))
    user.let_pass(1.5)
    pans = sorted(position.pan for position in field.positions.values())
    assert pans == pytest.approx([-5 / 9, 0, 5 / 9], abs=0.15)
    assert all(lane.history.max() > lane.history.min() for lane in window.stage.lanes)
    assert window.banner.isHidden()


def test_a_method_names_a_mono_input_and_identical_channels(user, mixture, tmp_path):
    window, method = user.open(preset="drums"), "2 by position (auxiva)"
    host = user.play(write(tmp_path / "mono.wav", mixture))
    user.choose(window.header.preset, method)
    assert "is mono" in window.banner.message.text()
    assert (window.header.preset.currentText(), window.session.host) == ("drums", host)
    assert window.stage.master.field.isHidden()

    user.play(write(tmp_path / "twice.wav", np.outer(mixture, [1, 1])))
    user.choose(window.header.preset, method)
    user.wait(lambda: window.banner.isVisible() and "same signal" in window.banner.message.text())
    user.drop(window, tmp_path / "mono.wav")
    user.wait(lambda: "is mono" in window.banner.message.text() and not window.session.running)
