"""The mixer, the pictures and the seek bar of the real window."""

import numpy as np
import pytest
from conftest import RATE
from PyQt5.QtCore import Qt
from window_user import gains, write
from window_user import tone as tone
from window_user import user as user

from rtsep.estimators.nmf.estimator import Nmf
from rtsep.gui.plots.colouring import ROWS, height_of


def test_the_demo_starts_unheard_and_the_mixer_reaches_the_engine(user):
    window = user.open()
    assert not window.session.running
    host = user.start()
    flute, guitar, drums = window.stage.strips
    assert [strip.source for strip in window.stage.strips] == ["flute", "guitar", "drums"]
    assert not window.header.monitor.isChecked() and not len(host.controller.graph.routing)
    user.wait(
        lambda: window.banner.listen.isVisible() or "no sound" in window.status.message.text()
    )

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
    assert stage.bases.exhibit.heights.argmax() < window.session.console.preset.find(Nmf).counts[0]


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
