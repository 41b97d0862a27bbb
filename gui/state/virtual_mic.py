"""The virtual microphone's switch. Streams come and go, and the microphone stays."""

from contextlib import ExitStack

from PyQt5.QtCore import QObject, pyqtSignal

from rtsep.gui.state.jobs import Worker
from rtsep.hosts.virtual_mic.choice import plan_virtual_mic
from rtsep.hosts.virtual_mic.mic import VirtualMic


class VirtualMicSwitch(QObject):
    """`on` is what the user asked for; `mic` follows as soon as it exists."""

    changed = pyqtSignal()
    failed = pyqtSignal(Exception)
    abandoned = pyqtSignal(list)  # the programs that were recording when it was switched off

    def __init__(self, parent: QObject, worker: Worker) -> None:
        super().__init__(parent)
        self.on = False
        self.mic: VirtualMic | None = None
        self.refusal: Exception | None = None  # why it is on and has no `mic` yet
        self._worker, self._requests, self._patient = worker, 0, False
        self._entered = ExitStack()  # the worker's

    def switch_on(self, *, patient: bool = False) -> None:
        """If `patient`, it stays on when it fails, and `retry` tries again."""
        if not self.on:
            self.on, self._patient = True, patient
            self._create()
            self.changed.emit()

    def retry(self) -> None:
        if self.refusal:
            self._create()

    def _create(self) -> None:
        request = self._requests = self._requests + 1

        def create() -> VirtualMic | None:
            if request != self._requests:
                return None
            self._entered.close()
            return self._entered.enter_context(plan_virtual_mic())

        def adopt(mic: VirtualMic | None) -> None:
            if request == self._requests:
                self.mic, self.refusal = mic, None
                self.changed.emit()

        def refuse(error: Exception) -> None:
            if request == self._requests and self._patient:
                self.refusal = error
            elif request == self._requests:
                self.switch_off()
                self.failed.emit(error)

        self._worker.submit(create, adopt, refuse)

    def switch_off(self) -> None:
        mic, self._requests = self.mic, self._requests + 1
        self.on, self.mic, self.refusal = False, None, None
        self.changed.emit()  # first, so that the stream that feeds it closes first

        def remove() -> list[str]:
            listeners = mic.listeners() if mic else []
            self._entered.close()
            return listeners

        self._worker.submit(remove, self.abandoned.emit, self.failed.emit)
