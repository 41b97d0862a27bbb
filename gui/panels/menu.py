"""The menu, and the dialogs behind it."""

import os
from collections.abc import Callable
from pathlib import Path

from PyQt5.QtCore import QUrl
from PyQt5.QtGui import QDesktopServices, QKeySequence
from PyQt5.QtWidgets import QAction, QFileDialog, QInputDialog, QMenu, QWidget

from rtsep.gui.desktop import autostart
from rtsep.gui.panels.help import Help
from rtsep.gui.state.folders import library_path, recordings_folder
from rtsep.gui.state.session import Session
from rtsep.gui.widgets.questions import confirm
from rtsep.hosts.virtual_mic.mic import parting_warning
from rtsep.preset.archive import SUFFIX
from rtsep.preset.library import user_folder

AUTOSTART = "Start the microphone at login"


class Menu(QMenu):
    def __init__(
        self, window: QWidget, session: Session, install_plugin: Callable[[], None]
    ) -> None:
        super().__init__(window)
        self._window, self._session = window, session
        self._add("Open an audio file…", self.open_audio, "Ctrl+O")
        self._add("Look for devices again", session.reconnect, "F5")
        self.addSeparator()
        self._add("Load a preset…", self.open_preset, "Ctrl+L")
        self._add("Save preset to the library…", self._ask_to_save, "Ctrl+S")
        self.export_plugin = self._add("Export as plugin", install_plugin)
        self._add("Reset the faders", session.console.reset_mix, "Ctrl+0")
        self._add("Show the library", lambda: _reveal(user_folder()))
        self.addSeparator()
        self._add("Choose where to record…", self._choose_recordings)
        self._add("Show the recordings", lambda: _reveal(recordings_folder(session.settings)))
        self.addSeparator()
        self.autostart = self._add(
            AUTOSTART, lambda: self.set_autostart(self.autostart.isChecked())
        )
        self.autostart.setCheckable(True)
        self.aboutToShow.connect(self.follow_autostart)
        self.follow_autostart()
        self._add("Help", self.show_help, "F1")
        self.quit = self._add("Quit", self._quit, "Ctrl+Q")
        self.help: Help | None = None
        window.addActions(self.actions())  # so that the keys work while the menu is shut

    def _add(self, text: str, act: Callable[[], None], key: str = "") -> QAction:
        action = QAction(text, self)
        action.setShortcut(QKeySequence(key))
        action.triggered.connect(lambda _: act())
        self.addAction(action)
        return action

    def follow_autostart(self) -> None:
        """The command line and the desktop's settings can change it too."""
        self.autostart.setChecked(autostart.is_on())

    def set_autostart(self, on: bool) -> None:
        self.autostart.setChecked(on)
        with self._session.reporting():
            autostart.switch(on)
        self.follow_autostart()

    def show_help(self) -> None:
        self.help = self.help or Help(self._window)
        self.help.show()
        self.help.raise_()

    def _quit(self) -> None:
        mic = self._session.virtual_mic.mic
        programs = mic.listeners() if mic else []
        if not programs or confirm(self._window, f"{parting_warning(programs)} Quit anyway?"):
            self._window.close()

    def ask_for_audio(self) -> Path | None:
        path = QFileDialog.getOpenFileName(self._window, "Open an audio file")[0]
        return Path(path) if path else None

    def open_audio(self) -> None:
        if path := self.ask_for_audio():
            self._session.play_file(path)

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
