"""The mixer's strip for one source."""

import numpy as np
from PyQt5.QtCore import QSignalBlocker
from PyQt5.QtGui import QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PyQt5.QtWidgets import QFrame, QGridLayout

from rtsep import limits
from rtsep.gui.plots.meter import READOUT_WIDTH, Meter
from rtsep.gui.state.console import Console
from rtsep.gui.widgets.controls import Button, Label, ShortLabel, Slider
from rtsep.gui.widgets.enums import RIGHT, Constraint, Policy, Qt, RenderHint
from rtsep.gui.widgets.theme import SOURCE_COLOURS, colour
from rtsep.gui.widgets.units import decibels

WIDTH = 300
_MIN_HEIGHT, _ROOMY_HEIGHT = 38, 76
# A console's taper: tenths of a dB per step near unity, and more towards the bottom.
_STEPS = (0, 15, 45, 75, 375, 435)
_GAINS_DB = (limits.SILENT_DB, -60, -42, -30, 0, 12)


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
        with QSignalBlocker(self.fader):
            self.fader.move_to(gain_db)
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
