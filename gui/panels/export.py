"""Exporting the open file with the faders' mix: the button, and the bar that reports on it."""

import os
from pathlib import Path

from PyQt5.QtWidgets import QFileDialog, QFrame, QWidget

from rtsep.gui.state.export import Export
from rtsep.gui.state.folders import export_path
from rtsep.gui.state.session import Session
from rtsep.gui.widgets.controls import Button, Label, ProgressBar
from rtsep.gui.widgets.layout import fill, row
from rtsep.io.formats import FORMATS
from rtsep.offline.files import Written

_KINDS = f"Audio and video ({' '.join(f'*{suffix}' for suffix in FORMATS)})"


class ExportBar(QFrame):
    """It stays after the export, with what there is to know about the file, until it is closed."""

    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self._session, self.job = session, Export(self)
        tip = "Save the whole file with this mix, as audio or video"
        self.button = Button("Export…", self._ask, name="Export", tip=tip, key="Ctrl+E")
        self.button.setParent(window)  # or showing it would open a window of its own
        self.message, self.progress = Label(wrap=True), ProgressBar("Exporting")
        self.cancel = Button("Cancel", self._cancel)
        self.progress.setFixedWidth(200)
        layout = row(self.message, self.progress, self.cancel)
        layout.setStretch(0, 1)
        fill(self, layout, 12, 3)
        self.job.progressed.connect(self._show_progress)
        self.job.finished.connect(self._show_result)
        self.job.failed.connect(self._fail)
        session.changed.connect(self._refresh)
        self.hide()
        self._refresh()

    def _refresh(self) -> None:
        self.button.setVisible(self._session.input.kind == "file")
        self.button.setEnabled(not self.job.running)
        self.cancel.setText("Cancel" if self.job.running else "Close")
        self.cancel.setAccessibleName(self.cancel.text())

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
        self._show_progress(output.name, 0)
        self.show()
        self._refresh()

    def _show_progress(self, name: str, fraction: float) -> None:
        self.message.setText(f"Exporting {name}…")
        self.progress.show_fraction(fraction)

    def _show_result(self, written: Written) -> None:
        self.message.setText("\n".join([f"Exported {written.paths[0]}", *written.notes]))
        self.progress.hide()
        self._refresh()

    def _fail(self, error: Exception) -> None:
        self._cancel()
        self._session.failed.emit(error)

    def _cancel(self) -> None:
        self.job.cancel()
        self.hide()
        self._refresh()
