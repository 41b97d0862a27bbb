"""`cluster` with each choice of beta, and discovered presets live, as SI-SDR gained in dB.

FOLDER holds the test sets. PACKAGES keeps Debian's soundfonts, on which fluidsynth plays
instruments that the stumps were not trained on.
"""

import time
from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np

import rtsep
from benchmarks.cases import TAUGHT_SETS, BenchmarkCase, cases, print_row
from presets.material.ensembles import RATE, TEST, Solos, ensemble, gain_db, solos
from rtsep.learning.discovering import discover
from rtsep.learning.examples import gather
from rtsep.offline.method import Mixture
from rtsep.offline.methods.timbre.cluster import BETAS, Clusterings
from rtsep.runtime.jit import Floats

CHOICES = ("Beta 1", "Beta 2", "Adaptive", "Oracle choice", "Adaptive's lead on beta 1, on beta 2")
DUETS, LARGER_ENSEMBLES, LIVE_DUETS = 600, 60, 60
HEARD_SECONDS, LIVE_SECONDS = 8, 6


def scores(stems: Sequence[Floats], rate: int) -> list[float]:
    """With beta 1, beta 2 and the stumps' choice; then CPU seconds per audio second."""
    audio, start = np.sum(stems, axis=0), time.process_time()
    chosen = rtsep.separate(audio, rate, method="cluster", sources=len(stems))
    cost = (time.process_time() - start) / (len(audio) / rate)
    frames = audio.reshape(len(audio), -1)
    level = np.float32(np.sqrt(np.mean(np.square(frames, dtype=np.float64))))
    fixed = Clusterings(Mixture(frames / level, rate, len(stems)))
    gains_db = [gain_db(fixed.stems(beta), stems) for beta in BETAS]
    return [*gains_db, gain_db(chosen.values(), stems), cost]


def print_scores(name: str, rows: Sequence[list[float]]) -> None:
    first, second, adaptive, cost = np.transpose(rows)
    means = [each.mean() for each in (first, second, adaptive, np.maximum(first, second))]
    leads = (adaptive - first, adaptive - second)
    lead = ", ".join(f"{x.mean():+.2f} ± {x.std() / np.sqrt(len(x)):.2f}" for x in leads)
    print_row(name, len(rows), *means, lead, f"{cost.mean():.4f}")


def print_rendered(players: Solos, rng: np.random.Generator) -> None:
    duets = [list(ensemble(players, rng).values()) for _ in range(DUETS)]
    rows = np.array([scores(stems, RATE) for stems in duets])
    apart_db = np.array([20 * np.log10(loud.std() / soft.std()) for loud, soft in duets])
    print_scores("Two instruments, 0–20 dB apart", list(rows))
    for low in range(0, 20, 5):
        print_scores(f"{low}–{low + 5} dB", list(rows[apart_db // 5 == low // 5]))
    for size in (3, 4):
        groups = (list(ensemble(players, rng, size).values()) for _ in range(LARGER_ENSEMBLES))
        print_scores(f"{size} instruments", [scores(stems, RATE) for stems in groups])


def live_scores(heard: Sequence[Floats], later: Sequence[Floats], rate: int) -> list[float]:
    """On `later`: a preset discovered in the sum of `heard`, and one taught with each alone."""
    presets = (
        discover(np.sum(heard, axis=0), rate, sources=len(heard)),
        rtsep.learn({str(number): each for number, each in enumerate(heard)}, rate),
    )
    mixture = np.sum(later, axis=0)
    return [gain_db(rtsep.separate(mixture, rate, x, live=True).values(), later) for x in presets]


def live_duet(players: Solos, rng: np.random.Generator) -> list[float]:
    stems = ensemble(players, rng, seconds=HEARD_SECONDS + LIVE_SECONDS).values()
    heard, later = np.split(np.array(list(stems)), [HEARD_SECONDS * RATE], axis=1)
    return live_scores(list(heard), list(later), RATE)


def live_case(case: BenchmarkCase) -> list[float]:
    """The mixture to discover in is made of the case's examples, at the levels of its stems."""
    examples, rate = gather(case.examples, None)
    frames = min(map(len, examples.values()))
    heard = [x[:frames] * (case.stems[name].std() / x.std()) for name, x in examples.items()]
    return live_scores(heard, list(case.stems.values()), rate)


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.argument("packages", type=click.Path(file_okay=False, path_type=Path))
def main(folder: Path, packages: Path) -> None:
    rng = np.random.default_rng(0)
    players = solos(TEST, packages, rng)
    print_row("Mixtures", "Cases", *CHOICES, "CPU s per audio s")
    print_rendered(players, rng)
    for name in (*TAUGHT_SETS, "karaoke"):
        rows = [scores(list(x.stems.values()), x.sample_rate) for x in cases(folder / name)]
        print_scores(name, rows)
    print()
    print_row("Live", "Discovered", "Taught")
    print_row("Two instruments", *np.mean([live_duet(players, rng) for _ in range(LIVE_DUETS)], 0))
    for name in TAUGHT_SETS:
        print_row(name, *np.mean([live_case(case) for case in cases(folder / name)], axis=0))


if __name__ == "__main__":
    main()
