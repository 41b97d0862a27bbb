"""The buttons that choose what the middle of the window shows."""

from PyQt5.QtCore import QEvent, QObject
from PyQt5.QtWidgets import QShortcut, QWidget

from rtsep.gui.panels.stage import Stage
from rtsep.gui.panels.teach import TeachPanel
from rtsep.gui.panels.welcome import Welcome
from rtsep.gui.state.session import Session
from rtsep.gui.widgets.controls import Button
from rtsep.gui.widgets.enums import EventKind
from rtsep.gui.widgets.layout import fill, row


class Views(QWidget):
    """The first screen gives way to the mixer as soon as anything is started."""

    def __init__(self, session: Session, welcome: Welcome, stage: Stage, teach: TeachPanel) -> None:
        super().__init__()
        self._session, self._welcome, self._stage, self._teach = session, welcome, stage, teach
        self.masks, self.bases = (
            Button(text, lambda _, x=shown: self._show_bases(x), tip=tip, role="tab", latching=True)
            for text, shown, tip in (
                ("Masks", False, "What goes to each source (V)"),
                ("Bases", True, "What the preset has learned (V)"),
            )
        )
        QShortcut("V", self, self._switch_picture)
        self.details = Button(
            "Details", self._show_details, tip="How the preset works", key="D", latching=True
        )
        self.freeze = Button(
            "Freeze",
            self._freeze,
            tip="Hold the picture; the sound goes on",
            key="F",
            latching=True,
        )
        self.teaching = Button(
            "Teach", teach.setVisible, tip="Teach new sounds", key="T", latching=True
        )
        self.home = Button(
            "Home", self._show_home, tip="The first screen, or the mixer", key="H", latching=True
        )
        tabs = row(self.masks, self.bases, spacing=0)
        fill(self, row(tabs, self.details, self.freeze, self.teaching, self.home))
        teach.installEventFilter(self)
        welcome.chosen.connect(lambda: self._show_home(False))
        session.began_anew.connect(lambda: self._show_home(False) if session.running else None)
        session.console.preset_changed.connect(self._follow_preset)
        self._show_details(session.settings.details)
        self._follow_preset()
        self._show_home(True)

    def eventFilter(self, _: QObject | None, event: QEvent) -> bool:  # type: ignore[override]
        """The teaching panel also opens by itself."""
        if event.type() in (EventKind.ShowToParent, EventKind.HideToParent):
            self.teaching.setChecked(not self._teach.isHidden())
            if self.teaching.isChecked():
                self._show_home(False)
        return False

    def _show_home(self, shown: bool) -> None:
        self.home.setChecked(shown)
        if shown:
            self._teach.hide()
        self._stage.setHidden(shown)
        self._welcome.setHidden(not shown)
        for button in (self.details, self.freeze):
            button.setHidden(shown)
        for tab in (self.masks, self.bases):
            tab.setHidden(shown or not self.details.isChecked())

    def _show_details(self, shown: bool) -> None:
        self.details.setChecked(shown)
        self._session.settings.details = self._stage.master.details = shown
        self._stage.master.show_preset()
        self._show_bases(shown and self.bases.isChecked())
        self._show_home(False)

    def _switch_picture(self) -> None:
        self._show_details(True)
        self._show_bases(self.masks.isChecked())

    def _show_bases(self, shown: bool) -> None:
        shown &= self.bases.isEnabled()
        self.masks.setChecked(not shown)
        self.bases.setChecked(shown)
        self._stage.show_bases(shown)

    def _freeze(self, frozen: bool) -> None:
        self._stage.frozen = frozen

    def _follow_preset(self) -> None:
        """A method has learned nothing: there are no bases to show."""
        self.bases.setEnabled(not self._session.console.preset.method)
        self._show_bases(self.bases.isChecked())
