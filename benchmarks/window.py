"""The window with four sources, under Xvfb and on a real-time JACK server.

Each row is a fresh process that monitors a microphone. It needs Linux, and permission for
real-time scheduling.
"""

import multiprocessing
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import click
import numpy as np

import rtsep
from benchmarks.cases import print_row
from rtsep.evaluation.piece import synthesise
from rtsep.hosts.devices.listing import find_device
from rtsep.hosts.live import Live
from rtsep.hosts.route import Route
from tests.jack_server import RATE, running, studio

_SETTLING_SECONDS, _SHORT_SECONDS = 3, 60
_ENDS = 10  # "first" and "last" are one part in this many of the run


def resident_mb() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def measure(
    live: Live, seconds: float, wait: Callable[[float], None], frames: Callable[[], int]
) -> list[object]:
    wait(_SETTLING_SECONDS)
    ring, samples = live.controller.playing.instance.engine.tap.ring, []
    hop_ms = 1000 * live.controller.playing.instance.engine.stft.hop / RATE
    first_dropouts, first_frames = live.status().dropouts, frames()
    first_audio = live.controller.graph.frames
    start, first_cpu = time.perf_counter(), time.process_time()
    while (elapsed := time.perf_counter() - start) < seconds:
        wait(0.25)
        status = live.status()
        audio_ms = status.algorithmic_latency_ms + status.device_latency_ms
        samples.append((resident_mb(), audio_ms, (ring.written - ring.read) * hop_ms))
    audio_frames = live.controller.graph.frames - first_audio - live.controller.dropped_frames
    first, *_, last = (part.mean(axis=0) for part in np.array_split(np.array(samples), _ENDS))
    trends = [f"{a:.1f} → {b:.1f}" for a, b in zip(first, last, strict=True)]
    return [
        round(elapsed),
        (frames() - first_frames) / elapsed,
        100 * (time.process_time() - first_cpu) / elapsed,
        100 * (1 - audio_frames / (elapsed * RATE)),
        live.status().dropouts - first_dropouts,
        *trends[:2],
        trends[2] if frames() else "",
    ]


def without_window(preset: Path, seconds: float) -> list[object]:
    route = Route(find_device("mic", "input"), find_device("spk", "output"))
    with Live(rtsep.load_preset(preset), route) as live:
        return measure(live, seconds, time.sleep, lambda: 0)


def with_window(preset: Path, seconds: float, shows_bases: bool) -> list[object]:
    from PyQt5.QtCore import QEventLoop, QTimer

    from rtsep.gui.app import connect_to_display
    from rtsep.gui.state.settings import Input, WindowSettings
    from rtsep.gui.window import Window

    def wait(seconds: float) -> None:
        loop = QEventLoop()
        QTimer.singleShot(round(1000 * seconds), loop.quit)
        loop.exec()

    application = connect_to_display(print)
    window = Window(WindowSettings(input=Input("device", "mic"), output="spk", preset=str(preset)))
    view = window.stage.bases if shows_bases else window.stage.spectrogram
    paint, painted = view.paintEvent, [0]

    def count_and_paint(event: object) -> None:
        painted[0] += 1
        paint(event)

    view.paintEvent = count_and_paint
    window.stage.show_bases(shows_bases)
    window.show()
    window.session.set_monitoring(True)
    window.session.set_running(True)
    while window.session.running and not window.session.host:
        wait(0.1)
    assert window.session.host, window.banner.message.text()
    row = measure(window.session.host, seconds, wait, lambda: painted[0])
    application.closeAllWindows()
    return row


@click.command(help=__doc__)
@click.option("--seconds", type=click.FloatRange(3), default=20.0, help="600 is the soak.")
def main(seconds: float) -> None:
    piece = synthesise(16, RATE, seed=1)
    piece["hiss"] = np.random.default_rng(0).normal(0, 0.01, 16 * RATE).astype(np.float32)
    audio = np.resize(np.sum(list(piece.values()), axis=0), int((seconds + 180) * RATE))
    short_seconds = min(seconds, _SHORT_SECONDS)
    xvfb = "Xvfb", "-displayfd", "1", "-screen", "0", "1920x1080x24", "-nolisten", "tcp"
    with tempfile.TemporaryDirectory() as name, running(*xvfb, stdout=subprocess.PIPE) as display:
        preset = rtsep.learn(piece, RATE).save(Path(name) / "four.rtsep")
        os.environ.update(DISPLAY=f":{int(display.stdout.readline())}", XDG_CONFIG_HOME=name)
        rows = {
            "No window": partial(without_window, preset, short_seconds),
            "Masks": partial(with_window, preset, seconds, shows_bases=False),
            "Bases": partial(with_window, preset, short_seconds, shows_bases=True),
        }
        print_row(
            *("View", "Seconds", "Frames a second", "CPU, % of a core", "Audio lost, %"),
            *("Dropouts", "Memory, MB", "Audio delay, ms", "Pictures waiting, ms"),
        )
        with studio(audio, Path(name), real_time=True) as (env, _):
            os.environ.update(env)
            for label, call in rows.items():
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                    print_row(label, *pool.submit(call).result())


if __name__ == "__main__":
    main()
