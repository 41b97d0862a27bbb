"""A live stream on a real-time JACK server: audio lost beside a busy Python thread, and start-up.

It needs permission for real-time scheduling.
"""

import os
import tempfile
import threading
import time
from pathlib import Path

import click
import numpy as np

import rtsep
from benchmarks.cases import print_row
from benchmarks.speed import run_command
from rtsep.evaluation.piece import synthesise
from rtsep.hosts.devices.listing import find_device
from rtsep.hosts.live import Live
from rtsep.hosts.recorder import Recorder
from rtsep.hosts.route import Route
from tests.jack_server import RATE, studio


def hog_the_interpreter(stop: threading.Event) -> None:
    while not stop.is_set():
        _ = [[n] for n in range(200_000)]  # keeps the garbage collector busy too


def measure_loss(preset: rtsep.Preset, seconds: float, folder: Path) -> None:
    session = Live(preset, Route(find_device("mic", "input"), find_device("spk", "output")))
    recorder, stop = Recorder(folder, preset.sources, RATE), threading.Event()
    session.controller.add_listener(recorder.write)
    with session:
        time.sleep(1)
        first_frames, start = session.controller.graph.frames, time.perf_counter()
        threading.Thread(target=hog_the_interpreter, args=(stop,)).start()
        time.sleep(seconds)
        stop.set()
        time.sleep(0.5)  # so that no wait for the GIL falls between the two readings below
        frames, elapsed = (
            session.controller.graph.frames - first_frames,
            time.perf_counter() - start,
        )
        status = session.status()
    recorder.close()
    lost_percent = 100 * (1 - (frames - session.controller.dropped_frames) / (elapsed * RATE))
    print_row("Seconds", "Lost against the clock, %", "Dropouts flagged", "Load, %")
    print_row(elapsed, f"{lost_percent:.3f}", status.dropouts, 100 * status.load)


@click.command(help=__doc__)
@click.option("--seconds", default=60.0)
def main(seconds: float) -> None:
    piece = synthesise(16, RATE, seed=1)
    preset = rtsep.learn({name: piece[name] for name in ("flute", "guitar")}, RATE)
    audio = np.resize(piece["flute"] + piece["guitar"], int((seconds + 180) * RATE))
    with (
        tempfile.TemporaryDirectory() as name,
        studio(audio, Path(name), real_time=True) as (env, _),
    ):
        os.environ.update(env)
        live = "live", "-p", preset.save(Path(name) / "p.rtsep"), "-i", "mic", "--seconds"
        print_row("`rtsep live`", "Seconds", "CPU seconds", "Peak MB")
        print_row(
            "First audio and exit, cold cache",
            *run_command(*live, 0.01, env={"NUMBA_CACHE_DIR": name}),
        )
        print_row("The same, warm", *run_command(*live, 0.01, env={"NUMBA_CACHE_DIR": name}))
        print_row(
            "30 s, recording",
            *run_command(*live, 30, "--record", name, env={"NUMBA_CACHE_DIR": name}),
        )
        measure_loss(preset, seconds, Path(name) / "take")


if __name__ == "__main__":
    main()
