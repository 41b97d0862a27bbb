"""The real window, off screen, driven by clicks, keys and drops."""

import os
from contextlib import contextmanager

import numpy as np
import pytest
import soundfile
from conftest import RATE
from PyQt5.QtCore import QMimeData, QPoint, Qt, QUrl
from PyQt5.QtGui import QDragEnterEvent, QDropEvent
from PyQt5.QtWidgets import (
    QApplication,
)

from rtsep.gui.desktop.application import find_qt_plugins
from rtsep.gui.state.choices import DEMO
from rtsep.gui.state.settings import Input, WindowSettings
from rtsep.gui.widgets.theme import dress
from rtsep.gui.window import Window

os.environ["QT_QPA_PLATFORM"] = "offscreen"
find_qt_plugins()


class User:
    """Does what a person at the window could."""

    def __init__(self, qtbot, folder):
        self.qtbot, self.folder, self.window = qtbot, folder, None

    def open(self, settings=None, **choices):
        self.close()
        settings = settings or WindowSettings(
            **{"input": DEMO, "recordings": str(self.folder)} | choices
        )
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
        graph, rate = (
            self.window.session.host.controller.graph,
            self.window.session.host.controller.sample_rate,
        )
        end = graph.frames + seconds * rate
        self.wait(lambda: graph.frames >= end)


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
    return host.controller.playing.instance.mixer.targets.tolist()


def recorded(folder):
    """The sum of the stems, which is the input."""
    return sum(soundfile.read(path, dtype="float32")[0] for path in folder.glob("*.wav"))
