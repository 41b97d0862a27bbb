"""Writing the open file's mix, in a process of its own so that the sound goes on."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PyQt5.QtCore import QObject

from rtsep.engine.mixer import Faders
from rtsep.gui.state.jobs import Job
from rtsep.output import remove_abandoned
from rtsep.preset.model import Preset

if TYPE_CHECKING:
    from rtsep.offline.files import Written


def _write(
    source: Path,
    output: Path,
    preset: Preset,
    faders: Faders,
    force: bool,
    on_progress: Callable[[str, float], None],
) -> "Written":
    # The window itself never needs these.
    from rtsep.offline.files import Request
    from rtsep.offline.mix_file import write_mix
    from rtsep.offline.options import SeparationOptions

    request = Request(SeparationOptions(preset), faders, force=force)
    return write_mix(source, output, request, on_progress=partial(on_progress, output.name))


class Export(Job):
    """It finishes with what was `Written`."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._folder: Path | None = None

    def write(
        self, source: Path, output: Path, preset: Preset, faders: Faders, force: bool
    ) -> None:
        self._folder = output.parent
        self.start(partial(_write, source, output, preset, faders, force))

    def cancel(self) -> None:
        """The process is killed, so it cannot clean up after itself."""
        if self.running and self._folder:
            super().cancel()
            self._process.join()
            remove_abandoned(self._folder)
