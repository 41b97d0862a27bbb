"""A private PulseAudio or PipeWire server with no hardware."""

import os
import re
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from jack_server import RATE, running, wait_until

RAW = ["--raw", "--format=float32le", f"--rate={RATE}", "--channels=1", "--latency-msec=100"]
# What is played into `room` reaches the microphone `mic`. The speakers are `spk`.
MODULES = [
    f"module-null-sink sink_name=spk rate={RATE} format=float32le norewinds=1",
    f"module-null-sink sink_name=room rate={RATE} format=float32le norewinds=1",
    "module-remap-source source_name=mic master=room.monitor",
]


@dataclass
class Server:
    env: dict
    process: subprocess.Popen
    folder: Path

    def pactl(self, *arguments):
        return subprocess.check_output(["pactl", *arguments], env=self.env, text=True, timeout=60)

    def names(self, what):
        """By number."""
        return dict(re.findall(r"^(\d+)\t(\S+)", self.pactl("list", "short", what), re.MULTILINE))

    def recorded_source(self):
        """What rtsep is listening to, if anything, seen through its own filter."""
        blocks = self.pactl("list", "source-outputs").split("\n\n")
        numbers = [re.search(r"Source: (\d+)", x)[1] for x in blocks if '"rtsep live"' in x]
        name = next(map(self.names("sources").get, numbers), None)
        master = re.search(r"=rtsep_input master=(\S+)", self.pactl("list", "short", "modules"))
        return master[1] if name == "rtsep_input" else name

    def set_default(self, side, name):
        """PipeWire's session manager takes time to start, and to act."""

        def is_set():
            subprocess.run(["pactl", f"set-default-{side}", name], env=self.env, timeout=60)
            return self.pactl(f"get-default-{side}").strip() == name

        wait_until(is_set, 30)

    def play(self, audio):
        path = self.folder / "played.raw"
        audio.astype(np.float32).tofile(path)
        subprocess.run(["pacat", "-d", "room", *RAW, path], env=self.env, check=True, timeout=60)

    @contextmanager
    def recording(self, source):
        """Yields a function that gives the audio so far."""
        path = self.folder / f"{source}.raw"
        with (
            open(path, "wb") as file,
            running("parec", "-d", source, *RAW, env=self.env, stdout=file),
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
        folder.mkdir(parents=True)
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
        for command in {"pulseaudio": _pulseaudio, "pipewire": _pipewire}[kind](socket):
            process = stack.enter_context(running(*command, env=env, stderr=subprocess.DEVNULL))
            wait_until(lambda: socket.exists() or (folder / "pipewire-0").exists())
        wait_until(socket.exists)
        server = Server(env, process, folder)
        for module in MODULES:
            server.pactl("load-module", *module.split())
        server.set_default("source", "mic")
        server.set_default("sink", "spk")
        yield server
