"""Hours of audio through one `Separator`: memory, cost and score must stay as they began.

The noisy-speech set is scored at the start and after each hour. In between, its cases play in
random order and at random levels, with pauses of digital silence. Memory is read on Linux only.
"""

import os
import time
from pathlib import Path

import click
import numpy as np
import soxr

import rtsep
from benchmarks.cases import BenchmarkCase, cases, print_row
from rtsep.runtime.jit import Floats

RATE, BLOCK_FRAMES = 48000, 480
_PAUSE_CHANCE, _LONGEST_PAUSE_SECONDS = 0.02, 30


def resident_mb() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def at_rate(case: BenchmarkCase) -> BenchmarkCase:
    stems = {name: soxr.resample(x, case.sample_rate, RATE) for name, x in case.stems.items()}
    return BenchmarkCase(case.folder, stems, RATE)


class SoakedStream:
    def __init__(self, preset: rtsep.Preset) -> None:
        self.separator, self.frames = rtsep.Separator(preset, RATE), 0

    def play(self, audio: Floats) -> Floats:
        """The stems, in line with `audio`. Every case meets the hops in the same way."""
        delay = self.separator.latency_samples
        padded = np.pad(audio, (0, delay + -(len(audio) + delay) % BLOCK_FRAMES))
        blocks = padded.reshape(-1, BLOCK_FRAMES)
        stems = np.concatenate([self.separator.process(block) for block in blocks], axis=1)
        stems, self.frames = stems[:, delay:][:, : len(audio)], self.frames + len(padded)
        assert np.abs(stems.sum(axis=0) - audio).max() < 1e-4, "the stems no longer sum"
        return stems

    def measure(self, test_set: list[BenchmarkCase]) -> tuple[float, float]:
        """The mean gain in dB, and the CPU time in ms per second of audio."""
        frames, began = self.frames, time.process_time()
        names, gains_db = self.separator.sources, []
        for case in test_set:
            gains_db.append(case.gain_db(dict(zip(names, self.play(case.mixture), strict=True))))
        seconds = (self.frames - frames) / RATE
        return float(np.mean(gains_db)), 1000 * (time.process_time() - began) / seconds


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--hours", default=8, show_default=True)
def main(folder: Path, hours: int) -> None:
    test_set = [at_rate(case) for case in cases(folder / "noisy-speech")]
    stream, rng = SoakedStream(rtsep.load_preset("speech")), np.random.default_rng(0)
    print_row("Hour", "SI-SDR gained, dB", "CPU, ms per s", "Memory, MB")
    for hour in range(hours + 1):
        while stream.frames < hour * 3600 * RATE:
            gain = np.float32(10 ** (rng.uniform(-30, 10) / 20))
            stream.play(gain * test_set[rng.integers(len(test_set))].mixture)
            if rng.random() < _PAUSE_CHANCE:
                stream.play(np.zeros(rng.integers(1, _LONGEST_PAUSE_SECONDS * RATE), np.float32))
        print_row(hour, *stream.measure(test_set), resident_mb())


if __name__ == "__main__":
    main()
