"""Asking before something that cannot be taken back."""

from PyQt5.QtWidgets import QMessageBox, QWidget

from rtsep.gui.widgets.enums import Answer, Qt


def confirm(window: QWidget | None, text: str) -> bool:
    box = QMessageBox(Answer.Warning, "rtsep", text, Answer.Yes | Answer.No, window)
    box.setTextFormat(Qt.PlainText)
    box.setDefaultButton(Answer.No)
    return box.exec() == Answer.Yes
