"""`rtsep separate`."""

from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import click

from rtsep.cli.options import PATH, chosen_options, force_option, json_option, separation_options
from rtsep.cli.terminal import announce_compiling, complain, note, print_json, progress_bar, say
from rtsep.errors import RtsepError


def _announce(path: Path, seconds: float) -> None:
    time = f"{seconds / 60:.0f} minutes" if seconds > 100 else f"{round(seconds, -1):.0f} seconds"
    note(f"{path} will take about {time}. Ctrl-C stops it.")


@click.command()
@click.argument("files", nargs=-1, required=True, type=PATH)
@separation_options
@click.option("-o", "--output", required=True, type=PATH, metavar="DIR", help="Where the stems go.")
@click.option(
    "--format",
    "file_format",
    type=click.Choice(["wav", "flac"], case_sensitive=False),
    default="wav",
    help="32-bit float WAV, or 24-bit FLAC. [default: wav]",
)
@force_option
@json_option
def separate(
    files: tuple[Path, ...],
    output: Path,
    file_format: str,
    force: bool,
    as_json: bool,
    **choices: Any,
) -> None:
    """Split audio files, or folders of them, into DIR/<file's name>/<source>.wav."""
    from rtsep.offline.batch import input_files, separate_files

    options = chosen_options(**choices)
    paths = input_files(files, output)
    announce_compiling()
    written: dict[str, list[Path]] = {}
    with progress_bar() as bar:
        report = partial(bar, paths[0].name if len(paths) == 1 else f"{len(paths)} files")
        outcomes = separate_files(
            paths,
            options,
            output,
            report,
            suffix=f".{file_format}",
            force=force,
            on_long_run=_announce,
        )
        with closing(outcomes):
            for path, outcome in outcomes:
                if isinstance(outcome, RtsepError):
                    complain(str(outcome))
                    continue
                written[str(path)] = outcome.paths
                if outcome.gain_db < 0:
                    note(
                        f"The stems of {path} are all {-outcome.gain_db:.2f} dB down, or FLAC "
                        "would clip them; WAV keeps their level."
                    )
    if as_json:
        print_json(written)
    else:
        for stems in written.values():
            say(f"Wrote {', '.join(map(str, stems))}")
    if len(written) < len(paths):
        raise click.exceptions.Exit(1)
