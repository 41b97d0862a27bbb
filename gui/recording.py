"""What the window writes while audio runs: a recording of the stems, or a take for teaching."""

import threading
from pathlib import Path

import numpy as np

from rtsep.dsp.jit import Floats
from rtsep.errors import OutputError
from rtsep.gui.places import dated_folder, takes_folder
from rtsep.hosts.desk import Desk
from rtsep.hosts.recorder import Recorder

COUNTDOWN_SECONDS, TAKE_SECONDS = 3, 8


class Recording:
    """Goes into a new folder under `parent`. A full disk sets `failure`, and the sound runs on."""

    def __init__(self, parent: Path) -> None:
        self.folder = dated_folder(parent)
        self.failure: OutputError | None = None
        self._recorder: Recorder | None = None
        self._desk: Desk | None = None
        self._closed, self._lock = False, threading.Lock()

    @property
    def seconds(self) -> float:
        return self._recorder.seconds if self._recorder else 0.0

    @property
    def paths(self) -> list[Path]:
        """Of every part so far."""
        return self._recorder.paths if self._recorder else []

    def write(self, desk: Desk, sources: tuple[str, ...], stems: Floats) -> None:
        with self._lock:
            if self._closed or self.failure:
                return
            try:
                if not self._recorder:
                    self._recorder = Recorder(self.folder, sources, desk.sample_rate)
                elif desk is not self._desk:
                    self._recorder.next_part(desk.sample_rate)
                self._desk = desk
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

    def write(self, desk: Desk, sources: tuple[str, ...], stems: Floats) -> None:
        if self.countdown_seconds > 0:
            self.countdown_seconds -= stems.shape[1] / desk.sample_rate
        elif not self.done:
            arrived = stems.sum(axis=0, keepdims=True)  # the stems add up to the input
            self.peak = max(self.peak, float(np.abs(arrived).max()))
            super().write(desk, (self._name,), arrived)
