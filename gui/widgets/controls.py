"""Qt's controls as this window uses them: named for screen readers, and with text as text."""

import html
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PyQt5.QtCore import QSize
from PyQt5.QtGui import (
    QDropEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QWheelEvent,
)
from PyQt5.QtWidgets import (
    QAbstractButton,
    QCheckBox,
    QComboBox,
    QLabel,
    QListView,
    QProgressBar,
    QPushButton,
    QShortcut,
    QSlider,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QWidget,
)

from rtsep.gui.widgets.enums import LEFT, Adjustment, Policy, Qt, StyledPart


def plain_tip(text: str) -> str:
    """Qt reads a tooltip as HTML whenever it looks like some."""
    return f'<p style="white-space: pre-wrap">{html.escape(text)}</p>' if text else ""


def plain_item(text: str) -> str:
    """In a menu, Qt reads & as marking a key, and a tab as starting a shortcut."""
    return " ".join(text.replace("&", "&&").split())


def describe(widget: QWidget, name: str, tip: str = "") -> None:
    widget.setAccessibleName(name)
    widget.setAccessibleDescription(tip)
    widget.setToolTip(plain_tip(tip))


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Change a property that the style sheet selects by."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.setStyleSheet("/**/")  # setting any makes Qt look again


def dropped_paths(event: QDropEvent) -> list[Path]:
    data = event.mimeData()
    return [Path(url.toLocalFile()) for url in (data.urls() if data else ()) if url.isLocalFile()]


class Label(QLabel):
    def __init__(self, text: str = "", role: str = "", *, wrap: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.PlainText)
        self.setProperty("role", role)
        self.setWordWrap(wrap)
        self.setText(text)
        if wrap:  # one long word must not widen the window
            self.setMinimumWidth(1)

    def say(self, text: str, role: str) -> None:
        self.setText(text)
        restyle(self, "role", role)


class ShortLabel(Label):
    """Takes what room there is, and puts an ellipsis in the middle of what does not fit."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(text, role)
        self.setSizePolicy(Policy.Ignored, Policy.Preferred)

    def setText(self, text: str | None) -> None:
        super().setText(" ".join((text or "").splitlines()))
        self.setToolTip(plain_tip(text or ""))

    def paintEvent(self, _: QPaintEvent | None) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.ElideMiddle, self.width())
        QPainter(self).drawText(self.rect(), LEFT, text)


def _enter_presses(button: QAbstractButton) -> None:
    """Because Space starts and stops the audio."""
    button.setFocusPolicy(Qt.TabFocus)
    for key in ("Return", "Enter"):
        QShortcut(key, button, button.click, context=Qt.WidgetShortcut)


class Option(QCheckBox):
    def __init__(self, text: str, tip: str) -> None:
        super().__init__(text)
        describe(self, text, tip)
        _enter_presses(self)


class Button(QPushButton):
    """A latching one tells `on_click` whether it is now down."""

    def __init__(
        self,
        text: str,
        on_click: Callable[..., Any],
        *,
        name: str = "",
        tip: str = "",
        key: str = "",
        role: str = "",
        latching: bool = False,
    ) -> None:
        super().__init__(text)
        self.setProperty("role", role)
        self.setCheckable(latching)
        _enter_presses(self)
        self.setSizePolicy(Policy.Fixed, Policy.Fixed)
        self.clicked.connect(lambda checked: on_click(checked) if latching else on_click())
        describe(self, name or text, f"{tip} ({key})" if key else tip)
        if key:
            shortcut = QShortcut(QKeySequence(key), self, self.click)
            shortcut.setAutoRepeat(False)


class Choice(QComboBox):
    """Each option has a value of any type. Only the user's choices reach `on_choice`."""

    def __init__(self, name: str, on_choice: Callable[[Any], Any], tip: str = "") -> None:
        super().__init__()
        self._values: list[object] = []
        self.setView(QListView())
        self.setMaxVisibleItems(20)
        self.setFocusPolicy(Qt.TabFocus)
        self.setSizeAdjustPolicy(Adjustment.AdjustToMinimumContentsLengthWithIcon)
        self.activated.connect(lambda index: on_choice(self._values[index]))
        describe(self, name, tip)

    def offer(self, options: dict[Any, str], chosen: object) -> None:
        """A list that is open keeps its place, unless it changes."""
        texts = [self.itemText(index) for index in range(self.count())]
        if (self._values, texts) != (list(options), list(options.values())):
            self._values = list(options)
            self.clear()
            self.addItems(options.values())
        self.setCurrentIndex(self._values.index(chosen))

    def wheelEvent(self, _: QWheelEvent | None) -> None:
        """A stray scroll must not change the input."""

    def showPopup(self) -> None:
        view: Any = self.view()
        view.setMinimumWidth(min(view.sizeHintForColumn(0) + 24, 600))
        super().showPopup()

    def paintEvent(self, _: QPaintEvent | None) -> None:
        painter, option = QStylePainter(self), QStyleOptionComboBox()
        self.initStyleOption(option)
        option.currentText = self.fontMetrics().elidedText(
            option.currentText, Qt.ElideRight, self.width() - 34
        )
        painter.drawComplexControl(StyledPart.CC_ComboBox, option)
        painter.drawControl(StyledPart.CE_ComboBoxLabel, option)


class Slider(QSlider):
    def __init__(self, name: str, steps: int, tip: str = "") -> None:
        super().__init__(Qt.Horizontal)
        self.setMaximum(steps)
        describe(self, name, tip)


class SeekBar(Slider):
    def mousePressEvent(self, event: QMouseEvent) -> None:  # type: ignore[override]
        """The handle jumps under the pointer, and the drag goes on from there."""
        self.setValue(QStyle.sliderValueFromPosition(0, self.maximum(), event.x(), self.width()))
        super().mousePressEvent(event)


class ProgressBar(QProgressBar):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setTextVisible(False)
        self.hide()
        describe(self, name)

    def show_fraction(self, fraction: float) -> None:
        self.setValue(round(100 * fraction))
        self.show()

    def minimumSizeHint(self) -> QSize:
        return QSize(120, 5)
