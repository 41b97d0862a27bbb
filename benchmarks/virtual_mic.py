"""From microphone to call: the virtual microphone's delay and dropouts, on private servers.

One client records the real microphone and the virtual one, and notes when each sample reaches it.
Correlation pairs the samples. It needs Linux, and permission for real-time scheduling.
"""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from select import select

import click
import numpy as np
import scipy.signal

from benchmarks.cases import print_row
from rtsep.runtime.jit import Floats
from tests.jack_server import RATE, running
from tests.pulse_server import pulse_server

_FORMAT = "--raw", "--format=float32le", f"--rate={RATE}", "--channels=1"
_SETTLING_SECONDS = 5
_STALL_MS = 10  # the real microphone reaching its own client this late is the machine's fault
_PIECE = RATE // 20
_PRIORITY = 60  # of rtsep's audio threads. The servers run above it, and the clients below


class Arrivals:
    """What a recording client got, and when."""

    def __init__(self) -> None:
        self._data, self._ends, self._times = bytearray(), list[float](), list[float]()

    def add(self, data: bytes) -> None:
        self._data += data
        self._ends.append(len(self._data) / 4)
        self._times.append(time.monotonic())

    def audio(self) -> Floats:
        return np.frombuffer(self._data, np.float32, len(self._data) // 4)

    def times(self, first: int, frames: int) -> Floats:
        reads = np.searchsorted(self._ends, np.arange(first, first + frames), "right")
        return np.array(self._times[reads[0] : reads[-1] + 1])[reads - reads[0]]

    def stalls(self, longer_ms: float) -> int:
        times = np.array(self._times)
        waits = np.diff(times[times > times[0] + _SETTLING_SECONDS])
        return int(np.sum(1000 * waits > longer_ms))

    def frame_at(self, seconds: float) -> int:
        return int(self._ends[np.searchsorted(self._times, seconds)])


def record(env: dict[str, str], seconds: float, client_ms: int) -> list[Arrivals]:
    with ExitStack() as stack:
        arrivals = {}
        for source in ("mic", "rtsep"):
            parec = "parec", "-d", source, f"--latency-msec={client_ms}", *_FORMAT
            process = stack.enter_context(running(*parec, env=env, stdout=subprocess.PIPE))
            arrivals[process.stdout.fileno()] = Arrivals()
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            for pipe in select(list(arrivals), [], [], 1)[0]:
                arrivals[pipe].add(os.read(pipe, 1 << 16))
    return list(arrivals.values())


def delays_ms(real: Arrivals, virtual: Arrivals) -> list[float]:
    """For a piece of each second."""
    spoken, heard, delays = real.audio(), virtual.audio(), []
    for first in range(_SETTLING_SECONDS * RATE, len(spoken) - RATE, RATE):
        times = real.times(first, _PIECE)
        start = virtual.frame_at(times[0])
        piece, later = spoken[first : first + _PIECE], heard[start : start + RATE // 2]
        lag = int(scipy.signal.correlate(later, piece, "valid").argmax())
        delays.append(1000 * float(np.mean(virtual.times(start + lag, _PIECE) - times)))
    return delays


def gaps(heard: Floats) -> int:
    """The noise never rests, so a millisecond without it is a dropout."""
    heard = heard[_SETTLING_SECONDS * RATE :]
    silent = np.abs(heard[: len(heard) // 48 * 48]).reshape(-1, 48).max(axis=1) < 1e-3
    return int(np.sum(silent[1:] & ~silent[:-1]))


def measure(kind: str, seconds: float, client_ms: int) -> list[object]:
    with pulse_server(kind) as server, ExitStack() as stack:
        env, path = server.env, Path(server.folder, "noise.raw")
        # With the noise's fader up, the network runs and the mix is the input.
        options = "live -p speech --gain noise=0 --virtual-mic --json"
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        live = stack.enter_context(
            running(sys.executable, "-m", "rtsep", *options.split(), env=env, **pipes)
        )
        while not (line := live.stderr.readline()).startswith("Listening"):
            assert line, "rtsep ended"
        frames = int(seconds + _SETTLING_SECONDS + 5) * RATE
        (0.1 * np.random.default_rng(0).standard_normal(frames, np.float32)).tofile(path)
        for process in server.processes:
            for thread in os.listdir(f"/proc/{process.pid}/task"):
                if not os.sched_getparam(int(thread)).sched_priority:
                    os.sched_setscheduler(
                        int(thread), os.SCHED_FIFO, os.sched_param(_PRIORITY + 10)
                    )
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(_PRIORITY - 10))
        play = "pacat", "-d", "room", "--latency-msec=200", *_FORMAT, path
        stack.enter_context(running(*play, env=env))
        real, virtual = record(env, seconds + _SETTLING_SECONDS, client_ms)
        os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
        live.send_signal(signal.SIGINT)
        status = json.loads(live.communicate()[0])
    delays = delays_ms(real, virtual)
    reported_ms = status["algorithmic_latency_ms"] + status["device_latency_ms"]
    counts = (
        real.stalls(client_ms + _STALL_MS) + gaps(real.audio()),
        gaps(virtual.audio()),
        status["dropouts"],
    )
    return [np.median(delays), max(delays), reported_ms, *counts, os.getloadavg()[1]]


@click.command(help=__doc__)
@click.option("--seconds", type=click.FloatRange(3), default=20.0, help="600 is the soak.")
@click.option("--server", "kinds", multiple=True, default=("pulseaudio", "pipewire"))
@click.option("--client-ms", default=10, help="The recording client's own buffer.")
def main(seconds: float, kinds: tuple[str, ...], client_ms: int) -> None:
    print_row(
        *("Server", "Median delay, ms", "Longest, ms", "Reported, ms"),
        *("Stalls of the real one", "Gaps in the virtual one", "Dropouts counted", "Load average"),
    )
    for kind in kinds:
        print_row(kind, *measure(kind, seconds, client_ms))


if __name__ == "__main__":
    main()
