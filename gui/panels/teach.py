"""The teaching panel: from examples to a preset that is saved and playing."""

from collections.abc import Callable
from functools import partial

from PyQt5.QtCore import pyqtSignal
from PyQt5.QtWidgets import QFrame, QScrollArea, QWidget

from rtsep import limits
from rtsep.gui.panels.lesson import LessonCard, MixtureCard
from rtsep.gui.state import tasks
from rtsep.gui.state.folders import library_path
from rtsep.gui.state.jobs import Job
from rtsep.gui.state.session import Session
from rtsep.gui.state.settings import Lesson
from rtsep.gui.widgets.controls import Button, Choice, Label, Option, ProgressBar
from rtsep.gui.widgets.enums import Policy, Qt
from rtsep.gui.widgets.layout import STRETCH, column, fill, row
from rtsep.gui.widgets.units import decibels
from rtsep.preset.model import Preset

_INTRODUCTION = (
    "Give a few seconds of a sound alone, and say whether to keep or remove it. "
    "One is enough: all else becomes “rest”."
)
_DISCOVERY = (
    "Give a few seconds in which all the sources sound. They are told apart by timbre, "
    "less well than with an example of each."
)
_UNSCORED = "A mixture alone gives no score: solo each source to hear what it holds."
_VERDICTS_DB = {"good": 6.0, "fair": 3.0, "poor": float("-inf")}
_MAX_NAME = 60
_COUNTS = range(int(limits.SOURCES.low), int(limits.SOURCES.high) + 1)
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
        self._title = self._remark = ""  # of the preset that is being learned
        self.alone = Button("Each alone", lambda _: self._show_way(together=False), latching=True)
        self.together = Button(
            "All together", lambda _: self._show_way(together=True), latching=True
        )
        self.mixture = MixtureCard(session)
        self.count = Choice("Number of sources", lambda _: None)
        self.count.offer({count: f"{count} sources" for count in _COUNTS}, _COUNTS[0])
        self.add = Button("+ Add a source", self._add_lesson, name="Add a source", role="quiet")
        self.extend = Option("Add to the current preset", "A new source, or more of one it has")
        self.refine = Option(
            "Refine for a minute", "Train the neural network on two sounds or more"
        )
        self.learn = Button("Learn", self._learn_or_cancel, role="primary")
        self.progress, self.result = ProgressBar("Learning"), Label(role="dim", wrap=True)
        self._list = column()
        self._lessons, self._discovery = QWidget(), QWidget()
        fill(self._lessons, column(self._list, self.add))
        fill(self._discovery, column(self.mixture, self.count))
        sheet, self._scroll = QWidget(), QScrollArea()
        fill(sheet, column(self._lessons, self._discovery, STRETCH))
        self._scroll.setWidget(sheet)
        self._scroll.setWidgetResizable(True)
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarAlwaysOff)
        self._introduction = Label(role="dim", wrap=True)
        ways = row(self.alone, self.together, spacing=0)
        for button in (self.learn, self.alone, self.together):
            button.setSizePolicy(Policy.Expanding, Policy.Fixed)
        head = Label("Teach new sounds", "name"), ways, self._introduction
        foot = self.result, self.progress, self.extend, self.refine, self.learn
        fill(self, column(*head, self._scroll, *foot, spacing=8), 10, 10)
        self.setFixedWidth(284)
        self.job.progressed.connect(self._show_progress)
        self.job.finished.connect(self._adopt)
        self.job.failed.connect(lambda error: self._conclude(str(error), "alarm"))
        self.mixture.changed.connect(self._refresh)
        session.console.preset_changed.connect(self._follow_preset)
        lessons = session.settings.lessons
        lessons += [Lesson() for _ in range(2 - len(lessons))]
        for lesson in lessons:
            self._add_card(lesson)
        self._show_way(together=False)
        self._follow_preset()

    def begin(self, keep: bool, name: str) -> None:
        """Open with a card of this name, for a sound to keep or to remove."""
        self._show_way(together=False)
        unused = (card for card in self.cards if not (card.lesson.name or card.lesson.examples))
        card = next((card for card in self.cards if card.lesson.name == name), next(unused, None))
        if not card and len(self.cards) < limits.SOURCES.high:
            self._add_lesson()
            card = self.cards[-1]
        if card:
            card.name.setText(name)
            card.set_keep(keep)
        self.show()

    def _follow_preset(self) -> None:
        """A method has learned nothing to add to."""
        learned = not self._session.console.preset.method
        self.extend.setChecked(self.extend.isChecked() and learned)
        self.extend.setEnabled(learned)

    def _show_way(self, *, together: bool) -> None:
        self.alone.setChecked(not together)
        self.together.setChecked(together)
        self._introduction.setText(_DISCOVERY if together else _INTRODUCTION)
        self._discovery.setVisible(together)
        for widget in (self._lessons, self.extend, self.refine):
            widget.setVisible(not together)
        self._refresh()

    def _shown_cards(self) -> list[LessonCard]:
        return [self.mixture] if self.together.isChecked() else self.cards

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
        cards = self._shown_cards()
        recording = any(card.take for card in cards)
        for way in (self.alone, self.together):
            way.setEnabled(way.isChecked() or not recording)
        for card in cards:
            card.record.setEnabled(bool(card.take) or not recording)
            card.play.setEnabled(not recording)
            if recording:
                card.audition.stop()
        has_examples = any(card.lesson.examples for card in cards)
        self.add.setVisible(len(self.cards) < limits.SOURCES.high)
        self.learn.setText("Cancel" if self.job.running else "Learn")
        self.learn.setEnabled(self.job.running or (has_examples and not recording))
        self.edited.emit()

    def _learn_or_cancel(self) -> None:
        if self.job.running:
            self.job.cancel()
            self._conclude("Cancelled. The examples are kept.")
        elif self.together.isChecked():
            count = _COUNTS[self.count.currentIndex()]
            task = partial(tasks.discover, self.mixture.lesson.examples, count)
            self._start(task, f"{count} discovered", _UNSCORED)
        else:
            self._learn_lessons()

    def _learn_lessons(self) -> None:
        examples: dict[str, list[str]] = {}
        for lesson in (card.lesson for card in self.cards):
            if bool(lesson.name) != bool(lesson.examples):
                need = f"{lesson.name!r} an example" if lesson.name else "every source a name"
                self._conclude(f"Give {need} first.", "alarm")
                return
            if lesson.name:
                examples.setdefault(lesson.name, []).extend(lesson.examples)
        keep = {card.lesson.name for card in self.cards if card.lesson.name and card.lesson.keep}
        console = self._session.console
        base = console.path if self.extend.isChecked() else None
        title = " + ".join([console.title] * bool(base) + list(examples))[:_MAX_NAME]
        refine_seconds = REFINE_SECONDS * self.refine.isChecked()
        self._start(partial(tasks.learn, examples, keep, base, refine_seconds), title)

    def _start(self, task: Callable[..., Preset], title: str, remark: str = "") -> None:
        self._title, self._remark = title, remark
        self.job.start(task)
        self._show_progress("Starting", 0)
        self._refresh()

    def _show_progress(self, stage: str, fraction: float) -> None:
        self.result.say(f"{stage}…", "dim")
        self.progress.show_fraction(fraction)

    def _adopt(self, preset: Preset) -> None:
        self._conclude("")
        with self._session.reporting():
            path = preset.save(library_path(self._title))
            self._session.console.load_new(path)
            self._conclude(f"Saved as “{path.stem}”.\n{self._remark or report(preset)}".strip(), "")

    def _conclude(self, message: str, role: str = "dim") -> None:
        self.progress.hide()
        self.result.say(message, role)
        self._refresh()

    def tick(self) -> None:
        for card in (*self.cards, self.mixture):
            card.tick()

    def finish(self) -> None:
        """Keep what has been recorded of a take, and give up learning."""
        self.job.cancel()
        for card in (*self.cards, self.mixture):
            card.set_recording(False)
