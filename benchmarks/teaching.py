"""Teaching beyond plain `learn`: refining, teaching on top of `speech`, and teaching one side."""

from pathlib import Path

import click
import numpy as np

import rtsep
from benchmarks.cases import TAUGHT_SETS, BenchmarkCase, cases, print_row

_TALKERS = ("man", "woman")


def wanted_gain_db(case: BenchmarkCase, preset: rtsep.Preset, source: str) -> float:
    return case.gain_db(
        {"wanted": rtsep.separate(case.mixture, case.sample_rate, preset, live=True)[source]}
    )


def on_top_of_speech(case: BenchmarkCase) -> list[float]:
    base, noise = rtsep.load_preset("speech"), {"noise": case.examples["noise"]}
    both = noise | {"speech": case.examples["wanted"]}
    presets = base, rtsep.learn(noise, base=base), rtsep.learn(both, base=base)
    return [wanted_gain_db(case, preset, "speech") for preset in presets]


def one_side(case: BenchmarkCase) -> list[float]:
    preset, clean = rtsep.learn({"noise": case.examples["noise"]}), case.stems["wanted"]
    kept = rtsep.separate(clean, case.sample_rate, preset, live=True)["rest"]
    return [wanted_gain_db(case, preset, "rest"), float(20 * np.log10(kept.std() / clean.std()))]


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--refine", default=60.0, help="Seconds for each case; 0 leaves refining out.")
def main(folder: Path, refine: float) -> None:
    noisy = list(cases(folder / "taught-noise"))
    print_row("Case", "`speech`", "Taught the noise", "And the voice")
    for case in noisy:
        if case.folder.name.startswith(_TALKERS):
            print_row(case.folder.name, *on_top_of_speech(case))
    print_row("Case", "Taught only the noise", "Level of the clean sound in `rest`")
    for case in noisy:
        print_row(case.folder.name, *one_side(case))
    if refine:
        print_row("Set", f"`--refine {refine:g}`")
        for name in TAUGHT_SETS:
            gains = []
            for case in cases(folder / name):
                preset = rtsep.learn(case.examples, refine_seconds=refine)
                gains.append(
                    case.gain_db(rtsep.separate(case.mixture, case.sample_rate, preset, live=True))
                )
            print_row(name, np.mean(gains))


if __name__ == "__main__":
    main()
