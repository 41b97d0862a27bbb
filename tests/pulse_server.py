"""A private PulseAudio server with no hardware."""

import os
import subprocess
import tempfile
from contextlib import contextmanager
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
        return [line.split("\t")[1] for line in self.pactl("list", "short", what).splitlines()]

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


@contextmanager
def pulse_server():
    with tempfile.TemporaryDirectory() as name:  # pytest's folders are too long for a socket
        socket = Path(name) / "native"
        env = os.environ | {
            "PULSE_SERVER": f"unix:{socket}",
            "PULSE_RUNTIME_PATH": name,
            "PULSE_STATE_PATH": name,
            "PULSE_COOKIE": f"{name}/cookie",
            "JACK_DEFAULT_SERVER": "rtsep-none",
            "JACK_NO_START_SERVER": "1",
        }
        modules = [*MODULES, f"module-native-protocol-unix socket={socket} auth-anonymous=1"]
        options = ["-n", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm"]
        options += [f"--load={module}" for module in modules]
        with running("pulseaudio", *options, env=env, stderr=subprocess.DEVNULL) as process:
            wait_until(socket.exists)
            server = Server(env, process, Path(name))
            server.pactl("set-default-source", "mic")
            server.pactl("set-default-sink", "spk")
            yield server
