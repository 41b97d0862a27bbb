"""The menu, and the dialogs behind it."""

import os
from collections.abc import Callable
from pathlib import Path

from PyQt5.QtCore import QUrl
from PyQt5.QtGui import QDesktopServices, QKeySequence
from PyQt5.QtWidgets import QFileDialog, QInputDialog, QMenu, QWidget

from rtsep.gui.state.folders import library_path, recordings_folder
from rtsep.gui.state.session import Session
from rtsep.preset.archive import SUFFIX
from rtsep.preset.library import user_folder


class Menu(QMenu):
    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self._window, self._session = window, session
        self._add("Open an audio file…", self.open_audio, "Ctrl+O")
        self._add("Look for devices again", session.reconnect, "F5")
        self.addSeparator()
        self._add("Load a preset…", self.open_preset, "Ctrl+L")
        self._add("Save preset to the library…", self._ask_to_save, "Ctrl+S")
        self._add("Reset the faders", session.console.reset_mix, "Ctrl+0")
        self._add("Show the library", lambda: _reveal(user_folder()))
        self.addSeparator()
        self._add("Choose where to record…", self._choose_recordings)
        self._add("Show the recordings", lambda: _reveal(recordings_folder(session.settings)))
        self.addSeparator()
        self._add("Quit", window.close, "Ctrl+Q")
        window.addActions(self.actions())  # so that the keys work while the menu is shut

    def _add(self, text: str, act: Callable[[], object], key: str = "") -> None:
        self.addAction(text, act, QKeySequence(key))

    def open_audio(self) -> None:
        if path := QFileDialog.getOpenFileName(self._window, "Open an audio file")[0]:
            self._session.play_file(Path(path))

    def open_preset(self) -> None:
        kinds = f"Presets (*{SUFFIX})"
        if path := QFileDialog.getOpenFileName(self._window, "Load a preset", filter=kinds)[0]:
            self._session.load_preset(path)

    def _ask_to_save(self) -> None:
        console = self._session.console
        question = "Name, for the preset with its faders and latency as they are now:"
        name, accepted = QInputDialog.getText(
            self._window, "Save preset", question, text=f"my {console.title}"
        )
        if accepted and name.strip():
            with self._session.reporting():
                console.save(library_path(name.strip()))

    def _choose_recordings(self) -> None:
        settings = self._session.settings
        start = str(recordings_folder(settings))
        chosen = QFileDialog.getExistingDirectory(self._window, "Record into", start)
        settings.recordings = chosen or settings.recordings


def _reveal(folder: Path) -> None:
    nearest = next(each for each in (folder, *folder.parents) if os.path.exists(each))
    QDesktopServices.openUrl(QUrl.fromLocalFile(str(nearest)))
