"""The first screen: what people come for, in plain words."""

from collections.abc import Callable

from PyQt5.QtCore import pyqtSignal
from PyQt5.QtWidgets import QGridLayout, QWidget

from rtsep.gui.panels.menu import AUTOSTART, Menu
from rtsep.gui.panels.teach import TeachPanel
from rtsep.gui.state import goals
from rtsep.gui.state.choices import DEMO
from rtsep.gui.state.session import Session
from rtsep.gui.widgets.controls import Button, Label, Option
from rtsep.gui.widgets.enums import CENTRE, Policy, Qt
from rtsep.gui.widgets.layout import STRETCH, column, fill, row

_CARD_WIDTH = 290


def _card(title: str, explanation: str, act: Callable[[], None]) -> Button:
    card = Button("", act, name=title, role="goal")
    card.setAccessibleDescription(explanation)
    lines = Label(title, "goal"), Label(explanation, "explanation", wrap=True)
    for line in lines:
        line.setAttribute(Qt.WA_TransparentForMouseEvents)
    fill(card, column(*lines, STRETCH), 18, 16)
    card.setFixedWidth(_CARD_WIDTH)
    return card


class Welcome(QWidget):
    chosen = pyqtSignal()

    def __init__(self, session: Session, menu: Menu, teach: TeachPanel) -> None:
        super().__init__()
        self._session, self._menu, self._teach = session, menu, teach
        self.clean = _card(
            "Clean my microphone",
            "Take the background noise out of your calls and streams.",
            self._clean,
        )
        self.voice = _card(
            "Only my voice",
            "Talk for a few seconds, so that rtsep knows which sound to keep.",
            lambda: self._begin_teaching(keep=True, name="my voice"),
        )
        self.remove = _card(
            "Remove a sound",
            "Record a fan, a keyboard or a dog alone, and it is turned down.",
            lambda: self._begin_teaching(keep=False, name="unwanted sound"),
        )
        self.song = _card(
            "Split a song", "Open a file, and hear its vocals and its band apart.", self._split
        )
        self.demo = Button(
            "Try the demo", self._try_demo, tip="It needs no microphone", role="quiet"
        )
        self.autostart = Option(AUTOSTART, "Hidden, with the last microphone, preset and mix")
        self.autostart.setChecked(menu.autostart.isChecked())
        self.autostart.clicked.connect(menu.set_autostart)
        menu.autostart.toggled.connect(self.autostart.setChecked)
        grid = QGridLayout()
        grid.setSpacing(12)
        for place, card in enumerate((self.clean, self.voice, self.remove, self.song)):
            grid.addWidget(card, *divmod(place, 2))
        question = Label("What would you like to do?", "question")
        question.setAlignment(CENTRE)
        others = self.autostart, self.demo, Button("Help", menu.show_help, role="quiet")
        rows = row(STRETCH, grid, STRETCH), row(STRETCH, *others, STRETCH, spacing=14)
        fill(self, column(STRETCH, question, *rows, STRETCH, spacing=22))
        self.setSizePolicy(Policy.Expanding, Policy.Expanding)

    def _clean(self) -> None:
        goals.clean_microphone(self._session)
        self.chosen.emit()

    def _begin_teaching(self, *, keep: bool, name: str) -> None:
        self._session.set_input(self._session.choices.real_microphone)
        self._teach.begin(keep, name)
        self.chosen.emit()

    def _split(self) -> None:
        if path := self._menu.ask_for_audio():
            goals.split_song(self._session, path)
            self.chosen.emit()

    def _try_demo(self) -> None:
        self._session.set_input(DEMO)
        self._session.set_running(True)
        self.chosen.emit()
