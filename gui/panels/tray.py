"""The tray icon: the microphone's controls while the window is hidden."""

import sys
from collections.abc import Callable
from functools import partial

from PyQt5.QtWidgets import QAction, QMenu, QSystemTrayIcon, QWidget

from rtsep.gui.panels.menu import Menu
from rtsep.gui.state.call import CallState, call_state
from rtsep.gui.state.session import Session
from rtsep.gui.widgets.controls import plain_item
from rtsep.gui.widgets.enums import TrayReason
from rtsep.gui.widgets.theme import icon


class Tray(QSystemTrayIcon):
    """Desktops read tooltips and notifications as markup, so those hold no names."""

    def __init__(
        self, window: QWidget, session: Session, menu: Menu, show_window: Callable[[], None]
    ) -> None:
        super().__init__(icon("logo"), window)
        self._session, self._word, console = session, "", session.console
        own = QMenu(window)
        self.open = own.addAction("Show the window", show_window)
        own.addSeparator()
        self.virtual_mic = _switch(own, "Virtual microphone", session.set_virtual_mic)
        self.mute = _switch(own, "Mute", console.set_muted)
        self.bypass = _switch(own, "Bypass", console.set_bypassed)
        self.presets = QMenu("Preset", own)
        own.addMenu(self.presets)
        own.addSeparator()
        own.addActions([menu.autostart, menu.quit])
        own.aboutToShow.connect(self._offer_presets)
        own.aboutToShow.connect(menu.follow_autostart)
        self.setContextMenu(own)
        if sys.platform != "darwin":  # where any click opens the menu
            self.activated.connect(lambda why: show_window() if why == TrayReason.Trigger else None)
        console.preset_changed.connect(self._offer_presets)
        for changed in (session.changed, console.mix_changed):
            changed.connect(lambda: self.show_state(call_state(session)))
        self._offer_presets()

    def _offer_presets(self) -> None:
        session = self._session
        for action in self.presets.actions():  # not `clear`: one of them may have led here
            self.presets.removeAction(action)
            action.deleteLater()
        for name, title in session.console.titles().items():
            action = _switch(self.presets, plain_item(title), partial(self._choose, name))
            action.setChecked(name == session.console.name)

    def _choose(self, name: str, _: bool) -> None:
        self._session.load_preset(name)
        self._offer_presets()

    def show_state(self, state: CallState) -> None:
        session = self._session
        self.virtual_mic.setChecked(session.virtual_mic.on)
        self.mute.setChecked(session.console.muted)
        self.bypass.setChecked(session.console.bypassed)
        if state.word != self._word:
            self._word = state.word
            picture = icon("logo" if state.word in ("on", "unfiltered") else "logo-silent")
            picture.setIsMask(True)  # macOS then draws it in its menu bar's colour
            self.setIcon(picture)
            self.setToolTip(f"rtsep: the virtual microphone is {state.word}")

    def call_for_attention(self) -> None:
        self.showMessage("rtsep", "Something needs your attention. The window says what.")


def _switch(menu: QMenu, text: str, act: Callable[[bool], None]) -> QAction:
    action = QAction(text, menu)
    action.setCheckable(True)
    action.triggered.connect(act)
    menu.addAction(action)
    return action
