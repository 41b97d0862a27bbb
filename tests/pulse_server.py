"""A private PulseAudio or PipeWire server with no hardware."""

import os
import re
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

if __package__:  # the benchmarks borrow this module
    from .jack_server import RATE, running, wait_until
else:
    from jack_server import RATE, running, wait_until

RAW = ["--raw", "--format=float32le", f"--rate={RATE}", "--channels=1", "--latency-msec=100"]
# What is played into `room` reaches the microphone `mic`, and `desk` reaches `webcam`. The
# speakers are `spk`. Each has a name for the desktop to show.
DEVICES = {
    "spk": "Speakers",
    "room": "Room",
    "desk": "Desk",
    "mic": "Yeti Stereo Microphone",
    "webcam": "Webcam <b>&Šimon",
}
MICROPHONES = {"mic": "room", "webcam": "desk"}


@dataclass
class Server:
    kind: str
    env: dict
    folder: Path
    processes: list = field(default_factory=list)
    modules: dict = field(default_factory=dict)  # of the devices that are plugged in
    _running: ExitStack = field(default_factory=ExitStack)

    def start(self):
        socket = self.folder / "pulse/native"
        for command in {"pulseaudio": _pulseaudio, "pipewire": _pipewire}[self.kind](socket):
            process = running(*command, env=self.env, stderr=subprocess.DEVNULL)
            self.processes.append(self._running.enter_context(process))
            wait_until(lambda: socket.exists() or (self.folder / "pipewire-0").exists())
        wait_until(socket.exists)
        for device in DEVICES:
            self.plug(device)
        self.set_default("source", "mic")
        self.set_default("sink", "spk")

    def stop(self):
        self._running.close()
        self.processes.clear()
        for socket in ("pulse/native", "pipewire-0"):
            (self.folder / socket).unlink(missing_ok=True)

    def plug(self, device):
        side = "source" if device in MICROPHONES else "sink"
        module = ["module-null-sink", f"rate={RATE}", "format=float32le", "norewinds=1"]
        if device in MICROPHONES:
            module = ["module-remap-source", f"master={MICROPHONES[device]}.monitor"]
        shown = f"{side}_properties=\"device.description='{DEVICES[device]}'\""
        self.modules[device] = self.pactl("load-module", *module, f"{side}_name={device}", shown)
        wait_until(lambda: device in self.names(f"{side}s").values())

    def unplug(self, device):
        self.pactl("unload-module", self.modules.pop(device).strip())

    def pactl(self, *arguments):
        return subprocess.check_output(["pactl", *arguments], env=self.env, text=True, timeout=60)

    def names(self, what):
        """By number."""
        return dict(re.findall(r"^(\d+)\t(\S+)", self.pactl("list", "short", what), re.MULTILINE))

    def source_of(self, application):
        """What it is recording from, if anything."""
        blocks = self.pactl("list", "source-outputs").split("\n\n")
        numbers = [re.search(r"Source: (\d+)", x)[1] for x in blocks if f'"{application}"' in x]
        return next(map(self.names("sources").get, numbers), None)

    def set_default(self, side, name):
        """PipeWire's session manager takes time to start, and to act."""

        def is_set():
            subprocess.run(["pactl", f"set-default-{side}", name], env=self.env, timeout=60)
            return self.pactl(f"get-default-{side}").strip() == name

        wait_until(is_set, 30)

    @contextmanager
    def playing(self, audio, sink="room"):
        path = self.folder / f"{sink}.played"
        audio.astype(np.float32).tofile(path)
        with running("pacat", "-d", sink, *RAW, path, env=self.env) as process:
            yield process

    def play(self, audio):
        with self.playing(audio) as process:
            assert process.wait(60) == 0

    @contextmanager
    def recording(self, source):
        """As the program `call`. Yields a function that gives the audio so far."""
        path = self.folder / f"{source}.raw"
        with (
            open(path, "wb") as file,
            running("parec", "-d", source, "-n", "call", *RAW, env=self.env, stdout=file),
        ):
            wait_until(lambda: path.stat().st_size)
            yield lambda: np.fromfile(path, np.float32)


def _pulseaudio(socket):
    listen = f"--load=module-native-protocol-unix socket={socket} auth-anonymous=1"
    return [["pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no", listen]]


def _pipewire(socket):
    scripts = {"main": 'load_module("metadata"); device_defaults.enable()', "bluetooth": ""}
    for part, script in scripts.items():  # in place of those that look for hardware
        folder = socket.parents[1] / f"wireplumber/{part}.lua.d"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "90-enable-all.lua").write_text(script)
    return [["pipewire"], ["wireplumber"], ["pipewire-pulse"]]


@contextmanager
def pulse_server(kind="pulseaudio"):
    with ExitStack() as stack:
        # pytest's folders are too long for a socket.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        socket = folder / "pulse/native"
        socket.parent.mkdir(0o700)
        homes = "XDG_RUNTIME_DIR", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "PIPEWIRE_RUNTIME_DIR"
        env = os.environ | dict.fromkeys(homes, str(folder))
        env |= {
            "PULSE_SERVER": f"unix:{socket}",
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
            "DBUS_SYSTEM_BUS_ADDRESS": "disabled:",
            "JACK_DEFAULT_SERVER": "rtsep-none",
            "JACK_NO_START_SERVER": "1",
        }
        server = Server(kind, env, folder)
        stack.callback(server.stop)
        server.start()
        yield server
