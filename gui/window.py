"""The window: its parts, its two clocks, and what is dropped on it."""

from PyQt5.QtCore import QTimer
from PyQt5.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PyQt5.QtWidgets import QFrame, QShortcut

from rtsep.gui.panels.header import Header
from rtsep.gui.panels.menu import Menu
from rtsep.gui.panels.notices import Banner, StatusLine
from rtsep.gui.panels.stage import Stage
from rtsep.gui.panels.teach import TeachPanel
from rtsep.gui.panels.transport import Transport
from rtsep.gui.state.session import Session
from rtsep.gui.state.settings import WindowSettings, save_settings
from rtsep.gui.widgets.controls import Button, dropped_paths
from rtsep.gui.widgets.enums import Qt
from rtsep.gui.widgets.layout import column, fill, row
from rtsep.hosts.live import Live
from rtsep.preset.archive import SUFFIX

_FRAME_MS, _TICK_MS, _SAVE_MS = 19, 100, 1000
_HINT = "Press Start, or drop an audio file here"


class Window(QFrame):
    def __init__(self, settings: WindowSettings) -> None:
        super().__init__()
        session = self.session = Session(self, settings)
        self.menu = Menu(self, session)
        self.header, self.transport = Header(session, self.menu), Transport(session)
        self.stage, self.teach = Stage(session.console), TeachPanel(session)
        self.banner, self.status = Banner(self._reconnect), StatusLine()
        self._lay_out()

        self._frames, self._ticks, self._saving = QTimer(self), QTimer(self), QTimer(self)
        self._frames.setTimerType(Qt.PreciseTimer)
        self._frames.timeout.connect(self._draw)
        self._ticks.timeout.connect(self._tick)
        self._ticks.start(_TICK_MS)
        self._saving.setSingleShot(True)
        self._saving.timeout.connect(self._save)
        for edited in (session.changed, session.console.mix_changed, self.teach.edited):
            edited.connect(lambda: self._saving.start(_SAVE_MS))
        session.changed.connect(self._follow_session)
        session.console.preset_changed.connect(self._follow_preset)
        session.failed.connect(self.banner.show_error)
        session.began_anew.connect(self.banner.clear_error)
        session.compiler.progressed.connect(self.banner.show_compiling)
        session.compiler.finished.connect(self.banner.hide)
        self.transport.announced.connect(self.status.show_news)

        self.setWindowTitle("rtsep")
        self.setAcceptDrops(True)
        self.setMinimumSize(900, 600)
        self.resize(1180, 720)
        self.restoreGeometry(settings.geometry)
        self.setFocusPolicy(Qt.ClickFocus)  # a click elsewhere ends typing
        self.setFocus()
        self._follow_preset()
        self._follow_session()
        session.prepare()

    def _lay_out(self) -> None:
        self.masks, self.bases = (
            Button(text, lambda _, x=shown: self._show_bases(x), tip=tip, role="tab", latching=True)
            for text, shown, tip in (
                ("Masks", False, "What goes to each source (V)"),
                ("Bases", True, "What the preset has learned (V)"),
            )
        )
        QShortcut("V", self, lambda: self._show_bases(self.masks.isChecked()))
        self.freeze = Button(
            "Freeze",
            self._freeze,
            tip="Hold the picture; the sound goes on",
            key="F",
            latching=True,
        )
        self.teaching = Button(
            "Teach", self.teach.setVisible, tip="Teach new sounds", key="T", latching=True
        )
        tools = row(
            self.transport, row(self.masks, self.bases, spacing=0), self.freeze, self.teaching
        )
        tools.setStretch(0, 1)
        middle = row(self.stage, self.teach)
        body = column(self.banner, tools, middle, self.status)
        body.setStretch(2, 1)
        body.setContentsMargins(8, 6, 8, 2)
        fill(self, column(self.header, body, spacing=0))
        self.teach.hide()
        self._show_bases(False)

    def _show_bases(self, shown: bool) -> None:
        shown &= self.bases.isEnabled()
        self.masks.setChecked(not shown)
        self.bases.setChecked(shown)
        self.stage.show_bases(shown)

    def _freeze(self, frozen: bool) -> None:
        self.stage.frozen = frozen

    def _reconnect(self) -> None:
        self.session.reconnect()
        self.session.set_running(True)

    def _follow_preset(self) -> None:
        """A method has learned nothing: there are no bases to show."""
        self.bases.setEnabled(not self.session.console.preset.method)
        self._show_bases(self.bases.isChecked())

    def _follow_session(self) -> None:
        session, spectrogram = self.session, self.stage.spectrogram
        spectrogram.set_hint("" if session.running or spectrogram.columns else _HINT)
        mic = session.host.virtual_mic if isinstance(session.host, Live) else None
        self.status.show_advice(f"In your call, choose the microphone “{mic.name}”" if mic else "")
        if session.host:
            self._frames.start(_FRAME_MS)
        else:
            self._frames.stop()
            self.stage.rest()
            self.status.show_idle("Starting…" if session.running else "Stopped")

    def _draw(self) -> None:
        if self.session.host:
            self.stage.draw(self.session.host.controller)

    def _tick(self) -> None:
        """For words and figures, which nobody reads at fifty a second."""
        self.session.watch()
        self.transport.tick()
        self.teach.tick()
        if host := self.session.host:
            self.status.show_status(host.status(), host.controller.sample_rate)
            self.stage.show_positions(host.controller)
        self.banner.show_hindrance(host.controller.hindrance() if host else "")

    def _save(self) -> None:
        self.session.settings.geometry = self.saveGeometry().data()
        with self.session.reporting():
            save_settings(self.session.settings)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:  # type: ignore[override]
        event.setAccepted(bool(dropped_paths(event)))

    def dropEvent(self, event: QDropEvent) -> None:  # type: ignore[override]
        for path in dropped_paths(event)[:1]:
            if path.suffix.lower() == SUFFIX:
                self.session.load_preset(str(path))
            else:
                self.session.play_file(path)

    def closeEvent(self, _: QCloseEvent | None) -> None:
        self.teach.finish()
        self.session.close()
        self._save()
        for timer in (self._frames, self._ticks, self._saving):
            timer.stop()
