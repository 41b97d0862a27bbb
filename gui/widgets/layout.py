"""Rows and columns, written as nested calls."""

from collections.abc import Iterable

from PyQt5.QtWidgets import QBoxLayout, QHBoxLayout, QLayout, QVBoxLayout, QWidget

STRETCH = None
Part = QWidget | QLayout | None


def _box(box: QBoxLayout, parts: Iterable[Part], spacing: int) -> QBoxLayout:
    box.setSpacing(spacing)
    box.setContentsMargins(0, 0, 0, 0)
    for part in parts:
        if part is STRETCH:
            box.addStretch(1)
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            box.addWidget(part)
    return box


def row(*parts: Part, spacing: int = 6) -> QBoxLayout:
    return _box(QHBoxLayout(), parts, spacing)


def column(*parts: Part, spacing: int = 6) -> QBoxLayout:
    return _box(QVBoxLayout(), parts, spacing)


def fill(widget: QWidget, layout: QLayout, across: int = 0, down: int = 0) -> None:
    """Give `widget` its layout, with these margins."""
    layout.setContentsMargins(across, down, across, down)
    widget.setLayout(layout)
