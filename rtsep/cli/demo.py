"""`rtsep demo`."""

from itertools import chain, count
from pathlib import Path

import click

from rtsep.cli.options import PATH, force_option, json_option
from rtsep.cli.terminal import announce_compiling, print_json, print_table, progress_bar, say

_RATE, _EXAMPLE_SECONDS, _PIECE_SECONDS = 48000, 16, 8


@click.command()
@click.option(
    "-o", "--output", type=PATH, metavar="DIR", help="[default: a new folder, rtsep-demo]"
)
@force_option
@json_option
def demo(output: Path | None, force: bool, as_json: bool) -> None:
    """Synthesise a trio, learn its instruments and separate another tune."""
    import numpy as np

    from rtsep import learn, separate
    from rtsep.dsp.scores import si_sdr_db
    from rtsep.evaluation.piece import SOURCES, synthesise
    from rtsep.io.stem_files import StemFiles, stem_paths
    from rtsep.output import check_free

    folders = map(Path, chain(["rtsep-demo"], (f"rtsep-demo-{number}" for number in count(2))))
    folder = output or next(each for each in folders if force or not each.exists())
    paths, preset_path = stem_paths(folder, ["mixture", *SOURCES]), folder / "trio.rtsep"
    check_free([*paths, preset_path], force)
    announce_compiling()
    with progress_bar() as on_progress:
        preset = learn(synthesise(_EXAMPLE_SECONDS, _RATE, seed=1), _RATE, on_progress=on_progress)
    truth = synthesise(_PIECE_SECONDS, _RATE, seed=2)
    mixture = np.sum(list(truth.values()), axis=0)
    stems = separate(mixture, _RATE, preset, live=True)
    with StemFiles(paths, _RATE, channels=1) as files:
        files.write(np.stack([mixture, *stems.values()]))
    preset.save(preset_path, force=force)

    scores = {x: (si_sdr_db(mixture, truth[x]), si_sdr_db(stems[x], truth[x])) for x in SOURCES}
    if as_json:
        report = {x: {"mixture": a, "separated": b, "gain": b - a} for x, (a, b) in scores.items()}
        print_json({"folder": folder, "si_sdr_db": report})
        return
    say(f"Learned {_EXAMPLE_SECONDS} s of each instrument, then split a new tune at 10 ms latency.")
    rows = [(x, f"{a:.1f} dB", f"{b:.1f} dB", f"{b - a:+.1f} dB") for x, (a, b) in scores.items()]
    print_table(("SI-SDR", "In the mixture", "Separated", "Gain"), rows)
    say(f"The mixture, the stems and the preset are in {folder}")
