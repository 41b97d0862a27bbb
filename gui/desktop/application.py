"""Qt's application, set up for each desktop."""

import ctypes
import sys
from pathlib import Path

import PyQt5
from PyQt5.QtCore import QEvent, pyqtSignal
from PyQt5.QtWidgets import QApplication

from rtsep.gui.widgets.enums import Qt

_QUIT = 20  # QEvent::Quit, which PyQt5 does not name


def find_qt_plugins() -> None:
    """PyQt5 tells Qt its folder in Windows's code page, which may lack some of its letters."""
    QApplication.addLibraryPath(str(Path(PyQt5.__file__).with_name("Qt5") / "plugins"))


class DesktopApplication(QApplication):
    reopened = pyqtSignal()  # on macOS, by a click in the Dock

    def __init__(self) -> None:
        find_qt_plugins()
        QApplication.setAttribute(Qt.AA_EnableHighDpiScaling)
        QApplication.setAttribute(Qt.AA_UseHighDpiPixmaps)
        # Qt would round 150% to 200%. X11's factor is often a guess just above 1, which would blur.
        rounding = Qt.HighDpiScaleFactorRoundingPolicy
        QApplication.setHighDpiScaleFactorRoundingPolicy(
            rounding.RoundPreferFloor if sys.platform == "linux" else rounding.PassThrough
        )
        if sys.platform == "win32":  # or the taskbar shows Python's icon
            ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID("rtsep")
        super().__init__(["rtsep"])
        self.setDesktopFileName("rtsep")  # by which Wayland finds the icon
        self._was_active = False
        if sys.platform == "darwin":
            self.applicationStateChanged.connect(self._follow_state)

    def _follow_state(self, state: object) -> None:
        """The Dock activates it again even if it is active. The first time is the launch."""
        if state == Qt.ApplicationActive:
            if self._was_active:
                self.reopened.emit()
            self._was_active = True

    def event(self, event: QEvent | None) -> bool:
        """For macOS's Quit, Qt would only close the window, which a call turns into hiding it."""
        if event and event.type() == _QUIT:
            self.quit()
            return True
        return super().event(event)
