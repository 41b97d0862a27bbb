"""The mixer: a strip for each source, and one for the whole."""

import numpy as np
from PyQt5.QtGui import QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PyQt5.QtWidgets import QFrame, QGridLayout, QWidget

from rtsep import limits
from rtsep.gui.console import Console
from rtsep.gui.enums import RIGHT, Constraint, Policy, Qt, RenderHint
from rtsep.gui.field import Field
from rtsep.gui.meter import READOUT_WIDTH, Meter
from rtsep.gui.theme import SOURCE_COLOURS, colour, font
from rtsep.gui.widgets import (
    STRETCH,
    Button,
    Choice,
    Label,
    ShortLabel,
    Slider,
    column,
    decibels,
    describe,
    fill,
    plain_tip,
    row,
)
from rtsep.preset.library import METHOD_LATENCY_MS
from rtsep.preset.model import Preset

WIDTH = 300
_MIN_HEIGHT, _ROOMY_HEIGHT = 38, 76
# A console's taper: tenths of a dB per step near unity, and more towards the bottom.
_STEPS = (0, 15, 45, 75, 375, 435)
_GAINS_DB = (limits.SILENT_DB, -60, -42, -30, 0, 12)
_LATENCIES_MS = (5.0, 10.0, 20.0, 40.0, 80.0)


class Fader(Slider):
    def __init__(self, source: str) -> None:
        super().__init__(f"{source} fader", _STEPS[-1], "Double-click for 0 dB")
        self.setSingleStep(5)
        self.setPageStep(30)

    @property
    def gain_db(self) -> float:
        return round(float(np.interp(self.value(), _STEPS, _GAINS_DB)), 1)

    def move_to(self, gain_db: float) -> None:
        self.setValue(round(np.interp(gain_db, _GAINS_DB, _STEPS)))

    def mouseDoubleClickEvent(self, _: QMouseEvent | None) -> None:
        self.move_to(0)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        x = round(5 + (self.width() - 10) * float(np.interp(0, _GAINS_DB, _STEPS)) / _STEPS[-1])
        with QPainter(self) as painter:  # the mark of 0 dB
            painter.fillRect(x, self.height() // 2 - 6, 1, 12, colour("faint"))
        super().paintEvent(event)


class Strip(QFrame):
    """Its name and colour are the legend of the lane beside it."""

    def __init__(self, console: Console, index: int) -> None:
        super().__init__()
        self._console, self._tint, self._audible = console, SOURCE_COLOURS[index], True
        self.source = source = console.preset.sources[index]
        self._name, self.gain = ShortLabel(source, "name"), Label(role="dim")
        self.meter, self.fader = Meter(source, self._tint), Fader(source)
        self.mute = Button(
            "M",
            lambda _: console.toggle_mute(source),
            name=f"Mute {source}",
            tip="Mute",
            key=f"Alt+{index + 1}",
            role="mute",
            latching=True,
        )
        self.solo = Button(
            "S",
            lambda _: console.toggle_solo(source),
            name=f"Solo {source}",
            tip="Solo",
            key=str(index + 1),
            role="solo",
            latching=True,
        )
        self.fader.valueChanged.connect(lambda: console.set_gain(source, self.fader.gain_db))
        self.gain.setFixedWidth(READOUT_WIDTH)
        self.gain.setAlignment(RIGHT)
        self._grid = QGridLayout(self)
        self._grid.setSizeConstraint(Constraint.SetNoConstraint)
        self._grid.setHorizontalSpacing(3)
        self._roomy: bool | None = None
        self.setFixedWidth(WIDTH)
        self.setMinimumHeight(_MIN_HEIGHT)
        self.setSizePolicy(Policy.Fixed, Policy.Ignored)
        self._arrange(roomy=False)

    def _arrange(self, roomy: bool) -> None:
        """Three lines where there is height for them, and two where there is not."""
        grid, self._roomy = self._grid, roomy
        places = {  # row, column and columns spanned
            self._name: ((1, 0, 4), (1, 0, 3)),
            self.meter: ((3, 0, 6), (1, 3, 3)),
            self.mute: ((1, 4, 1), (2, 0, 1)),
            self.solo: ((1, 5, 1), (2, 1, 1)),
            self.fader: ((2, 0, 4), (2, 2, 2)),
            self.gain: ((2, 4, 2), (2, 4, 2)),
        }
        for widget, (spacious, tight) in places.items():
            line, first, span = spacious if roomy else tight
            grid.removeWidget(widget)
            grid.addWidget(widget, line, first, 1, span)
        for stretching in (0, 4):
            grid.setRowStretch(stretching, 1)
        grid.setColumnStretch(2, 2)
        grid.setColumnStretch(3, 3)
        grid.setVerticalSpacing(4 if roomy else 0)
        grid.setContentsMargins(14, 0, 10, 0)
        self.meter.show_scale(roomy)

    def resizeEvent(self, _: QResizeEvent | None) -> None:
        if (roomy := self.height() >= _ROOMY_HEIGHT) != self._roomy:
            self._arrange(roomy)

    def show_mix(self, audible: bool) -> None:
        faders, self._audible = self._console.faders, audible
        gain_db = faders.gains_db.get(self.source, 0.0)
        self.fader.blockSignals(True)
        self.fader.move_to(gain_db)
        self.fader.blockSignals(False)
        self.gain.setText("off" if gain_db <= limits.SILENT_DB else f"{decibels(gain_db)} dB")
        self.mute.setChecked(self.source in faders.muted)
        self.solo.setChecked(self.source in faders.soloed)
        self._name.setEnabled(audible)
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        super().paintEvent(event)
        painter = QPainter(self)
        painter.setRenderHint(RenderHint.Antialiasing)
        painter.setPen(Qt.NoPen)
        painter.setBrush(colour(self._tint, 255 if self._audible else 80))
        painter.setClipRect(0, 0, 5, self.height())
        painter.drawRoundedRect(self.rect(), 5, 5)


class About(QWidget):
    """The preset's name, description and stages: as many of them as fit."""

    def __init__(self) -> None:
        super().__init__()
        self._paragraphs: list[tuple[str, int, str]] = []
        self.setSizePolicy(Policy.Ignored, Policy.Ignored)

    def show_preset(self, title: str, preset: Preset) -> None:
        stages = " › ".join(stage.replace(" ", "\N{NO-BREAK SPACE}") for stage in preset.stages)
        paragraphs = (title, 20, "text"), (preset.description, 12, "dim"), (stages, 11, "faint")
        self._paragraphs = [each for each in paragraphs if each[0]]
        describe(self, title, preset.description)
        self.update()

    def paintEvent(self, _: QPaintEvent | None) -> None:
        painter, room = QPainter(self), self.rect()
        for text, pixels, tint in self._paragraphs:
            painter.setFont(font(pixels))
            painter.setPen(colour(tint))
            shown = painter.fontMetrics().elidedText(text, Qt.ElideRight, 2 * room.width())
            height = painter.fontMetrics().boundingRect(room, Qt.TextWordWrap, shown).height()
            if height > room.height():
                break
            painter.drawText(room, Qt.TextWordWrap, shown)
            room.setTop(room.top() + height + 6)


class Master(QFrame):
    """The stereo field, the input and output meters, the bypass and the latency."""

    def __init__(self, console: Console) -> None:
        super().__init__()
        self._console = console
        self.meters = Meter("Input", "dim"), Meter("Output", "text")
        self.bypass = Button(
            "Bypass",
            console.set_bypassed,
            tip="Hear the input as it came, at the same delay",
            key="B",
            latching=True,
        )
        self.latency = Choice("Latency", console.set_latency)
        self.latency.setFixedWidth(84)
        self._about, self.field = About(), Field()
        self.meters[1].show_scale(True)
        lines = QGridLayout()
        for line, (text, meter) in enumerate(zip(("IN", "OUT"), self.meters, strict=True)):
            caption = Label(text, "caption")
            caption.setFixedSize(28, 14)
            lines.addWidget(caption, line, 0, Qt.AlignTop)
            lines.addWidget(meter, line, 1)
        controls = row(self.bypass, STRETCH, Label("LATENCY", "caption"), self.latency)
        layout = column(self._about, self.field, lines, controls, spacing=4)
        layout.setStretch(0, 1)
        fill(self, layout, 12, 8)
        self.setFixedWidth(WIDTH)

    def show_preset(self) -> None:
        preset = self._console.preset
        latency_ms = preset.settings.latency_ms
        choices = sorted({latency_ms, *_LATENCIES_MS, *[METHOD_LATENCY_MS] * bool(preset.method)})
        self.latency.offer({each: f"{each:g} ms" for each in choices}, latency_ms)
        self.latency.setEnabled(not preset.network)
        fixed, free = "This preset's tracker has one latency", "More latency separates better"
        self.latency.setToolTip(plain_tip(fixed if preset.network else free))
        self._about.show_preset(self._console.title, preset)
        self.field.show_positions({})
