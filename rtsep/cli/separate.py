"""`rtsep separate`."""

from functools import partial
from pathlib import Path

import click

from rtsep.cli.options import PATH, force_option, json_option, latency_option, preset_option
from rtsep.cli.terminal import announce_compiling, complain, print_json, progress_bar, say
from rtsep.errors import RtsepError


@click.command()
@click.argument("files", nargs=-1, required=True, type=PATH)
@preset_option
@click.option("-o", "--output", required=True, type=PATH, metavar="DIR", help="Where the stems go.")
@latency_option
@force_option
@json_option
def separate(
    files: tuple[Path, ...],
    preset: str,
    output: Path,
    latency_ms: float | None,
    force: bool,
    as_json: bool,
) -> None:
    """Split audio files into DIR/<file's name>/<source>.wav."""
    from rtsep.hosts.files import separate_file
    from rtsep.output import file_names
    from rtsep.preset.library import load_preset

    loaded = load_preset(preset).with_latency(latency_ms)
    announce_compiling()
    written: dict[str, list[Path]] = {}
    files = tuple(dict.fromkeys(files))
    for path, folder in zip(files, file_names(path.stem for path in files), strict=True):
        try:
            with progress_bar() as bar:
                written[str(path)] = separate_file(
                    path, loaded, output / folder, force=force, on_progress=partial(bar, path.name)
                )
        except RtsepError as error:  # one bad file does not stop the rest
            complain(str(error))
    if as_json:
        print_json(written)
    else:
        for stems in written.values():
            say(f"Wrote {', '.join(map(str, stems))}")
    if len(written) < len(files):
        raise click.exceptions.Exit(1)
