"""Starting and ending the application."""

import os
import sys
from collections.abc import Callable
from types import TracebackType

from PyQt5.QtCore import QMessageLogContext, QTimer, QtMsgType, qInstallMessageHandler

from rtsep.gui.desktop.application import DesktopApplication
from rtsep.gui.desktop.instance import Instance
from rtsep.gui.widgets.enums import MessageKind
from rtsep.gui.widgets.theme import dress

_WATCH_MS = 250


def connect_to_display(complain: Callable[[str], None]) -> DesktopApplication:
    """Qt aborts when it has no display, so its last words are replaced with useful ones."""
    messages: list[str] = []

    def on_message(kind: QtMsgType, _: QMessageLogContext, message: str | None) -> None:
        messages.append(str(message).lower())
        if kind == MessageKind.QtFatalMsg:
            # It blames its plugin either way, but only one that loaded tries to connect.
            loaded = any("connect" in each or "display" in each for each in messages)
            cause = "there is no display" if loaded else "Qt lacks a system library"
            complain(f"Cannot open the window: {cause}; `rtsep live` runs in a terminal.")
            os._exit(1)

    # PyQt5 5.15.13 leaves Qt a dangling `argc`, and reading the arguments then crashes. On X11 it
    # reads them to name each new window and to greet a session manager, so spare it both.
    os.environ["RESOURCE_NAME"] = "rtsep"
    os.environ.pop("SESSION_MANAGER", None)
    qInstallMessageHandler(on_message)
    application = DesktopApplication()
    qInstallMessageHandler(None)
    dress(application)
    return application


def run(
    application: DesktopApplication, instance: Instance, stop: list[int], *, hidden: bool
) -> None:
    """Until the window is closed, or `stop` fills with a signal."""
    from rtsep.gui.state.settings import load_settings  # these load numba, which takes a second
    from rtsep.gui.window import Window

    window = Window(load_settings())

    def on_bug(
        kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        """PyQt would abort, and take a recording with it."""
        sys.__excepthook__(kind, error, trace)
        window.banner.show_error(error)

    def watch() -> None:
        if stop:
            application.quit()
        elif instance.take_request():
            window.come_forward()

    sys.excepthook = on_bug
    timer = QTimer()
    timer.timeout.connect(watch)
    timer.start(_WATCH_MS)
    application.setQuitOnLastWindowClosed(False)  # it may only be hiding
    window.closed.connect(application.quit)
    application.reopened.connect(window.come_forward)
    window.tray.show()
    if hidden:  # at login, the sound server may be later than this
        window.session.set_virtual_mic(True, patient=True)
    else:
        window.show()
    application.exec()
    window.close()
    instance.release()
