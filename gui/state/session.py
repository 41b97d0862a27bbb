"""Where the audio comes from and goes to. Streams open and close on a worker thread."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from PyQt5.QtCore import QObject, pyqtSignal

from rtsep.errors import DeviceError, RtsepError
from rtsep.gui.state.choices import DEMO, Choices
from rtsep.gui.state.console import DEMO_PRESET, Console
from rtsep.gui.state.devices import Devices, Side
from rtsep.gui.state.jobs import Job, Worker
from rtsep.gui.state.recording import Recording
from rtsep.gui.state.settings import Input, WindowSettings
from rtsep.gui.state.tasks import demo_clip, is_warm, warm_up
from rtsep.gui.state.virtual_mic import VirtualMicSwitch
from rtsep.hosts.controller import Controller
from rtsep.hosts.devices.device import Device, not_connected
from rtsep.hosts.live import Live
from rtsep.hosts.player import Player
from rtsep.hosts.route import Route
from rtsep.hosts.tracks import FileTrack
from rtsep.hosts.virtual_mic.mic import VirtualMic
from rtsep.runtime.jit import Floats

Host = Live | Player
_CLOSE_SECONDS = 5


class Session(QObject):
    """`running` is what the user asked for; `host` follows as soon as the stream is open."""

    changed = pyqtSignal()
    began_anew = pyqtSignal()  # so that earlier mistakes no longer apply
    failed = pyqtSignal(Exception)

    def __init__(self, parent: QObject, settings: WindowSettings) -> None:
        super().__init__(parent)
        self.settings, self.console = settings, Console(self, settings)
        self.worker, self.compiler = Worker(self), Job(self)
        self.devices = Devices(self, self.worker)
        self.choices = Choices(settings, self.devices, self.console)
        self.virtual_mic = VirtualMicSwitch(self, self.worker)
        self.running = self.monitoring = False
        self.host: Host | None = None
        self.recordings: tuple[Recording, ...] = ()
        self._refusal: DeviceError | None = None  # why a running session has no host yet
        self._fed: VirtualMic | None = None
        self._resume_seconds = 0.0
        self._requests, self._opening = 0, False
        self._open_host = ExitStack()  # the worker's
        self._watching = ExitStack()
        for part in (self.compiler, self.devices, self.virtual_mic):
            part.failed.connect(self.failed)
        # If the compiler fails, the worker will compile, if less smoothly.
        for news in (self.compiler.finished, self.compiler.failed, self.devices.changed):
            news.connect(self._go_on)
        self.virtual_mic.changed.connect(self._follow_virtual_mic)

    @property
    def input(self) -> Input:
        return self.choices.input

    @property
    def ready(self) -> bool:
        return self.devices.scanned and not self.compiler.running

    @property
    def outage(self) -> Exception | None:
        """What the session is waiting for."""
        mic = self.virtual_mic.mic
        of_host = self.host.outage if isinstance(self.host, Live) else self._refusal
        return self.virtual_mic.refusal or (mic.outage if mic else None) or of_host

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """A mistake in this block is shown, and the sound goes on."""
        try:
            yield
        except RtsepError as error:
            self.failed.emit(error)

    def prepare(self) -> None:
        if not is_warm():
            self.compiler.start(warm_up)
        self.devices.scan()
        self._watching.enter_context(self.devices.server_watch)

    def reconnect(self) -> None:
        """Make PortAudio look for devices again, which needs the stream closed, and go on."""
        self._let_go()
        self.worker.submit(self._open_host.close, lambda _: None, self.failed.emit)
        self.devices.rescan()
        self._restart()

    def look_for_devices(self, *, seen: bool) -> None:
        """Call now and then, to try again what failed and to look where no server tells."""
        devices = self.devices
        if devices.is_looking or self._opening:
            return
        if not devices.has_server:
            waiting = self._refusal or self.virtual_mic.refusal
            idle = seen and not self.running and not devices.has_jack  # whose graph it would upset
            if (waiting or idle) and not self.host:
                devices.rescan()
            elif seen:  # a stream that heals rescans by itself
                devices.scan()
        self.virtual_mic.retry()
        if self._refusal and self.input.name in devices.inputs.devices:
            self._restart()

    def _go_on(self) -> None:
        if self.ready and self.settings.preset in ("", DEMO_PRESET):
            self.choices.suit_preset_to_demo()
        has_moved = self.settings.input != self.input  # a name for the default has been resolved
        if self.running and (has_moved or not self.host):
            self._restart()
        else:
            self.changed.emit()

    def load_preset(self, name: str) -> None:
        with self.reporting():
            self.console.load(name)
            self.began_anew.emit()

    def set_running(self, running: bool) -> None:
        if running != self.running:
            self.running, self._refusal = running, None
            if running:
                self.began_anew.emit()
            self._restart()

    def set_input(self, chosen: Input) -> None:
        if chosen != self.input:
            self._let_go()
            self._resume_seconds, self._refusal = 0.0, None
            # A microphone beside the speakers that played the file would howl.
            self.monitoring &= chosen.kind != "device"
            self.began_anew.emit()
            self.choices.set_input(chosen, for_calls=self.virtual_mic.on)
            self.choices.pin(output=False)
            self._restart()

    def play_file(self, path: Path, then: Callable[[], object] = lambda: None) -> None:
        """Only once the file has proved to be audio does anything change."""

        def play(_: FileTrack) -> None:
            self.set_input(Input("file", str(path)))
            then()
            self.set_running(True)

        self.worker.submit(partial(FileTrack, path), play, self.failed.emit)

    def set_input_channels(self, channels: tuple[int, ...]) -> None:
        self.settings.input_channels = channels
        self._restart()

    def set_output(self, device_id: str) -> None:
        self.settings.output = device_id
        if self.monitoring:
            self._restart()

    def set_monitoring(self, monitoring: bool) -> None:
        self.monitoring = monitoring
        self._restart()

    def set_block_frames(self, frames: int) -> None:
        self.settings.block_frames = frames
        self._restart()

    def set_virtual_mic(self, on: bool, *, patient: bool = False) -> None:
        """Switching it on also starts the microphone."""
        if on:
            self.virtual_mic.switch_on(patient=patient)
            self.set_input(self.choices.microphone)
            self.choices.pin(output=False)
            self.set_running(True)
        else:
            self.virtual_mic.switch_off()

    def _follow_virtual_mic(self) -> None:
        if self.virtual_mic.mic is not self._fed and self.input.kind == "device":
            self._restart()
        else:
            self.changed.emit()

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
        self.virtual_mic.switch_off()
        self._watching.close()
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

    def _restart(self) -> None:
        previous = self.host
        self._let_go()
        request, build = self._requests, self._plan() if self.running and self.ready else None
        self._opening = build is not None

        def swap() -> Host | None:
            self._open_host.close()
            if not build or request != self._requests:
                return None
            host = build()
            if isinstance(previous, Live):  # a change of input lets go of its host beforehand
                host.controller.carry_on_from(previous.controller)
            host.controller.add_listener(partial(self._deliver, host.controller))
            self._open_host.enter_context(host)
            return host

        def adopt(host: Host | None) -> None:
            if host and request == self._requests:
                self.host, self._refusal, self._opening = host, None, False
                try:
                    self.console.attach(host.controller)
                except RtsepError as error:  # a method was chosen while a mono input opened
                    self._fail(error)
                self.changed.emit()

        def refuse(error: Exception) -> None:
            if request == self._requests:
                self._opening = False
                self._do_without(error)

        self.worker.submit(swap, adopt, refuse)
        self.changed.emit()

    def _do_without(self, error: Exception) -> None:
        """A call or a recording goes on without the monitor, and waits for its device."""
        is_device = self.input.kind == "device"
        is_unplugged = is_device and self.input.name not in self.devices.inputs.devices
        if isinstance(error, DeviceError) and self.monitoring and not is_unplugged:
            self.set_monitoring(False)
            self.failed.emit(error)
        elif isinstance(error, DeviceError) and is_device:
            self._refusal = error
        else:
            self._fail(error)

    def _plan(self) -> Callable[[], Host]:
        """The choices as they are now, for the worker to act on."""
        self.choices.pin(output=self.monitoring)
        preset, faders = self.console.preset, self.console.audible_faders
        source, settings, start_seconds = self.input, self.settings, self._resume_seconds
        channels, block_frames = settings.input_channels, settings.block_frames
        inputs, outputs = self.devices.inputs, self.devices.outputs
        output = self.choices.output if self.monitoring else None
        mic = self._fed = self.virtual_mic.mic

        def pick(side: Side, device_id: str) -> Device:
            if device_id not in side.devices:
                raise not_connected(self.choices.name_of(device_id))
            return side.devices[device_id]

        def build() -> Host:
            device = pick(inputs, source.name) if source.kind == "device" else None
            sink = None if output is None else pick(outputs, output)
            if device:
                route = Route(device, sink, channels, None, block_frames, mic, heals=True)
                return Live(preset, route, faders)
            track = demo_clip() if source == DEMO else FileTrack(Path(source.name))
            return Player(preset, track, sink, faders, start_seconds)

        return build

    def _deliver(self, controller: Controller, sources: tuple[str, ...], stems: Floats) -> None:
        for recording in self.recordings:
            recording.write(controller, sources, stems)
