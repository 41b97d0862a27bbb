"""Help, which needs no network."""

from PyQt5.QtWidgets import QDialog, QTextBrowser, QWidget

from rtsep.gui.widgets.layout import column, fill
from rtsep.gui.widgets.theme import FOLDER


class Help(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.text = QTextBrowser()
        self.text.setAccessibleName("Help")
        self.text.setHtml((FOLDER / "help.html").read_text(encoding="utf-8"))
        fill(self, column(self.text))
        self.setWindowTitle("rtsep help")
        self.resize(640, 600)
