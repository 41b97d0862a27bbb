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
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from select import select

import click
import numpy as np
import scipy.signal

from benchmarks.cases import print_row
from rtsep.runtime.jit import Floats
from tests.jack_server import RATE, running
from tests.pulse_server import Server, pulse_server

_FORMAT = "--raw", "--format=float32le", f"--rate={RATE}", "--channels=1"
_SETTLING_SECONDS = 5
_PIECE, _MILLISECOND = RATE // 20, RATE // 1000
_CLIENTS, _SERVERS, _PROBES = 50, 70, 95  # priorities; rtsep takes 60 for itself
_STALL_SECONDS = 0.002  # about one of the server's cycles
_AFTERMATH_SECONDS = 2.5  # rtsep skips what is left of a backlog within this


def set_priority(priority: int, thread: int = 0) -> None:
    policy = os.SCHED_FIFO if priority else os.SCHED_OTHER
    os.sched_setscheduler(thread, policy, os.sched_param(priority))


def prioritise(server: Server) -> None:
    for process in server.processes:
        for thread in map(int, os.listdir(f"/proc/{process.pid}/task")):
            if not os.sched_getparam(thread).sched_priority:
                set_priority(_SERVERS, thread)


def stalls(core: int, end: float) -> list[tuple[float, float]]:
    """When, and for how long, the machine kept even its highest priority waiting."""
    os.sched_setaffinity(0, {core})
    set_priority(_PROBES)
    found = []
    while (before := time.monotonic()) < end:
        time.sleep(0.001)
        if (late := time.monotonic() - before - 0.001) > _STALL_SECONDS:
            found.append((before, late))
    return found


class Arrivals:
    """What a recording client got, and when."""

    def __init__(self) -> None:
        self._reads: list[bytes] = []
        self._times: list[float] = []

    def add(self, data: bytes) -> None:
        self._reads.append(data)
        self._times.append(time.monotonic())

    def samples(self) -> tuple[Floats, Floats]:
        """The audio, and the time of each millisecond of it."""
        data, ends = b"".join(self._reads), np.cumsum([len(read) for read in self._reads]) / 4
        audio = np.frombuffer(data, np.float32, len(data) // 4 // _MILLISECOND * _MILLISECOND)
        reads = np.searchsorted(ends, np.arange(0, len(audio), _MILLISECOND), "right")
        return audio, np.array(self._times)[reads]


def record(env: dict[str, str], end: float, client_ms: int) -> list[tuple[Floats, Floats]]:
    with ExitStack() as stack:
        arrivals = {}
        for source in ("mic", "rtsep"):
            parec = "parec", "-d", source, f"--latency-msec={client_ms}", *_FORMAT
            process = stack.enter_context(running(*parec, env=env, stdout=subprocess.PIPE))
            arrivals[process.stdout.fileno()] = Arrivals()
        while time.monotonic() < end:
            for pipe in select(list(arrivals), [], [], 1)[0]:
                arrivals[pipe].add(os.read(pipe, 1 << 16))
    set_priority(0)
    return [each.samples() for each in arrivals.values()]


def delays_ms(real: tuple[Floats, Floats], virtual: tuple[Floats, Floats]) -> list[float]:
    """For a piece of each second."""
    (spoken, spoken_at), (heard, heard_at), delays = real, virtual, []
    length_ms = _PIECE // _MILLISECOND
    for first_ms in range(1000 * _SETTLING_SECONDS, len(spoken_at) - 1000, 1000):
        start_ms = int(np.searchsorted(heard_at, spoken_at[first_ms]))
        piece, later = spoken[first_ms * _MILLISECOND :], heard[start_ms * _MILLISECOND :]
        lag = scipy.signal.correlate(later[: RATE // 2], piece[:_PIECE], "valid").argmax()
        start_ms += round(lag / _MILLISECOND)
        waits = heard_at[start_ms:][:length_ms] - spoken_at[first_ms:][:length_ms]
        delays.append(1000 * float(waits.mean()))
    return delays


def gap_times(heard: Floats, heard_at: Floats) -> Floats:
    """The noise never rests, so a millisecond without it is a dropout."""
    silent = np.abs(heard).reshape(-1, _MILLISECOND).max(axis=1) < 1e-3
    times = heard_at[1:][silent[1:] & ~silent[:-1]]
    return times[times > heard_at[0] + _SETTLING_SECONDS]


def measure(kind: str, seconds: float, client_ms: int) -> list[object]:
    seconds += _SETTLING_SECONDS
    with pulse_server(kind) as server, ExitStack() as stack:
        env, path = server.env, Path(server.folder, "noise.raw")
        noise = np.random.default_rng(0).standard_normal(int(seconds + 5) * RATE, np.float32)
        (0.1 * noise).tofile(path)
        prioritise(server)
        # With the noise's fader up, the network runs and the mix is the input.
        options = "-m rtsep live -p speech --gain noise=0 --virtual-mic --json"
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        live = stack.enter_context(running(sys.executable, *options.split(), env=env, **pipes))
        while not (line := live.stderr.readline()).startswith("Listening"):
            assert line, "rtsep ended"
        prioritise(server)  # it has new threads
        cores, end = os.sched_getaffinity(0), time.monotonic() + seconds
        pool = stack.enter_context(ProcessPoolExecutor(len(cores)))
        probes = [pool.submit(stalls, core, end) for core in cores]
        set_priority(_CLIENTS)
        play = "pacat", "-d", "room", "--latency-msec=200", *_FORMAT, path
        stack.enter_context(running(*play, env=env))
        real, virtual = record(env, end, client_ms)
        live.send_signal(signal.SIGINT)
        counted = json.loads(live.communicate()[0])["dropouts"]
        stalled = [stall for probe in probes for stall in probe.result()]
    delays, gaps = delays_ms(real, virtual), gap_times(*virtual)
    unexplained = sum(all(not 0 < x - at < _AFTERMATH_SECONDS for at, _ in stalled) for x in gaps)
    longest_ms = 1000 * max((late for _, late in stalled), default=0.0)
    return [
        *(delays[0], np.median(delays), max(delays), counted, len(gaps), unexplained),
        *(len(stalled), longest_ms, os.getloadavg()[1]),
    ]


@click.command(help=__doc__)
@click.option("--seconds", type=click.FloatRange(3), default=20.0, help="600 is the soak.")
@click.option("--server", "kinds", multiple=True, default=("pulseaudio", "pipewire"))
@click.option("--client-ms", default=10, help="The recording client's own buffer.")
def main(seconds: float, kinds: tuple[str, ...], client_ms: int) -> None:
    print_row(
        *("Server", "First delay, ms", "Median", "Longest", "Dropouts counted", "Gaps heard"),
        *("Gaps with no stall before", "Stalls of the machine", "Longest, ms", "Load average"),
    )
    for kind in kinds:
        print_row(kind, *measure(kind, seconds, client_ms))


if __name__ == "__main__":
    main()
