"""The `vocals`, `band` and `drums` presets."""

from pathlib import Path

import click
import numpy as np

import rtsep
from benchmarks.cases import Case, cases, print_row
from rtsep.dsp.scores import improvement_db


def gain_db(case: Case, preset: str, source: str, stems: list[str]) -> float:
    """The SI-SDR that `source` gains, where it should hold the sum of `stems`."""
    estimate = rtsep.separate(case.mixture, case.sample_rate, rtsep.load_preset(preset), live=True)[
        source
    ]
    return improvement_db(estimate, np.sum([case.stems[x] for x in stems], axis=0), case.mixture)


def vocals_sdr_db(case: Case) -> float:
    estimate = rtsep.separate(
        case.mixture, case.sample_rate, rtsep.load_preset("vocals"), live=True
    )["vocals"]
    truth = case.stems["vocals"]
    return float(10 * np.log10(np.sum(truth**2) / np.sum((truth - estimate) ** 2)))


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
def main(folder: Path) -> None:
    print_row("Preset", "Source", "Set", "dB")
    median_db = np.median([vocals_sdr_db(case) for case in cases(folder / "songs")])
    print_row("vocals", "vocals", "songs (median SDR)", median_db)
    for preset, source, test_set, stems in [
        ("vocals", "vocals", "karaoke", ["vocals"]),
        ("band", "vocals", "taught-band", ["vocals"]),
        ("band", "drums", "taught-band", ["drums"]),
        ("band", "bass", "taught-band", ["bass"]),
        ("band", "other", "taught-band", ["guitar"]),
        ("drums", "drums", "taught-band", ["drums"]),
        ("drums", "rest", "taught-band", ["vocals", "bass", "guitar"]),
    ]:
        gains = [gain_db(case, preset, source, stems) for case in cases(folder / test_set)]
        print_row(preset, source, test_set, np.mean(gains))


if __name__ == "__main__":
    main()
