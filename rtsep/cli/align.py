"""`rtsep align`."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

import click

from rtsep.cli.options import PATH, force_option, json_option
from rtsep.cli.terminal import print_json, print_table, progress_bar, say


@click.command()
@click.argument("files", nargs=-1, required=True, type=PATH)
@click.option("-o", "--output", required=True, type=PATH, metavar="FILE", help="A WAV file.")
@click.option("--pad", is_flag=True, help="Also keep the times when only some were recording.")
@force_option
@json_option
def align(files: tuple[Path, ...], output: Path, pad: bool, force: bool, as_json: bool) -> None:
    """Join recordings from separate devices as the channels of one file.

    Start offsets and clock drift are taken out, by the first file's clock and at its rate. Then
    `rtsep separate FILE --method ilrma` can tell the sources apart.
    """
    from rtsep.offline.alignment.align import align_files

    with progress_bar() as bar:
        found = align_files(
            files, output, pad=pad, force=force, on_progress=partial(bar, "Aligning")
        )
    pairs = list(zip(files, found.timings, strict=True))
    if as_json:
        timings = [{"path": path, **asdict(timing)} for path, timing in pairs]
        print_json({"path": output, **asdict(found), "timings": timings})
    else:
        rows = [
            (path, x.channels, f"{x.offset_s:+z.4f}", f"{x.drift_ppm:+z.1f}") for path, x in pairs
        ]
        print_table(["File", "Channels", "Starts at, s", "Drift, ppm"], rows)
        say(f"Wrote {output}: {found.seconds:.2f} s from {found.start_s:+z.4f} s")
