"""One source that is being taught: its name, its examples, and the recording of another."""

import math
import os
from functools import partial
from pathlib import Path

from PyQt5.QtCore import pyqtSignal
from PyQt5.QtGui import QDragEnterEvent, QDropEvent
from PyQt5.QtWidgets import QFileDialog, QFrame, QLineEdit

from rtsep import limits
from rtsep.gui.plots.meter import Meter
from rtsep.gui.state.audition import Audition
from rtsep.gui.state.recording import COUNTDOWN_SECONDS, TAKE_SECONDS, Take
from rtsep.gui.state.session import Session
from rtsep.gui.state.settings import Lesson
from rtsep.gui.widgets.controls import Button, ShortLabel, describe, dropped_paths, plain_tip
from rtsep.gui.widgets.layout import STRETCH, column, fill, row
from rtsep.hosts.tracks import FileTrack

_SILENT_DBFS, _QUIET_DBFS, _CLIPPING_DBFS = -75, -40, -0.1


def judge(peak_dbfs: float) -> str:
    """What is wrong with a level, if anything."""
    if peak_dbfs >= _CLIPPING_DBFS:
        return "clipping: turn it down"
    return "too quiet: move closer" if peak_dbfs < _QUIET_DBFS else ""


class LessonCard(QFrame):
    changed = pyqtSignal()
    removed = pyqtSignal()
    _SUBJECT, _INVITATION = "this source alone", "Record it alone, or drop files here"

    def __init__(self, session: Session, lesson: Lesson) -> None:
        super().__init__()
        self._session, self.lesson = session, lesson
        self.take: Take | None = None
        self.name, self.note = QLineEdit(lesson.name), ShortLabel(role="dim")
        self.name.setPlaceholderText("Name, such as violin")
        self.name.setMaxLength(int(limits.NAME_LENGTH.high))
        self.name.textChanged.connect(self._rename)
        self.name.returnPressed.connect(self.name.clearFocus)
        describe(self.name, "Name of the source")
        self.record = Button(
            "● Record",
            self.set_recording,
            name="Record an example",
            tip=f"{TAKE_SECONDS} s of {self._SUBJECT}, after a count of {COUNTDOWN_SECONDS}",
            role="record",
            latching=True,
        )
        self.record.setFixedWidth(88)
        browse = Button("Add files…", self._browse, tip="Or drop files and folders here")
        self._undo = Button("Undo", self._forget_last, tip="Leave the last one out", role="quiet")
        self._remove = Button("✕", self.removed.emit, name="Delete this card", role="flat")
        self.meter = Meter("Example", "accent", ground="back")
        self.meter.hide()
        self.audition = Audition(session)
        self.play = Button("▶ Play", self._play, name="Play the examples", latching=True)
        self.keep, self.reject = (
            Button(text, partial(self._choose, keep), tip=tip, latching=True)
            for text, keep, tip in (
                ("Keep", True, "It starts on, and what was not taught starts off"),
                ("Remove", False, "It starts off"),
            )
        )
        self.set_keep(lesson.keep)
        wishes = row(self.keep, self.reject, STRETCH, self.play, spacing=0)
        buttons = row(self.record, browse, STRETCH, self._undo, spacing=4)
        fill(
            self, column(row(self.name, self._remove), buttons, wishes, self.meter, self.note), 8, 8
        )
        self.setAcceptDrops(True)
        self._summarise()

    def set_keep(self, keep: bool) -> None:
        self.lesson.keep = keep
        self.keep.setChecked(keep)
        self.reject.setChecked(not keep)

    def _choose(self, keep: bool, _: bool) -> None:
        self.set_keep(keep)
        self.changed.emit()

    def _play(self, on: bool) -> None:
        if on:
            self.audition.start(self.lesson.examples)
        else:
            self.audition.stop()

    def _rename(self, name: str) -> None:
        self.lesson.name = name.strip()
        self.changed.emit()

    def _say(self, text: str, fault: str = "") -> None:
        self.note.say(f"{text} · {fault}" if fault else text, "alarm" if fault else "dim")

    def _summarise(self, fault: str = "") -> None:
        count = len(self.lesson.examples)
        empty = "No example" if fault else self._INVITATION
        self._say(f"{count} example{'s' * (count > 1)}" if count else empty, fault)
        self.note.setToolTip(plain_tip("\n".join(self.lesson.examples)))
        self._undo.setVisible(bool(count))
        self.play.setVisible(bool(count))
        self.changed.emit()

    def _forget_last(self) -> None:
        self.lesson.examples.pop()
        self._summarise()

    def _browse(self) -> None:
        self.add_paths([Path(x) for x in QFileDialog.getOpenFileNames(self, "Add examples")[0]])

    def add_paths(self, paths: list[Path]) -> None:
        for path in paths:
            if os.path.isdir(path):
                self._add(path)
            else:
                check, on_error = partial(FileTrack, path), self._session.failed.emit
                self._session.worker.submit(check, lambda track: self._add(track.path), on_error)

    def _add(self, path: Path) -> None:
        if not self.lesson.name:
            self.name.setText(path.stem)
        if str(path) not in self.lesson.examples:
            self.lesson.examples.append(str(path))
        self._summarise()

    def set_recording(self, on: bool) -> None:
        self.audition.stop()
        self.record.setChecked(on)
        self.meter.setVisible(on)
        self.meter.rest()
        self.meter.clipped = False
        if on:
            self.take = Take(self.lesson.name or "example")
            self._session.record(self.take)
            self._say("Get ready")
            self.changed.emit()
        elif take := self.take:
            self.take = None
            self.record.setText("● Record")
            self._session.finish(take)
            peak_dbfs = 20 * math.log10(take.peak + 1e-10)
            if peak_dbfs < _SILENT_DBFS:
                self._summarise("silence: check the input" if take.seconds else "")
            else:
                self.lesson.examples += map(str, take.paths)  # several, if the stream reopened
                self._summarise(judge(peak_dbfs))

    def tick(self) -> None:
        self.audition.tick()
        self.play.setChecked(self.audition.playing)
        take, host = self.take, self._session.host
        if take and (take.done or take.failure or not self._session.running):
            self.set_recording(False)
        elif take and host:
            self.meter.show_level(host.controller.input_and_output_levels()[0])
            fault = judge(self.meter.held_dbfs)
            if take.countdown_seconds > 0:
                self.record.setText(str(math.ceil(take.countdown_seconds)))
                self._say("Get ready" if fault else "Get ready · good level", fault)
            else:
                self.record.setText(f"■ {math.ceil(TAKE_SECONDS - take.seconds)} s left")
                self._say("Recording" if fault else "Recording · good level", fault)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:  # type: ignore[override]
        event.setAccepted(bool(dropped_paths(event)))

    def dropEvent(self, event: QDropEvent) -> None:  # type: ignore[override]
        self.add_paths(dropped_paths(event))


class MixtureCard(LessonCard):
    """All the sources at once, which need no name."""

    _SUBJECT, _INVITATION = "the sources together", "Record them together, or drop files here"

    def __init__(self, session: Session) -> None:
        super().__init__(session, session.settings.mixture)
        for widget in (self.name, self._remove, self.keep, self.reject):
            widget.hide()
