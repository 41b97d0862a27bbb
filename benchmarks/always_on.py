"""A microphone that is left on: how soon it heals, and what the hidden window costs.

It runs `rtsep live --virtual-mic` and `rtsep gui --hidden` on private servers. It needs Linux.
"""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click
import numpy as np

from benchmarks.cases import print_row
from rtsep.engine.mixer import Faders
from rtsep.gui.state.settings import Input, Mix, WindowSettings, save_settings
from tests.jack_server import RATE, running, wait_until
from tests.pulse_server import Server, pulse_server

# With the noise's fader up, the network runs and the mix is the input.
_PROGRAMS = {
    "`live`": "live -p speech --gain noise=0 -i mic --virtual-mic",
    "Hidden window": "gui --hidden",
}
_SETTINGS = WindowSettings(
    Input("device", "mic"), preset="speech", mixes={"speech": Mix(Faders({"noise": 0.0}))}
)
_AWAY_SECONDS = 4
_NOISE = 0.1 * np.random.default_rng(0).standard_normal(90 * RATE, np.float32)


def seconds_until_heard(server: Server) -> float:
    """By a call that joins now. They include its own start, and its buffer of 0.1 s."""
    start = time.monotonic()
    with server.playing(_NOISE[: 30 * RATE]):
        wait_until(lambda: "rtsep" in server.names("sources").values())
        with server.recording("rtsep") as heard:
            wait_until(lambda: np.abs(heard()).max() > 0.05)
            seconds = time.monotonic() - start
            assert server.source_of("call") == "rtsep"
    return seconds


def troubles(server: Server, pid: int) -> list[tuple[Callable[[], object], Callable[[], object]]]:
    """How each begins and ends, in the order of the columns."""

    def send(number: int) -> None:  # sleep freezes both the server and rtsep
        for each in (pid, *(process.pid for process in server.processes)):
            os.kill(each, number)

    def suspend(flag: str) -> None:
        server.pactl("suspend-sink", "room", flag)  # the microphone's own clock

    return [
        (lambda: server.unplug("mic"), lambda: server.plug("mic")),
        (lambda: suspend("1"), lambda: suspend("0")),
        (lambda: send(signal.SIGSTOP), lambda: send(signal.SIGCONT)),
        (server.stop, server.start),
    ]


def cost(server: Server, pid: int, seconds: float) -> tuple[float, int]:
    """CPU time as a percentage of a core, and resident MB."""

    def cpu_seconds() -> float:
        threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
        return sum(int(path.read_text().split()[0]) for path in threads) / 1e9

    with server.playing(_NOISE), server.recording("rtsep"):
        time.sleep(3)
        before = cpu_seconds()
        time.sleep(seconds)
        percent = 100 * (cpu_seconds() - before) / seconds
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return percent, pages * os.sysconf("SC_PAGE_SIZE") // 10**6


@contextmanager
def display() -> Iterator[str]:
    xvfb = "Xvfb", "-displayfd", "1", "-nolisten", "tcp"
    with running(*xvfb, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        yield f":{int(process.stdout.readline())}"


def measure(kind: str, arguments: str, seconds: float) -> list[object]:
    with pulse_server(kind) as server, display() as screen:
        os.environ["XDG_CONFIG_HOME"] = server.env["XDG_CONFIG_HOME"]
        save_settings(_SETTINGS)
        command = sys.executable, "-m", "rtsep", *arguments.split()
        env, quiet = server.env | {"DISPLAY": screen}, subprocess.DEVNULL
        with running(*command, env=env, stdout=quiet, stderr=quiet) as process:
            wait_until(lambda: server.source_of("rtsep live"), 300)
            row: list[object] = [*cost(server, process.pid, seconds)]
            for begin, end in troubles(server, process.pid):
                begin()
                time.sleep(_AWAY_SECONDS)
                end()
                row.append(seconds_until_heard(server))
    return row


@click.command(help=__doc__)
@click.option("--seconds", type=click.FloatRange(1, 60), default=30.0, help="For the CPU time.")
def main(seconds: float) -> None:
    healings = "Unplugged, s", "Suspended, s", "Sleep, s", "Server restarted, s"
    print_row("Server", "Program", "CPU, % of a core", "Memory, MB", *healings)
    for kind in ("pulseaudio", "pipewire"):
        for name, arguments in _PROGRAMS.items():
            print_row(kind, name, *measure(kind, arguments, seconds))


if __name__ == "__main__":
    main()
