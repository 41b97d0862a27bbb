"""The `vocals`, `band` and `drums` presets, live."""

from pathlib import Path

import click

import rtsep
from benchmarks.cases import print_row
from rtsep.evaluation.evaluate import Plan, evaluate
from rtsep.evaluation.layouts import find_cases
from rtsep.evaluation.results import Line, Results
from rtsep.offline.options import SeparationOptions


def live_scores(preset: str, test_set: Path) -> list[Line]:
    results = Results(preset)
    options = SeparationOptions(rtsep.load_preset(preset), live=True)
    evaluate(find_cases(test_set), Plan({"result": options}), results)
    if results.skipped:
        raise click.ClickException(" ".join(results.skipped))
    (group,) = results.groups
    return [line for line in group.summary() if line.source and line.system == "result"]


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
def main(folder: Path) -> None:
    print_row("Preset", "Source", "Set", "dB")
    for line in live_scores("vocals", folder / "songs"):
        print_row("vocals", line.source, "songs (median SDR)", line.median["sdr"])
    for preset, name in ("vocals", "karaoke"), ("band", "taught-band"), ("drums", "taught-band"):
        for line in live_scores(preset, folder / name):
            print_row(preset, line.source, name, line.mean["gain"])


if __name__ == "__main__":
    main()
