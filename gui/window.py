"""The window: its parts, its clocks, and what is dropped on it."""

from PyQt5.QtCore import QSize, QTimer, pyqtSignal
from PyQt5.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QHideEvent, QShowEvent
from PyQt5.QtWidgets import QFrame

from rtsep.gui.panels.export import ExportBar
from rtsep.gui.panels.header import Header
from rtsep.gui.panels.menu import Menu
from rtsep.gui.panels.notices import Banner, StatusLine
from rtsep.gui.panels.plugin import PluginBar
from rtsep.gui.panels.stage import Stage
from rtsep.gui.panels.teach import TeachPanel
from rtsep.gui.panels.transport import Transport
from rtsep.gui.panels.tray import Tray
from rtsep.gui.panels.views import Views
from rtsep.gui.panels.welcome import Welcome
from rtsep.gui.state.call import call_state
from rtsep.gui.state.session import Session
from rtsep.gui.state.settings import WindowSettings, save_settings
from rtsep.gui.widgets.controls import dropped_paths
from rtsep.gui.widgets.enums import Application, Qt
from rtsep.gui.widgets.layout import column, fill, row
from rtsep.preset.archive import SUFFIX

_FRAME_MS, _TICK_MS, _HIDDEN_TICK_MS, _SAVE_MS, _LOOK_MS = 19, 100, 500, 1000, 2000
_FRAME = QSize(16, 40)  # that the desktop puts around it
_HINT = "Press Start, or drop an audio file here"
_NO_OUTPUT = "There is no sound output, so nothing can be heard"


class Window(QFrame):
    """It runs on while it is hidden, and then draws nothing."""

    closed = pyqtSignal()

    def __init__(self, settings: WindowSettings) -> None:
        super().__init__()
        session = self.session = Session(self, settings)
        self.plugin = PluginBar(self, session)
        self.menu = Menu(self, session, self.plugin.install)
        self.header, self.transport = Header(session, self.menu), Transport(session)
        self.stage, self.teach = Stage(session.console), TeachPanel(session)
        self.welcome = Welcome(session, self.menu, self.teach)
        for part in (self.welcome, self.stage, self.teach):
            part.setParent(self)  # or showing one would open it as a window of its own
        self.views = Views(session, self.welcome, self.stage, self.teach)
        self.banner, self.status = Banner(session), StatusLine(session)
        self.export = ExportBar(self, session)
        self.tray = Tray(self, session, self.menu, self.come_forward)
        self._lay_out()

        self._is_seen = False  # neither hidden nor minimised
        self._timers = [QTimer(self) for _ in range(4)]
        self._frames, self._ticks, self._saving, looks = self._timers
        self._frames.setTimerType(Qt.PreciseTimer)
        self._frames.timeout.connect(self._draw)
        self._ticks.timeout.connect(self._tick)
        self._ticks.start(_HIDDEN_TICK_MS)
        looks.timeout.connect(lambda: session.look_for_devices(seen=self._is_seen))
        looks.start(_LOOK_MS)
        self._saving.setSingleShot(True)
        self._saving.timeout.connect(self._save)
        for edited in (session.changed, session.console.mix_changed, self.teach.edited):
            edited.connect(lambda: self._saving.start(_SAVE_MS))
        session.changed.connect(self._follow_session)
        self.banner.alarmed.connect(self._call_for_attention)
        self.transport.announced.connect(self.status.show_news)

        self.setWindowTitle("rtsep")
        self.setAcceptDrops(True)
        self.setMinimumSize(900, 600)
        room = Application.primaryScreen().availableSize() - _FRAME
        self.resize(QSize(1180, 720).boundedTo(room))
        self.restoreGeometry(settings.geometry)
        self.setFocusPolicy(Qt.ClickFocus)  # a click elsewhere ends typing
        self.setFocus()
        self._follow_session()
        session.prepare()

    def _lay_out(self) -> None:
        tools = row(self.transport, self.export.button, self.views)
        tools.setStretch(0, 1)
        middle = row(self.welcome, self.stage, self.teach)
        body = column(self.banner, tools, middle, self.export, self.plugin, self.status)
        body.setStretch(2, 1)
        body.setContentsMargins(8, 6, 8, 2)
        fill(self, column(self.header, body, spacing=0))

    def come_forward(self) -> None:
        self.setWindowState(self.windowState() & ~Qt.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()

    def _call_for_attention(self) -> None:
        if not self._is_seen:
            self.tray.call_for_attention()

    def _follow_session(self) -> None:
        session, spectrogram = self.session, self.stage.spectrogram
        spectrogram.set_hint("" if session.running or spectrogram.columns else _HINT)
        if session.host and self._is_seen:
            self._frames.start(_FRAME_MS)
        else:
            self._frames.stop()
            self.stage.rest()
        self._show_words()

    def _draw(self) -> None:
        if self.session.host:
            self.stage.draw(self.session.host.controller)

    def _tick(self) -> None:
        """For words and figures, which nobody reads at fifty a second."""
        self.session.watch()
        self.transport.tick()
        self.teach.tick()
        self._show_words()

    def _show_words(self) -> None:
        session, call = self.session, call_state(self.session)
        self.banner.tick()
        self.tray.show_state(call)
        if not self._is_seen:
            return
        self.header.show_call(call)
        has_nowhere_to_play = session.host and not session.choices.output
        self.status.show_advice(call.advice or (_NO_OUTPUT if has_nowhere_to_play else ""))
        if host := session.host:
            self.status.show_status(host.status(), host.controller.sample_rate)
            self.stage.show_positions(host.controller)
        elif session.running:
            self.status.show_idle("Waiting…" if session.outage else "Starting…")
        else:
            self.status.show_idle("Stopped")

    def _set_seen(self, is_seen: bool) -> None:
        self._is_seen = is_seen
        self._ticks.setInterval(_TICK_MS if is_seen else _HIDDEN_TICK_MS)
        self._follow_session()

    def showEvent(self, _: QShowEvent | None) -> None:
        self._set_seen(True)

    def hideEvent(self, _: QHideEvent | None) -> None:
        self._set_seen(False)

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

    def closeEvent(self, event: QCloseEvent) -> None:  # type: ignore[override]
        """The close button must not take the microphone from a call. Quit and logging out do."""
        is_button = event.spontaneous() and not Application.instance().isSavingSession()
        if is_button and self.session.virtual_mic.on:
            event.ignore()
            if self.tray.isSystemTrayAvailable():
                self.hide()
            else:
                self.showMinimized()
            return
        self.teach.finish()
        self.export.job.cancel()
        self.plugin.job.cancel()
        self.session.close()
        self._save()
        for timer in self._timers:
            timer.stop()
        self.tray.hide()
        self.closed.emit()
