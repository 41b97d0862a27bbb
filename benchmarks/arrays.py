"""What a preset gains from position, live and on files, in a simulated room and on songs."""

import time
from pathlib import Path

import click
import numpy as np

import rtsep
from benchmarks.cases import BenchmarkCase, cases, print_row
from benchmarks.spatial import in_a_room

_ROWS = (2, 0.2), (3, 0.05), (4, 0.05), (4, 0.2), (8, 0.05)  # microphones, and metres between them


def measure(preset: rtsep.Preset, case: BenchmarkCase, live: bool) -> tuple[float, float]:
    """The gain in dB, and the CPU seconds per second of audio."""
    mixture, start = case.mixture, time.process_time()
    stems = rtsep.separate(mixture, case.sample_rate, preset, live=live)
    cpu = (time.process_time() - start) * case.sample_rate / len(mixture)
    return case.gain_db(stems), cpu


def report(title: str, trials: list[tuple[rtsep.Preset, BenchmarkCase]]) -> None:
    cells = []
    for live in (True, False):
        measure(*trials[0], live)  # compiling is not timed
        without, spatial = (
            np.mean([measure(x.with_settings(spatial=on), case, live) for x, case in trials], 0)
            for on in (False, True)
        )
        cells += [without[0], spatial[0], f"{spatial[1]:.3f}"]
    print_row(title, *cells)


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
def main(folder: Path) -> None:
    print_row("SI-SDR gained", "Live: masks", "Filter", "CPU", "File: masks", "Filter", "CPU")
    speech, noisy = rtsep.load_preset("speech"), list(cases(folder / "noisy-speech"))[::4]
    for count, spacing_m in _ROWS:
        title = f"`speech`, {count} microphones {100 * spacing_m:g} cm apart"
        report(title, [(speech, in_a_room(case, count, spacing_m)) for case in noisy])
    stems = {name: np.concatenate([x.stems[name] for x in noisy]) for name in speech.sources}
    joined = in_a_room(BenchmarkCase(folder, stems, noisy[0].sample_rate), 4, 0.05)
    report("`speech`, 4 microphones 5 cm apart, the cases end to end", [(speech, joined)])
    talkers = cases(folder / "taught-talkers")
    trials = [(rtsep.learn(case.examples), in_a_room(case, 4, 0.05)) for case in talkers]
    report("Taught talkers, 4 microphones 5 cm apart", trials)
    vocals = rtsep.load_preset("vocals")
    report("`vocals`, songs as mixed", [(vocals, case) for case in cases(folder / "songs")])


if __name__ == "__main__":
    main()
