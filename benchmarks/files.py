"""The default for files, beside the live stream: SI-SDR gained, and times real time."""

import time
from collections.abc import Iterable
from pathlib import Path

import click
import numpy as np

import rtsep
from benchmarks.cases import TAUGHT_SETS, BenchmarkCase, cases, print_row
from rtsep.dsp.scores import improvement_db

# For a shipped preset and a set: the stems that each scored source should hold.
_SHIPPED = {
    ("speech", "voicebank"): {"speech": ["speech"]},
    ("speech", "noisy-speech"): {"speech": ["speech"]},
    ("vocals", "songs"): {"vocals": ["vocals"]},
    ("vocals", "karaoke"): {"vocals": ["vocals"]},
    ("band", "taught-band"): {x: [x] for x in ("vocals", "drums", "bass")} | {"other": ["guitar"]},
    ("drums", "taught-band"): {"drums": ["drums"], "rest": ["vocals", "bass", "guitar"]},
}


def compare(
    trials: Iterable[tuple[BenchmarkCase, rtsep.Preset, dict[str, list[str]]]],
) -> list[float]:
    gains, seconds, spent = [], 0.0, 0.0
    for case, preset, scored in trials:
        mixture = case.mixture
        live = rtsep.separate(mixture, case.sample_rate, preset, live=True)
        start = time.process_time()
        best = rtsep.separate(mixture, case.sample_rate, preset)
        spent += time.process_time() - start
        seconds += len(mixture) / case.sample_rate
        for name, parts in scored.items():
            truth = np.sum([case.stems[part] for part in parts], axis=0)
            gains.append([improvement_db(stems[name], truth, mixture) for stems in (live, best)])
    live_db, best_db = np.mean(gains, axis=0)
    return [live_db, best_db, best_db - live_db, seconds / spent]


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
def main(folder: Path) -> None:
    rtsep.separate(np.random.default_rng(0).random(9999), 8000, rtsep.load_preset("speech"))
    print_row("Preset", "Set", "Live", "File", "Gain", "Times real time")
    rows = []
    for name in TAUGHT_SETS:
        trials = (
            (
                case,
                rtsep.learn(case.examples, network=False),
                {x: [x] for x in case.stems if x != "noise"},
            )
            for case in cases(folder / name)
        )
        rows.append(compare(trials))
        print_row("Taught", name, *rows[-1])
    print_row("Taught", "Mean", *np.mean(rows, axis=0))
    for (name, test_set), scored in _SHIPPED.items():
        preset = rtsep.load_preset(name)
        print_row(name, test_set, *compare((x, preset, scored) for x in cases(folder / test_set)))


if __name__ == "__main__":
    main()
