"""What the window writes while audio runs: a recording of the stems, or a take for teaching."""

import threading
from pathlib import Path

import numpy as np

from rtsep.errors import OutputError
from rtsep.gui.state.folders import dated_folder, takes_folder
from rtsep.hosts.controller import Controller
from rtsep.hosts.recorder import Recorder
from rtsep.runtime.jit import Floats

COUNTDOWN_SECONDS, TAKE_SECONDS = 3, 8


class Recording:
    """Goes into a new folder under `parent`. A full disk sets `failure`, and the sound runs on."""

    def __init__(self, parent: Path) -> None:
        self.folder = dated_folder(parent)
        self.failure: OutputError | None = None
        self._recorder: Recorder | None = None
        self._controller: Controller | None = None
        self._closed, self._lock = False, threading.Lock()

    @property
    def seconds(self) -> float:
        return self._recorder.seconds if self._recorder else 0.0

    @property
    def paths(self) -> list[Path]:
        """Of every part so far."""
        return self._recorder.paths if self._recorder else []

    def write(self, controller: Controller, sources: tuple[str, ...], stems: Floats) -> None:
        with self._lock:
            if self._closed or self.failure:
                return
            try:
                if not self._recorder:
                    self._recorder = Recorder(self.folder, sources, controller.sample_rate)
                elif controller is not self._controller:
                    self._recorder.next_part(controller.sample_rate)
                self._controller = controller
                self._recorder.write(sources, stems)
            except OutputError as error:
                self.failure = error

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._recorder:
                self._recorder.close()


class Take(Recording):
    """A few seconds of the input, after a countdown that the audio's own clock keeps."""

    def __init__(self, name: str) -> None:
        super().__init__(takes_folder())
        self._name, self.countdown_seconds, self.peak = name, float(COUNTDOWN_SECONDS), 0.0

    @property
    def done(self) -> bool:
        return self.seconds >= TAKE_SECONDS

    def write(self, controller: Controller, sources: tuple[str, ...], stems: Floats) -> None:
        if self.countdown_seconds > 0:
            self.countdown_seconds -= stems.shape[1] / controller.sample_rate
        elif not self.done:
            arrived = stems.sum(axis=0, keepdims=True)  # the stems add up to the input
            self.peak = max(self.peak, float(np.abs(arrived).max()))
            super().write(controller, (self._name,), arrived)
