"""Slow work, away from the window's thread. Results come back on that thread."""

import multiprocessing
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, TypeVar

from PyQt5.QtCore import QObject, QTimer, pyqtSignal

from rtsep.errors import RtsepError

Result = TypeVar("Result")
_POLL_MS = 40


class Worker(QObject):
    """One thread for whatever waits on a device or a disk. It takes its tasks in order."""

    _answered = pyqtSignal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._tasks: SimpleQueue[Callable[[], object] | None] = SimpleQueue()
        self._answered.connect(self._answer)
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="rtsep worker", daemon=True)
        self._thread.start()

    def submit(
        self,
        task: Callable[[], Result],
        on_done: Callable[[Result], object],
        on_error: Callable[[Exception], object],
    ) -> None:
        def attempt() -> None:
            try:
                answer = partial(on_done, task())
            except Exception as error:
                answer = partial(on_error, error)
            if not self._closed:
                self._answered.emit(answer)

        self._tasks.put(attempt)

    def close(self, timeout_seconds: float) -> None:
        """What was submitted still runs, but is not answered."""
        self._closed = True
        self._tasks.put(None)
        self._thread.join(timeout_seconds)

    def _answer(self, answer: Callable[[], object]) -> None:
        if not self._closed:
            answer()

    def _run(self) -> None:
        while task := self._tasks.get():
            task()


def _serve(pipe: Connection, task: Callable[..., object]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the window, which ends this too
    try:
        result = task(on_progress=lambda *progress: pipe.send(("progressed", *progress)))
        pipe.send(("finished", result))
    except RtsepError as error:
        pipe.send(("failed", error))


class Job(QObject):
    """Work in a process of its own: compiling and training hold the GIL, and cannot be paused."""

    progressed = pyqtSignal(str, float)
    finished = pyqtSignal(object)
    failed = pyqtSignal(Exception)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._poll)

    @property
    def running(self) -> bool:
        return self._timer.isActive()

    def start(self, task: Callable[..., Any]) -> None:
        """`task` must pickle. Its `on_progress` takes what is happening and the fraction done."""
        context = multiprocessing.get_context("spawn")  # a fork would copy threads' locks
        self._pipe, far_end = context.Pipe(duplex=False)
        self._process = context.Process(target=_serve, args=(far_end, task), daemon=True)
        self._process.start()
        far_end.close()
        self._timer.start(_POLL_MS)

    def cancel(self) -> None:
        if self.running:
            self._timer.stop()
            self._process.kill()
            self._pipe.close()

    def _poll(self) -> None:
        while self.running and (message := self._receive()):
            name, *arguments = message
            if name != "progressed":
                self.cancel()
            getattr(self, name).emit(*arguments)

    def _receive(self) -> tuple[Any, ...] | None:
        """On Windows a pipe that has broken raises when polled, and may outlive its process."""
        is_alive = self._process.is_alive()  # first, so that its last words are not missed
        with suppress(EOFError, OSError):
            if self._pipe.poll():
                return self._pipe.recv()
            if is_alive:
                return None
        return "failed", RtsepError(
            "The work ended early; the terminal may say why. Is memory short?"
        )
