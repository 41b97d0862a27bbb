"""Installing the preset, with its faders, as a VST3 plugin."""

import os
from functools import partial
from pathlib import Path

from PyQt5.QtWidgets import QWidget

from rtsep.errors import PresetError
from rtsep.gui.panels.job_bar import JobBar
from rtsep.gui.state import tasks
from rtsep.gui.state.jobs import Job
from rtsep.gui.state.session import Session
from rtsep.gui.widgets.questions import confirm
from rtsep.hosts.plugin import vst3


class PluginBar(JobBar):
    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window, session, Job(window))
        self.progress.setRange(0, 0)  # the compiler does not say how far it is
        self.job.finished.connect(self._show_result)

    def install(self) -> None:
        console = self._session.console
        if self.job.running:
            return
        if console.preset.method:
            self._fail(PresetError(f"“{console.title}” is no preset, so it cannot be a plugin."))
            return
        bundle = vst3.bundle_path(vst3.user_folder(), console.title)
        force = os.path.lexists(bundle)
        question = (
            f"{bundle} exists. Replace it? Saved projects find the new plugin only if its sources "
            "have the same names."
        )
        if not force or confirm(self.window(), question):
            self.job.start(partial(tasks.install_plugin, console.as_heard, console.title, force))
            self._say(f"Making a plugin of {console.title}. The first takes a minute or two.")

    def _show_result(self, bundle: Path) -> None:
        self._say(
            f"Installed {bundle}\n"
            "Rescan the plugins in your DAW. If it is not listed, add that folder to the DAW's own."
        )
