"""What the window has to say: a banner for what needs attention, and the status line."""

from typing import NamedTuple

from PyQt5.QtCore import pyqtSignal
from PyQt5.QtWidgets import QFrame, QWidget

from rtsep.errors import DeviceError, RtsepError
from rtsep.gui.state.session import Session
from rtsep.gui.widgets.controls import Button, Choice, Label, ProgressBar, ShortLabel, restyle
from rtsep.gui.widgets.layout import fill, row
from rtsep.hosts.route import BLOCK_FRAMES
from rtsep.hosts.status import Status
from rtsep.hosts.virtual_mic.mic import parting_warning

_COMPILING = "Getting ready for this computer. This takes about half a minute, the first time only."
_UNHEARD = "This is playing without sound. Press Listen to hear it."
_BUFFERS = {
    BLOCK_FRAMES * factor: f"Buffer: {word}"
    for factor, word in ((1, "short"), (2, "medium"), (4, "long"), (8, "longest"))
}


class _Notice(NamedTuple):
    text: str
    calm: bool = False
    once: bool = False  # for each input, however often it comes and goes
    helper: QWidget | None = None  # a button or the progress bar, beside the text


class Banner(QFrame):
    """An error stays until it is dismissed. A notice goes when its cause does."""

    alarmed = pyqtSignal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.message, self.progress = Label(wrap=True), ProgressBar("Compiling")
        self.reconnect = Button("Reconnect", self._reconnect, role="primary")
        self.listen = Button("Listen", lambda: session.set_monitoring(True), role="primary")
        dismiss = Button("✕", self._dismiss, name="Dismiss", tip="Dismiss", key="Esc", role="flat")
        self.progress.setFixedWidth(200)
        layout = row(self.message, self.progress, self.reconnect, self.listen, dismiss)
        layout.setStretch(0, 1)
        fill(self, layout, 12, 3)
        self._error: BaseException | None = None
        self._notice: _Notice | None = None
        self._spent: set[_Notice | None] = set()  # dismissed, or said once
        session.failed.connect(self.show_error)
        session.began_anew.connect(self._begin_anew)
        session.compiler.progressed.connect(
            lambda _, done: self.progress.setValue(round(100 * done))
        )
        session.virtual_mic.abandoned.connect(self._show_abandoned)
        self.hide()

    def show_error(self, error: BaseException) -> None:
        self._error = error
        self._show()
        self.alarmed.emit()

    def _show_abandoned(self, programs: list[str]) -> None:
        if programs:
            self.show_error(RtsepError(parting_warning(programs)))

    def _reconnect(self) -> None:
        self._session.reconnect()
        self._session.set_running(True)
        self._begin_anew()

    def _dismiss(self) -> None:
        if not self._error:
            self._spent.add(self._notice)
        self._error = None
        self._show()

    def _begin_anew(self) -> None:
        self._error = self._notice = None
        self._spent.clear()
        self._show()

    def _current_notice(self) -> _Notice | None:
        session, host = self._session, self._session.host
        if session.compiler.running:
            return _Notice(_COMPILING, calm=True, helper=self.progress)
        if outage := session.outage:
            helper = None if session.devices.has_server else self.reconnect
            return _Notice(f"{outage} rtsep goes on when it is back.", helper=helper)
        if host and (hindrance := host.hindrance()):
            return _Notice(hindrance, once=True)
        if host and session.input.kind != "device" and session.choices.output:
            unheard = _Notice(_UNHEARD, calm=True, once=True, helper=self.listen)
            return None if session.monitoring else unheard
        return None

    def tick(self) -> None:
        notice, before = self._current_notice(), self._notice
        if notice != before:
            if before and before.once:
                self._spent.add(before)
            else:
                self._spent.discard(before)
            self._notice = notice
            self._show()
            if notice and not notice.calm and notice not in self._spent:
                self.alarmed.emit()

    def _show(self) -> None:
        error, notice = self._error, None if self._notice in self._spent else self._notice
        if error:
            text = str(error) if isinstance(error, RtsepError) else f"rtsep has a bug: {error!r}"
            has_stopped = isinstance(error, DeviceError) and not self._session.running
            notice = _Notice(text, helper=self.reconnect if has_stopped else None)
        self.setVisible(notice is not None)
        if notice:
            restyle(self, "calm", notice.calm)
            self.message.setText(notice.text)
            self.setAccessibleName(notice.text)
            for helper in (self.progress, self.listen, self.reconnect):
                helper.setVisible(helper is notice.helper)


class StatusLine(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.message = ShortLabel(role="dim")
        self.figures, self.dropouts = Label(role="dim"), Label(role="dim")
        self.buffer = Choice(
            "Buffer", session.set_block_frames, "A longer one drops out less, and adds delay"
        )
        self.buffer.setProperty("role", "small")
        self.buffer.setFixedWidth(124)
        layout = row(self.message, self.figures, self.dropouts, self.buffer, spacing=14)
        layout.setStretch(0, 1)
        fill(self, layout, 4, 2)
        self._news = self._advice = ""
        session.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        frames = self._session.settings.block_frames
        self.buffer.offer(_BUFFERS | {frames: _BUFFERS.get(frames, f"Buffer: {frames}")}, frames)
        self.buffer.setVisible(self._session.input.kind == "device")

    def show_news(self, news: str) -> None:
        self._news = news
        self.show_advice(self._advice)

    def show_advice(self, advice: str) -> None:
        self._advice = advice
        self.message.setText("     ".join(filter(None, (advice, self._news))))

    def show_status(self, status: Status, sample_rate: int) -> None:
        self.figures.setText(
            f"{sample_rate / 1000:g} kHz     Latency {status.algorithmic_latency_ms:.1f} ms"
            f" + {status.device_latency_ms:.1f} ms device     Load {status.load:.0%}"
        )
        parts = [f"Dropouts {status.dropouts}"]
        if lost_ms := round(1000 * status.lost_seconds):
            parts.append(f"{lost_ms} ms lost")
        if growth_ms := round(status.buffer_growth_ms):
            parts.append(f"buffer grew {growth_ms} ms")
        self.dropouts.say(", ".join(parts), "alarm" if status.dropouts else "dim")

    def show_idle(self, state: str) -> None:
        self.figures.setText(state)
        self.dropouts.clear()
