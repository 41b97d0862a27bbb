"""The window on a display: opening, fitting and closing."""

import os
import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
from conftest import command
from jack_server import running, wait_until
from PyQt5.QtCore import Qt
from PyQt5.QtGui import QTextDocument
from PyQt5.QtWidgets import (
    QAbstractButton,
    QComboBox,
    QLabel,
    QLineEdit,
    QSlider,
)
from window_user import user as user

import rtsep
from rtsep.estimators.nmf.estimator import Nmf
from rtsep.gui.state.settings import load_settings, settings_path
from rtsep.gui.widgets.controls import ShortLabel
from rtsep.preset.library import user_folder


def test_eight_long_names_fit_the_smallest_window_as_plain_text(user, trio, tmp_path):
    names = tuple(f"<img src=x> & {number} " + "long " * 36 for number in range(8))
    bases = replace(trio.find(Nmf), counts=np.full(8, len(trio.find(Nmf).spectra) // 8, np.int32))
    preset = replace(trio, sources=names, faders_db=(0.0,) * 8, estimators=(bases,), scores_db={})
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
from rtsep.gui.state.settings import WindowSettings
from rtsep.gui.window import Window

application = connect_to_display(print)
window = Window(WindowSettings())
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


QUIT = """
from PyQt5.QtCore import QEvent, QTimer
from rtsep.gui import app
from rtsep.gui.desktop.instance import Instance

application = app.connect_to_display(print)
QTimer.singleShot(0, lambda: application.sendEvent(application, QEvent(QEvent.Type(20))))
app.run(application, Instance(), [], hidden=False)
"""


def test_the_systems_request_to_quit_ends_it():
    subprocess.run([sys.executable, "-c", QUIT], check=True, timeout=240)
    assert load_settings().geometry


def test_the_command_opens_the_window_and_a_signal_closes_it_cleanly():
    with running(*command(), stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: process.poll() is not None or settings_path().exists())
        settings_path().unlink()
        process.send_signal(signal.SIGTERM)
        errors = process.communicate(timeout=60)[1]
    assert (process.returncode, "Traceback" in errors) == (0, False)
    assert load_settings().geometry


def test_hidden_it_runs_on_and_draws_nothing(user, trio):
    trio.save(user_folder() / "R&B.rtsep")
    window = user.open()
    user.start()
    user.wait(lambda: window.stage.spectrogram.columns)
    window.hide()
    columns = window.stage.spectrogram.columns
    user.let_pass(0.3)
    assert window.stage.spectrogram.columns == columns

    actions = {action.text(): action for action in window.tray.presets.actions()}
    actions["R&&B"].trigger()
    window.tray.bypass.trigger()
    assert window.session.console.name == "R&B" and window.stage.master.bypass.isChecked()
    window.tray.open.trigger()
    user.wait(lambda: window.stage.spectrogram.columns > columns)


def test_the_detail_and_the_help_are_one_key_away(user):
    window = user.open()
    assert window.welcome.isVisible() and not window.stage.isVisible()
    user.click(window.welcome.demo)
    assert window.stage.isVisible() and not window.views.bases.isVisible()
    user.press("D")
    assert window.views.bases.isVisible()
    user.press(Qt.Key_F1)
    assert "choose the microphone rtsep" in window.menu.help.text.toPlainText()
    window.menu.help.close()
