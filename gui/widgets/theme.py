"""Colours, fonts and the style sheet."""

from pathlib import Path
from string import Template

from PyQt5.QtGui import QColor, QFont, QFontDatabase, QIcon, QPalette
from PyQt5.QtWidgets import QApplication

from rtsep.gui.widgets.enums import ColourRole

FOLDER = Path(__file__).with_name("assets")
COLOURS = {
    "well": "#0a0c10",
    "back": "#12151b",
    "panel": "#1b1f27",
    "control": "#292f3a",
    "hover": "#363e4c",
    "faint": "#6b7585",
    "dim": "#98a2b3",
    "text": "#e9edf3",
    "accent": "#8fd3ff",
    "solo": "#f5d547",
    "alarm": "#ff6159",
}
# Okabe and Ito's set for colour-blind readers, with its dark blue lifted and grey for its black.
SOURCE_COLOURS = (
    "#e69f00",
    "#56b4e9",
    "#cc79a7",
    "#009e73",
    "#f0e442",
    "#d55e00",
    "#4f74e8",
    "#cccccc",
)


def colour(name: str, alpha: int = 255) -> QColor:
    """One of `COLOURS`, or any that Qt can read."""
    result = QColor(COLOURS.get(name, name))
    result.setAlpha(alpha)
    return result


def font(pixels: int) -> QFont:
    result = QApplication.font()
    result.setPixelSize(pixels)
    return result


def icon(name: str) -> QIcon:
    return QIcon(str(FOLDER / f"{name}.svg"))


def dress(application: QApplication) -> None:
    application.setStyle("Fusion")
    face = font(12)
    if "Inter" in QFontDatabase().families():
        face.setFamily("Inter")
    application.setFont(face)
    palette = QPalette(colour("control"), colour("panel"))
    palette.setColor(ColourRole.Base, colour("well"))
    palette.setColor(ColourRole.Highlight, colour("faint"))
    application.setPalette(palette)
    sheet = Template((FOLDER / "style.qss").read_text(encoding="utf-8"))
    application.setStyleSheet(sheet.substitute(COLOURS, folder=FOLDER.as_posix()))
    application.setWindowIcon(icon("logo"))
