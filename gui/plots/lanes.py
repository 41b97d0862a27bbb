"""Scrolling pictures, and their axes."""

import numpy as np
from PyQt5.QtCore import QRect
from PyQt5.QtGui import QImage, QPainter, QPaintEvent
from PyQt5.QtWidgets import QWidget

from rtsep.gui.plots.colouring import COLUMN_MS, ROWS, Pixels, height_of, pack, rgb
from rtsep.gui.widgets.controls import describe
from rtsep.gui.widgets.enums import CENTRE, LEFT, ImageFormat, Qt
from rtsep.gui.widgets.theme import colour, font
from rtsep.gui.widgets.units import hertz

AXIS_WIDTH = 44
_HISTORY_COLUMNS = 4096  # as wide as a screen gets
_DECADES_HZ = (100, 1000, 10000)
MARKS_HZ = (50, 100, 200, 500, 1000, 2000, 5000, 10000)


class Lane(QWidget):
    """A pixel per column, newest on the right. Qt moves the old ones; only the new are drawn."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.history = np.full((_HISTORY_COLUMNS, ROWS), pack(rgb("well"))[0])
        self.columns, self._hint = 0, ""
        self.setAttribute(Qt.WA_OpaquePaintEvent)
        describe(self, name)

    def set_hint(self, hint: str) -> None:
        """Words in the middle, for while nothing scrolls."""
        self._hint = hint
        self.update()

    def append(self, pixels: Pixels) -> None:
        self.history[(self.columns + np.arange(len(pixels))) % _HISTORY_COLUMNS] = pixels
        self.columns += len(pixels)
        self.scroll(-len(pixels), 0)

    def paintEvent(self, event: QPaintEvent) -> None:  # type: ignore[override]
        left, width, height = event.rect().x(), event.rect().width(), self.height()
        first = self.columns - self.width() + left
        pixels = self.history.take(np.arange(first, first + width), axis=0, mode="wrap").T.copy()
        image = QImage(pixels.data, width, ROWS, ImageFormat.Format_RGB32).scaled(  # type: ignore[call-overload]
            width,
            round(height * self.devicePixelRatioF()),
            transformMode=Qt.SmoothTransformation,
        )
        painter = QPainter(self)
        painter.drawImage(QRect(left, 0, width, height), image)
        for hz in _DECADES_HZ:
            painter.fillRect(
                left, round(height * (1 - height_of(hz))), width, 1, colour("text", 16)
            )
        if self._hint:
            painter.setPen(colour("dim"))
            painter.setFont(font(14))
            painter.drawText(self.rect(), CENTRE, self._hint)


class FrequencyAxis(QWidget):
    """As many marks as its height has room for."""

    def __init__(self) -> None:
        super().__init__()
        self.setFixedWidth(AXIS_WIDTH)
        self.setFont(font(9))

    def paintEvent(self, _: QPaintEvent | None) -> None:
        painter, height = QPainter(self), self.height()
        painter.setPen(colour("dim"))
        for hz in MARKS_HZ if height > 130 else _DECADES_HZ if height > 32 else ():
            y = round(height * (1 - height_of(hz)))
            painter.fillRect(0, y, 3, 1, colour("faint"))
            painter.drawText(QRect(6, min(max(y - 5, 0), height - 10), 40, 10), LEFT, hertz(hz))


class TimeAxis(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(14)
        self.setFont(font(9))

    def paintEvent(self, _: QPaintEvent | None) -> None:
        painter, now = QPainter(self), self.width() - AXIS_WIDTH - 4
        painter.setPen(colour("dim"))
        for seconds, x in enumerate(range(now, 12, -1000 // COLUMN_MS)):
            painter.fillRect(x, 0, 1, 3, colour("faint"))
            painter.drawText(
                QRect(x - 20, 3, 40, 11), CENTRE, f"−{seconds} s" if seconds else "now"
            )
