"""Start, record and seek."""

from PyQt5.QtCore import QSignalBlocker, pyqtSignal
from PyQt5.QtWidgets import QWidget

from rtsep.gui.state.folders import recordings_folder
from rtsep.gui.state.recording import Recording
from rtsep.gui.state.session import Session
from rtsep.gui.widgets.controls import Button, Label, SeekBar, restyle
from rtsep.gui.widgets.layout import fill, row
from rtsep.gui.widgets.units import clock
from rtsep.hosts.player import Player

_SEEK_STEPS = 1000


class Transport(QWidget):
    announced = pyqtSignal(str)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._input = session, session.input
        self.recording: Recording | None = None
        self.start = Button(
            "",
            lambda: session.set_running(not session.running),
            name="Start or stop",
            tip="Start or stop",
            key="Space",
        )
        self.record = Button(
            "● Record stems",
            self._set_recording,
            name="Record stems",
            tip="Write each source to a file of its own, before the faders",
            key="R",
            role="record",
            latching=True,
        )
        self.start.setFixedWidth(92)
        self.record.setFixedWidth(128)
        self.seek, self.place = SeekBar("Position", _SEEK_STEPS), Label(role="dim")
        self.seek.setSingleStep(10)
        self.seek.setPageStep(100)
        self.seek.valueChanged.connect(self._seek)
        layout = row(self.start, self.record, self.seek, self.place)
        layout.insertSpacing(2, 71)  # the seek bar begins above the lanes
        layout.setStretchFactor(self.seek, 1)
        layout.addStretch()
        fill(self, layout)
        session.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        session = self._session
        self.start.setText("■ Stop" if session.running else "▶ Start")
        restyle(self.start, "role", "" if session.running else "primary")
        self.seek.setEnabled(isinstance(session.host, Player))
        for widget in (self.seek, self.place):
            widget.setVisible(session.input.kind != "device")
        if session.input != self._input:
            self._input = session.input
            self._show_place("", 0)
        if not session.running:
            self._set_recording(False)

    def _seek(self, step: int) -> None:
        if isinstance(player := self._session.host, Player):
            player.seek(player.track.seconds * step / _SEEK_STEPS)

    def _set_recording(self, on: bool) -> None:
        self.record.setChecked(on)
        if on:
            self.recording = Recording(recordings_folder(self._session.settings))
            self._session.record(self.recording)
            self.announced.emit(f"Recording to {self.recording.folder}")
        elif recording := self.recording:
            self.recording = None
            self.record.setText("● Record stems")
            self._session.finish(recording)
            saved = f"Recorded {clock(recording.seconds)} in {recording.folder}"
            self.announced.emit(saved if recording.seconds else "")

    def tick(self) -> None:
        if self.recording:
            self.record.setText(f"● {clock(self.recording.seconds)}")
            if self.recording.failure:
                self._set_recording(False)
        if isinstance(player := self._session.host, Player):
            position, length = player.position_seconds, player.track.seconds
            self._show_place(f"{clock(position)} / {clock(length)}", length and position / length)

    def _show_place(self, text: str, fraction: float) -> None:
        self.place.setText(text)
        if not self.seek.isSliderDown():
            with QSignalBlocker(self.seek):
                self.seek.setValue(round(_SEEK_STEPS * fraction))
