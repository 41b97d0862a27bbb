"""A level meter in dBFS: RMS, peak, held peak and a clip light."""

import time

from PyQt5.QtCore import QRect
from PyQt5.QtGui import QMouseEvent, QPainter, QPaintEvent
from PyQt5.QtWidgets import QWidget

from rtsep.engine.meters import FLOOR_DB, Level
from rtsep.gui.widgets.controls import describe
from rtsep.gui.widgets.enums import CENTRE, RIGHT, Policy, Qt
from rtsep.gui.widgets.theme import colour, font
from rtsep.gui.widgets.units import decibels

READOUT_WIDTH = 52
_AT_REST = Level(FLOOR_DB, FLOOR_DB, 0)
_RANGE_DB, _MARKS_DB = 72, (-60, -48, -36, -24, -12, 0)
_HOLD_SECONDS = 1.5
_HEIGHT, _BAR_HEIGHT, _LIGHT_WIDTH, _SCALE_HEIGHT = 14, 8, 6, 11


class Meter(QWidget):
    """A click puts the clip light out."""

    def __init__(self, name: str, tint: str, ground: str = "panel") -> None:
        super().__init__()
        self.level, self.held_dbfs, self.clipped = _AT_REST, FLOOR_DB, False
        self._held_at, self._drawn = 0.0, (0, 0, 0)
        self._ground, self._rms, self._peak = colour(ground), colour(tint), colour(tint, 90)
        self.setFont(font(11))
        self.setAttribute(Qt.WA_OpaquePaintEvent)
        self.setSizePolicy(Policy.Expanding, Policy.Fixed)
        self.show_scale(False)
        describe(self, f"{name} level", "RMS and peak in dBFS. Click to clear the clip light.")

    def show_scale(self, shown: bool) -> None:
        self.setFixedHeight(_HEIGHT + _SCALE_HEIGHT * shown)

    def show_level(self, level: Level) -> None:
        """It repaints only what has moved, because text costs more than bars."""
        now, text = time.monotonic(), (self.held_dbfs, self.clipped)
        if level.peak_dbfs > self.held_dbfs or now - self._held_at > _HOLD_SECONDS:
            self.held_dbfs, self._held_at = level.peak_dbfs, now
        self.clipped |= self.level is not _AT_REST and level.clips > self.level.clips
        self.level, drawn = level, self._drawn
        self._drawn = self._x(level.rms_dbfs), self._x(level.peak_dbfs), self._x(self.held_dbfs)
        if text != (self.held_dbfs, self.clipped):
            self.update()
        elif drawn != self._drawn:
            self.update(0, 0, self._x(0), _HEIGHT)

    def rest(self) -> None:
        self.held_dbfs = FLOOR_DB
        self.show_level(_AT_REST)
        self.update()

    def _x(self, level_dbfs: float) -> int:
        width = self.width() - READOUT_WIDTH - _LIGHT_WIDTH - 2
        return round(width * min(max(1 + level_dbfs / _RANGE_DB, 0), 1))

    def mousePressEvent(self, _: QMouseEvent | None) -> None:
        self.clipped, self.held_dbfs = False, self.level.peak_dbfs
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:  # type: ignore[override]
        painter, (rms, peak, held), end = QPainter(self), self._drawn, self._x(0)
        top = (_HEIGHT - _BAR_HEIGHT) // 2
        painter.fillRect(event.rect(), self._ground)
        painter.fillRect(0, top, end, _BAR_HEIGHT, colour("well"))
        painter.fillRect(0, top, peak, _BAR_HEIGHT, self._peak)
        painter.fillRect(0, top, rms, _BAR_HEIGHT, self._rms)
        if held:
            painter.fillRect(held - 2, top, 2, _BAR_HEIGHT, colour("text"))
        if not QRect(0, 0, end, _HEIGHT).contains(event.rect()):
            light = colour("alarm" if self.clipped else "control")
            painter.fillRect(end + 2, top, _LIGHT_WIDTH, _BAR_HEIGHT, light)
            self._paint_text(painter)

    def _paint_text(self, painter: QPainter) -> None:
        painter.setPen(colour("alarm" if self.clipped else "dim"))
        text = decibels(self.held_dbfs) if self.held_dbfs > -100 else "−∞"
        painter.drawText(QRect(0, 0, self.width(), _HEIGHT), RIGHT, text)
        painter.setFont(font(9))
        painter.setPen(colour("faint").lighter(125))
        painter.drawText(QRect(0, _HEIGHT, self.width(), _SCALE_HEIGHT), RIGHT, "dBFS")
        for mark_db in _MARKS_DB:
            place = QRect(self._x(mark_db) - 15, _HEIGHT, 30, _SCALE_HEIGHT)
            painter.drawText(place, CENTRE, str(mark_db).replace("-", "−"))
