"""Exporting the open file with the faders' mix: the button, and the bar that reports on it."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from PyQt5.QtWidgets import QFileDialog, QWidget

from rtsep.gui.panels.job_bar import JobBar
from rtsep.gui.state.export import Export
from rtsep.gui.state.folders import export_path
from rtsep.gui.state.session import Session
from rtsep.gui.widgets.controls import Button
from rtsep.io.formats import FORMATS

if TYPE_CHECKING:
    from rtsep.offline.files import Written

_KINDS = f"Audio and video ({' '.join(f'*{suffix}' for suffix in FORMATS)})"


class ExportBar(JobBar):
    job: Export

    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window, session, Export(window))
        tip = "Save the whole file with this mix, as audio or video"
        self.button = Button("Export…", self._ask, name="Export", tip=tip, key="Ctrl+E")
        self.button.setParent(window)  # or showing it would open a window of its own
        self.job.progressed.connect(lambda _, fraction: self.progress.show_fraction(fraction))
        self.job.finished.connect(self._show_result)
        session.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        super()._refresh()
        self.button.setVisible(self._session.input.kind == "file")
        self.button.setEnabled(not self.job.running)

    def _ask(self) -> None:
        source, console = Path(self._session.input.name), self._session.console
        proposed = export_path(source)
        name = QFileDialog.getSaveFileName(self.window(), "Export", str(proposed), _KINDS)[0]
        if not name:
            return
        # The dialog has asked about replacing the name that it gave, and no other.
        is_whole = Path(name).suffix.lower() in FORMATS
        output = Path(name if is_whole else name + proposed.suffix)
        force = is_whole and os.path.lexists(output)
        self.job.write(source, output, console.preset, console.faders, force)
        self.progress.show_fraction(0)
        self._say(f"Exporting {output.name}…")

    def _show_result(self, written: "Written") -> None:
        self._say("\n".join([f"Exported {written.paths[0]}", *written.notes]))
