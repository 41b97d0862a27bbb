"""The methods for voice against accompaniment, beside the `vocals` preset."""

import time
from pathlib import Path
from typing import Any

import click
import numpy as np

import rtsep
from benchmarks.cases import BenchmarkCase, cases, print_row
from rtsep.dsp.scores import improvement_db
from rtsep.evaluation.measures import sdr_db
from rtsep.offline.method import VOICE_STEMS, load_method, method_names
from rtsep.runtime.jit import Floats


def separated(
    clips: list[BenchmarkCase], **how: Any
) -> tuple[list[tuple[BenchmarkCase, dict[str, Floats]]], float]:
    """Each case with its stems, and the CPU time for a second of audio."""
    rtsep.separate(clips[0].mixture, clips[0].sample_rate, **how)  # imports and compiles
    start = time.process_time()
    results = [(x, rtsep.separate(x.mixture, x.sample_rate, **how)) for x in clips]
    seconds = sum(len(x.stems["vocals"]) / x.sample_rate for x in clips)
    return results, (time.process_time() - start) / seconds


def print_scores(
    title: str, songs: list[BenchmarkCase], karaoke: list[BenchmarkCase], **how: Any
) -> None:
    results, songs_cpu = separated(songs, **how)
    medians = [
        np.median([sdr_db(stems[name], case.stems[name]) for case, stems in results])
        for name in VOICE_STEMS
    ]
    results, karaoke_cpu = separated(karaoke, **how)
    gains = [improvement_db(stems["vocals"], x.stems["vocals"], x.mixture) for x, stems in results]
    print_row(title, *medians, f"{songs_cpu:.3f}", np.mean(gains), f"{karaoke_cpu:.3f}")


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
def main(folder: Path) -> None:
    songs, karaoke = list(cases(folder / "songs")), list(cases(folder / "karaoke"))
    print_row("Method", "songs: vocals", "accompaniment", "CPU", "karaoke: vocals", "CPU")
    for name in method_names():
        if load_method(name).stems == VOICE_STEMS:
            print_scores(f"`{name}`", songs, karaoke, method=name)
    preset = rtsep.load_preset("vocals")
    print_scores("the `vocals` preset, live", songs, karaoke, preset=preset, live=True)
    print_scores("the `vocals` preset", songs, karaoke, preset=preset)


if __name__ == "__main__":
    main()
