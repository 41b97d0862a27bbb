"""What the window has to say: a banner for what needs attention, and the status line."""

from collections.abc import Callable

from PyQt5.QtWidgets import QFrame, QWidget

from rtsep.errors import DeviceError, RtsepError
from rtsep.gui.widgets.controls import Button, Label, ProgressBar, ShortLabel, restyle
from rtsep.gui.widgets.layout import fill, row
from rtsep.hosts.live import Status


class Banner(QFrame):
    def __init__(self, on_reconnect: Callable[[], None]) -> None:
        super().__init__()
        self.message, self.progress = Label(wrap=True), ProgressBar("Compiling")
        self.reconnect = Button("Reconnect", on_reconnect, role="primary")
        self.reconnect.clicked.connect(self.hide)
        self._dismiss = Button(
            "✕", self.hide, name="Dismiss", tip="Dismiss", key="Esc", role="flat"
        )
        self.progress.setFixedWidth(200)
        layout = row(self.message, self.progress, self.reconnect, self._dismiss)
        layout.setStretch(0, 1)
        fill(self, layout, 12, 3)
        self._hindrances: set[str] = set()
        self.hide()

    def _say(self, message: str, *, calm: bool, reconnect: bool = False) -> None:
        restyle(self, "calm", calm)
        self.message.setText(message)
        self.setAccessibleName(message)
        self.progress.setVisible(calm)
        self.reconnect.setVisible(reconnect)
        self.show()

    def show_error(self, error: BaseException) -> None:
        message = str(error) if isinstance(error, RtsepError) else f"rtsep has a bug: {error!r}"
        self._say(message, calm=False, reconnect=isinstance(error, DeviceError))

    def show_hindrance(self, hindrance: str) -> None:
        """Each is said once for an input, and goes when its cause does."""
        if hindrance and hindrance not in self._hindrances:
            self._hindrances.add(hindrance)
            self._say(hindrance, calm=False)
        elif not hindrance and self.message.text() in self._hindrances:
            self.hide()

    def clear_error(self) -> None:
        self._hindrances.clear()
        if not self.property("calm"):
            self.hide()

    def show_compiling(self, part: str, fraction: float) -> None:
        message = f"Compiling {part} for this processor. This takes about half a minute, once."
        self._say(message, calm=True)
        self.progress.show_fraction(fraction)


class StatusLine(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.message = ShortLabel(role="dim")
        self.figures, self.dropouts = Label(role="dim"), Label(role="dim")
        layout = row(self.message, self.figures, self.dropouts, spacing=14)
        layout.setStretch(0, 1)
        fill(self, layout, 4, 2)
        self._news = self._advice = ""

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
        lost_ms = round(1000 * status.lost_seconds)
        text = f"Dropouts {status.dropouts}" + f", {lost_ms} ms lost" * bool(lost_ms)
        self.dropouts.say(text, "alarm" if status.dropouts else "dim")

    def show_idle(self, state: str) -> None:
        self.figures.setText(state)
        self.dropouts.clear()
