"""The stereo field: a dot for each source, where it sits between left and right."""

from collections.abc import Mapping

from PyQt5.QtCore import QPointF, QRect, QSize
from PyQt5.QtGui import QPainter, QPaintEvent, QPen
from PyQt5.QtWidgets import QWidget

from rtsep.engine.positions import Position
from rtsep.gui.widgets.controls import describe
from rtsep.gui.widgets.enums import LEFT, RIGHT, Policy, RenderHint
from rtsep.gui.widgets.theme import SOURCE_COLOURS, colour, font
from rtsep.gui.widgets.units import decibels

_NAME = "Positions of the sources"
_HEIGHT, _LABEL_WIDTH, _RADIUS = 30, 14, 5


def _in_words(position: Position | None) -> str:
    if not position:
        return "not heard yet"
    lead = f"{abs(position.lead_ms):.2f} ms {'later' if position.lead_ms < 0 else 'earlier'}"
    return f"{decibels(position.balance_db)} dB and {lead} on the right"


class Field(QWidget):
    """Each dot has a height of its own, so that sources in one place all show."""

    def __init__(self) -> None:
        super().__init__()
        self.positions: Mapping[str, Position | None] = {}
        self.setMinimumHeight(2 * _RADIUS)
        self.setSizePolicy(Policy.Preferred, Policy.Maximum)
        self.setFont(font(10))
        self.show_positions({})

    def sizeHint(self) -> QSize:
        return QSize(0, _HEIGHT)

    def show_positions(self, positions: Mapping[str, Position | None]) -> None:
        """It shows only while some source has a position, which takes two channels."""
        self.positions = positions
        lines = (f"{source}: {_in_words(position)}" for source, position in positions.items())
        describe(self, _NAME, "\n".join(lines))
        self.setVisible(any(positions.values()))
        self.update()

    def paintEvent(self, _: QPaintEvent | None) -> None:
        painter = QPainter(self)
        painter.setPen(colour("dim"))
        painter.drawText(self.rect(), LEFT, "L")
        painter.drawText(self.rect(), RIGHT, "R")
        well = QRect(_LABEL_WIDTH, 0, self.width() - 2 * _LABEL_WIDTH, self.height())
        painter.fillRect(well, colour("well"))
        painter.fillRect(self.width() // 2, 0, 1, self.height(), colour("hover"))
        painter.setRenderHint(RenderHint.Antialiasing)
        painter.setPen(QPen(colour("well"), 1))
        reach, depth = well.width() / 2 - _RADIUS - 1, self.height() - 2 * _RADIUS
        for index, position in enumerate(self.positions.values()):
            if position:
                y = _RADIUS + depth * (index + 0.5) / len(self.positions)
                painter.setBrush(colour(SOURCE_COLOURS[index]))
                centre = QPointF(self.width() / 2 + reach * position.pan, y)
                painter.drawEllipse(centre, _RADIUS, _RADIUS)
