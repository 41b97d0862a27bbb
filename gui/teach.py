"""The teaching panel: from examples to a preset that is saved and playing."""

from functools import partial

from PyQt5.QtCore import pyqtSignal
from PyQt5.QtWidgets import QFrame, QScrollArea, QWidget

from rtsep import limits
from rtsep.gui import tasks
from rtsep.gui.enums import Policy, Qt
from rtsep.gui.jobs import Job
from rtsep.gui.lesson import LessonCard
from rtsep.gui.menu import library_path
from rtsep.gui.session import Session
from rtsep.gui.settings import Lesson
from rtsep.gui.widgets import (
    STRETCH,
    Button,
    Label,
    Option,
    ProgressBar,
    column,
    decibels,
    fill,
    restyle,
)
from rtsep.preset.model import Preset

_INTRODUCTION = (
    "Give each source a name and a few seconds of its sound alone. "
    "One source is enough: all else becomes “rest”."
)
_VERDICTS_DB = {"good": 6.0, "fair": 3.0, "poor": float("-inf")}
_MAX_NAME = 60
REFINE_SECONDS = 60


def report(preset: Preset) -> str:
    """How well the sources came apart, in a remix of audio that the preset had not heard."""
    lines = [
        f"{name[:20]}: {decibels(score_db)} dB, "
        + next(word for word, least_db in _VERDICTS_DB.items() if score_db >= least_db)
        for name, score_db in preset.scores_db.items()
    ]
    if any(line.endswith("poor") for line in lines):
        lines.append("More examples, or refining, may help.")
    return "\n".join(["Separation gained in a test mix:", *lines] if lines else [])


class TeachPanel(QFrame):
    edited = pyqtSignal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.job = session, Job(self)
        self.cards: list[LessonCard] = []
        self._title = ""  # of the preset that is being learned
        self.add = Button("+ Add a source", self._add_lesson, name="Add a source", role="quiet")
        self.extend = Option("Add to the current preset", "A new source, or more of one it has")
        self.refine = Option("Refine for a minute", "Train a tracker too, to separate better")
        self.learn = Button("Learn", self._learn_or_cancel, role="primary")
        self.learn.setSizePolicy(Policy.Expanding, Policy.Fixed)
        self.progress, self.result = ProgressBar("Learning"), Label(role="dim", wrap=True)
        self._list = column()
        sheet, self._scroll = QWidget(), QScrollArea()
        fill(sheet, column(self._list, self.add, STRETCH))
        self._scroll.setWidget(sheet)
        self._scroll.setWidgetResizable(True)
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarAlwaysOff)
        head = Label("Teach new sounds", "name"), Label(_INTRODUCTION, "dim", wrap=True)
        foot = self.result, self.progress, self.extend, self.refine, self.learn
        fill(self, column(*head, self._scroll, *foot, spacing=8), 10, 10)
        self.setFixedWidth(284)
        self.job.progressed.connect(self._show_progress)
        self.job.finished.connect(self._adopt)
        self.job.failed.connect(lambda error: self._conclude(str(error), "alarm"))
        lessons = session.settings.lessons
        lessons += [Lesson() for _ in range(2 - len(lessons))]
        for lesson in lessons:
            self._add_card(lesson)

    def _add_lesson(self) -> None:
        self._session.settings.lessons.append(lesson := Lesson())
        self._add_card(lesson)
        self.cards[-1].name.setFocus()

    def _add_card(self, lesson: Lesson) -> None:
        card = LessonCard(self._session, lesson)
        card.changed.connect(self._refresh)
        card.removed.connect(partial(self._remove, card))
        self.cards.append(card)
        self._list.addWidget(card)
        self._refresh()

    def _remove(self, card: LessonCard) -> None:
        card.set_recording(False)
        del self._session.settings.lessons[self.cards.index(card)]
        self.cards.remove(card)
        card.hide()
        card.deleteLater()
        self._refresh()

    def _refresh(self) -> None:
        recording = any(card.take for card in self.cards)
        for card in self.cards:
            card.record.setEnabled(bool(card.take) or not recording)
        has_examples = any(card.lesson.examples for card in self.cards)
        self.add.setVisible(len(self.cards) < limits.SOURCES.high)
        self.learn.setText("Cancel" if self.job.running else "Learn")
        self.learn.setEnabled(self.job.running or (has_examples and not recording))
        self.edited.emit()

    def _learn_or_cancel(self) -> None:
        if self.job.running:
            self.job.cancel()
            self._conclude("Cancelled. The examples are kept.")
            return
        examples: dict[str, list[str]] = {}
        for lesson in (card.lesson for card in self.cards):
            if bool(lesson.name) != bool(lesson.examples):
                need = f"{lesson.name!r} an example" if lesson.name else "every source a name"
                self._conclude(f"Give {need} first.", "alarm")
                return
            if lesson.name:
                examples.setdefault(lesson.name, []).extend(lesson.examples)
        console = self._session.console
        base = console.path if self.extend.isChecked() else None
        self._title = " + ".join([console.title] * bool(base) + list(examples))[:_MAX_NAME]
        refine_seconds = REFINE_SECONDS * self.refine.isChecked()
        self.job.start(partial(tasks.learn, examples, base, refine_seconds))
        self._show_progress("Starting", 0)
        self._refresh()

    def _show_progress(self, stage: str, fraction: float) -> None:
        self.result.setText(f"{stage}…")
        restyle(self.result, "role", "dim")
        self.progress.show_fraction(fraction)

    def _adopt(self, preset: Preset) -> None:
        self._conclude("")
        with self._session.reporting():
            path = preset.save(library_path(self._title))
            self._session.console.load_new(path)
            self._conclude(f"Saved as “{path.stem}”.\n{report(preset)}".strip(), "")

    def _conclude(self, message: str, role: str = "dim") -> None:
        self.progress.hide()
        self.result.setText(message)
        restyle(self.result, "role", role)
        self._refresh()

    def tick(self) -> None:
        for card in self.cards:
            card.tick()

    def finish(self) -> None:
        """Keep what has been recorded of a take, and give up learning."""
        self.job.cancel()
        for card in self.cards:
            card.set_recording(False)
