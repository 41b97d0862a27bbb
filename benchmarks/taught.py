"""Separation after `learn` with every source taught, and what the filter could do at best."""

from pathlib import Path

import click
import numpy as np

import rtsep
from benchmarks.cases import TAUGHT_SETS, BenchmarkCase, cases, print_row
from rtsep.dsp.stft import analyse
from rtsep.engine.pipeline import plan_engine, plan_framing, synthesise
from rtsep.runtime.jit import Floats


def with_true_powers(case: BenchmarkCase, preset: rtsep.Preset) -> dict[str, Floats]:
    """The engine's own analysis and filter, on each source's measured power."""
    framing = plan_framing(preset.settings, case.sample_rate)
    signals = np.stack([case.mixture, *case.stems.values()])
    signals = np.pad(signals, ((0, 0), (framing.past - framing.hop, framing.past)))
    engine, *listeners = engines = [plan_engine(preset, case.sample_rate, 1) for _ in signals]
    views = [(each.stft, each.history) for each in engines]
    powers, tails, hops = [each.stft.power for each in listeners], engine.tails[0], []
    for start in range(0, len(case.mixture) + framing.latency, framing.hop):
        for (stft, history), signal in zip(views, signals, strict=True):
            history[0] = signal[start : start + framing.past]
            analyse(stft, history)
        shares = np.array(powers) + 1e-20
        engine.estimate.masks = shares / shares.sum(axis=0)
        synthesise(engine)
        hops.append(tails[:, : framing.hop].copy())
    stems = np.concatenate(hops, axis=1)[:, framing.latency - framing.hop :]
    return dict(zip(case.stems, stems[:, : len(case.mixture)], strict=True))


def score(case: BenchmarkCase) -> list[float]:
    preset = rtsep.learn(case.examples)
    plain = rtsep.learn(case.examples, network=False)
    uncompleted = plain.with_settings(completion_ms=0, kappa=0)
    estimates = [
        rtsep.separate(case.mixture, case.sample_rate, plain, live=True),
        rtsep.separate(case.mixture, case.sample_rate, preset, live=True),
        with_true_powers(case, uncompleted),
        with_true_powers(case, plain.with_settings(kappa=0)),
        with_true_powers(case, plain.with_settings(kappa=1)),
    ]
    return [case.gain_db(each) for each in estimates]


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
def main(folder: Path) -> None:
    print_row(
        "Set", "`--no-network`", "`learn`", "True powers, plain mask", "+ completion", "+ kappa 1"
    )
    rows = []
    for name in TAUGHT_SETS:
        rows.append(np.mean([score(case) for case in cases(folder / name)], axis=0))
        print_row(name, *rows[-1])
    print_row("Mean", *np.mean(rows, axis=0))


if __name__ == "__main__":
    main()
