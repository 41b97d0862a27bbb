"""Where the audio comes from and goes to. Streams open and close on a worker thread."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from PyQt5.QtCore import QObject, pyqtSignal

from rtsep.errors import RtsepError
from rtsep.gui.state.console import DEFAULT_PRESET, DEMO_PRESET, Console, catalogue
from rtsep.gui.state.devices import Devices, pick
from rtsep.gui.state.jobs import Job, Worker
from rtsep.gui.state.recording import Recording
from rtsep.gui.state.settings import Input, WindowSettings
from rtsep.gui.state.tasks import demo_clip, is_warm, warm_up
from rtsep.hosts.controller import Controller
from rtsep.hosts.live import Live, Route
from rtsep.hosts.player import Player
from rtsep.hosts.tracks import FileTrack
from rtsep.runtime.jit import Floats

Host = Live | Player
DEMO = Input("demo")
_CLOSE_SECONDS = 5


class Session(QObject):
    """`running` is what the user asked for; `host` follows as soon as the stream is open."""

    changed = pyqtSignal()
    began_anew = pyqtSignal()  # so that earlier mistakes no longer apply
    failed = pyqtSignal(Exception)

    def __init__(self, parent: QObject, settings: WindowSettings) -> None:
        super().__init__(parent)
        self.settings, self.console = settings, Console(self, settings)
        self.devices = Devices()
        self.running = self.monitoring = self.virtual_mic = self.scanned = False
        self.host: Host | None = None
        self.recordings: tuple[Recording, ...] = ()
        self.worker, self.compiler = Worker(self), Job(self)
        self.compiler.finished.connect(self._go_on)
        self.compiler.failed.connect(self.failed)
        self.compiler.failed.connect(self._go_on)  # the worker will compile, if less smoothly
        self._resume_seconds = 0.0
        self._preset_before_demo = DEFAULT_PRESET
        self._requests = 0
        self._open_host = ExitStack()  # the worker's

    @property
    def input(self) -> Input:
        if self.settings.input:
            return self.settings.input
        return next((Input("device", name) for name in self.devices.inputs), DEMO)

    @property
    def output(self) -> str:
        return self.settings.output or next(iter(self.devices.outputs), "")

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """A mistake in this block is shown, and the sound goes on."""
        try:
            yield
        except RtsepError as error:
            self.failed.emit(error)

    @property
    def ready(self) -> bool:
        return self.scanned and not self.compiler.running

    def prepare(self) -> None:
        if not is_warm():
            self.compiler.start(warm_up)
        self._scan(Devices.scan)

    def reconnect(self) -> None:
        """Look for devices again, which needs the stream closed, and go on."""
        # The defaults may change now, and lost headphones must not give way to the speakers.
        self.settings.input, self.settings.output = self.input, self.output
        self.scanned = False
        self._restart()
        self._scan(Devices.rescan)

    def _scan(self, scan: Callable[[], Devices]) -> None:
        def adopt(devices: Devices) -> None:
            self.devices, self.scanned = devices, True
            self._go_on()

        def do_without(error: Exception) -> None:
            adopt(Devices())
            self.failed.emit(error)

        self.worker.submit(scan, adopt, do_without)

    def _go_on(self) -> None:
        if self.ready and self.settings.preset in ("", DEMO_PRESET):
            self._suit_preset_to_input()
        self._restart()

    def _suit_preset_to_input(self) -> None:
        """The demo piece brings its own preset, and takes it away again."""
        name = self.console.name
        with self.reporting():
            if self.input != DEMO and name == DEMO_PRESET:
                self.console.load(self._preset_before_demo)
            elif self.input == DEMO and name != DEMO_PRESET and DEMO_PRESET in catalogue():
                self._preset_before_demo = name
                self.console.load(DEMO_PRESET)

    def load_preset(self, name: str) -> None:
        with self.reporting():
            self.console.load(name)
            self.began_anew.emit()

    def set_running(self, running: bool) -> None:
        if running != self.running:
            self.running = running
            if running:
                self.began_anew.emit()
            self._restart()

    def set_input(self, chosen: Input) -> None:
        if chosen != self.input:
            self._let_go()
            self._resume_seconds, self.settings.input_channels = 0.0, ()
            # A microphone beside the speakers that played the file would howl.
            self.monitoring &= chosen.kind != "device"
            self.virtual_mic &= chosen.kind == "device"
            self.settings.input = chosen
            self.began_anew.emit()
            self._suit_preset_to_input()
            self._restart()

    def play_file(self, path: Path) -> None:
        """Only once the file has proved to be audio does anything change."""

        def play(_: FileTrack) -> None:
            self.set_input(Input("file", str(path)))
            self.set_running(True)

        self.worker.submit(partial(FileTrack, path), play, self.failed.emit)

    def set_input_channels(self, channels: tuple[int, ...]) -> None:
        self.settings.input_channels = channels
        self._restart()

    def set_output(self, name: str) -> None:
        self.settings.output = name
        if self.monitoring:
            self.set_monitoring(True)

    def set_monitoring(self, monitoring: bool) -> None:
        self.monitoring = monitoring
        self._restart(undo=partial(setattr, self, "monitoring", False))

    def set_virtual_mic(self, offered: bool) -> None:
        self.virtual_mic = offered
        self._restart(undo=partial(setattr, self, "virtual_mic", False))

    def record(self, recording: Recording) -> None:
        self.recordings += (recording,)
        self.set_running(True)

    def finish(self, recording: Recording) -> None:
        if self.host:
            self.host.controller.pump()
        self.recordings = tuple(each for each in self.recordings if each is not recording)
        with self.reporting():
            recording.close()
            if recording.failure:
                raise recording.failure

    def watch(self) -> None:
        """Call now and then: a host that fails only sets a flag."""
        if (host := self.host) and host.failure:
            self._fail(host.failure)

    def close(self) -> None:
        self.compiler.cancel()
        self.set_running(False)
        self.worker.close(_CLOSE_SECONDS)

    def _fail(self, error: Exception) -> None:
        self.set_running(False)
        self.failed.emit(error)

    def _let_go(self) -> None:
        if self.host:
            self.host.controller.pump()
        if isinstance(self.host, Player):
            self._resume_seconds = self.host.position_seconds
        self.host, self._requests = None, self._requests + 1
        self.console.attach(None)

    def _restart(self, undo: Callable[[], None] | None = None) -> None:
        """With `undo`, a change that fails is taken back, so that a recording goes on."""
        self._let_go()
        request, build = self._requests, self._plan() if self.running and self.ready else None

        def swap() -> Host | None:
            self._open_host.close()
            if not build or request != self._requests:
                return None
            host = build()
            host.controller.add_listener(partial(self._deliver, host.controller))
            self._open_host.enter_context(host)
            return host

        def adopt(host: Host | None) -> None:
            if host and request == self._requests:
                self.host = host
                try:
                    self.console.attach(host.controller)
                except RtsepError as error:  # a method was chosen while a mono input opened
                    self._fail(error)
                self.changed.emit()

        def refuse(error: Exception) -> None:
            if request == self._requests and undo:
                undo()
                self._restart()
                self.failed.emit(error)
            elif request == self._requests:
                self._fail(error)

        self.worker.submit(swap, adopt, refuse)
        self.changed.emit()

    def _plan(self) -> Callable[[], Host]:
        """The choices as they are now, for the worker to act on."""
        preset, faders = self.console.preset, self.console.audible_faders
        source, channels, devices = self.input, self.settings.input_channels, self.devices
        output = self.output if self.monitoring else None
        start_seconds, virtual_mic = self._resume_seconds, self.virtual_mic

        def build() -> Host:
            sink = None if output is None else pick(devices.outputs, output)
            if source.kind == "device":
                device = pick(devices.inputs, source.name)
                return Live(preset, Route(device, sink, channels, virtual_mic=virtual_mic), faders)
            track = demo_clip() if source == DEMO else FileTrack(Path(source.name))
            return Player(preset, track, sink, faders, start_seconds)

        return build

    def _deliver(self, controller: Controller, sources: tuple[str, ...], stems: Floats) -> None:
        for recording in self.recordings:
            recording.write(controller, sources, stems)
