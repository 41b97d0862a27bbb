"""`rtsep separate`."""

import os
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rtsep.cli.options import (
    PATH,
    chosen_options,
    force_option,
    gain_option,
    json_option,
    mute_option,
    separation_options,
    solo_option,
)
from rtsep.cli.terminal import announce_compiling, complain, note, print_json, progress_bar, say
from rtsep.errors import RtsepError

if TYPE_CHECKING:
    from rtsep.offline.files import Written


def _announce(path: Path, seconds: float) -> None:
    time = f"{seconds / 60:.0f} minutes" if seconds > 100 else f"{round(seconds, -1):.0f} seconds"
    note(f"{path} will take about {time}. Ctrl-C stops it.")


@click.command()
@click.argument("files", nargs=-1, required=True, type=PATH)
@separation_options
@click.option(
    "-o",
    "--output",
    required=True,
    type=PATH,
    metavar="PATH",
    help="A folder for the stems, or an audio or video file for the mix.",
)
@solo_option
@mute_option
@gain_option
@click.option("--mix", is_flag=True, help="Write each input's mix, in its own format, to a folder.")
@click.option("--track", type=int, metavar="N", help="Which sound track, counted from 1.")
@click.option(
    "--format",
    "stem_format",
    type=click.Choice(["wav", "flac"], case_sensitive=False),
    help="Of the stems: 32-bit float WAV, or 24-bit FLAC. [default: wav]",
)
@force_option
@json_option
def separate(
    files: tuple[Path, ...],
    output: Path,
    solo: tuple[str, ...],
    mute: tuple[str, ...],
    gain: dict[str, float],
    mix: bool,
    track: int | None,
    stem_format: str | None,
    force: bool,
    as_json: bool,
    **choices: Any,
) -> None:
    """Split audio or video files into stems, or give them back with a new mix.

    \b
    Examples:
      rtsep separate talk.mp4 -p speech -o clean.mp4       the same video, without the noise
      rtsep separate song.mp3 -p band --mute drums -o practice.mp3
      rtsep separate episodes/ -p speech --mix -o clean    each file, in its own format
      rtsep separate song.flac -p vocals -o stems          stems/song/vocals.wav, ...
    """
    from rtsep.engine.mixer import Faders
    from rtsep.io.decoding import has_audio_suffix
    from rtsep.offline.batch import write_all
    from rtsep.offline.files import Request
    from rtsep.offline.mix_file import write_mix
    from rtsep.offline.stem_folder import write_stems
    from rtsep.offline.tree import input_files, output_paths

    is_one_file = has_audio_suffix(output)
    if is_one_file and (len(files) > 1 or os.path.isdir(files[0])):
        raise click.UsageError(f"{output} is one file; for several inputs, give --mix -o FOLDER.")
    if stem_format and (mix or is_one_file):
        raise click.UsageError("--format is for stems; a mix has the format that its name gives.")
    is_mix, options = mix or is_one_file, chosen_options(**choices)
    # Stems are all wanted, whichever the preset leaves out of its mix.
    preset_gains_db = Faders.of(options.preset).gains_db if is_mix and options.preset else {}
    faders = Faders(preset_gains_db | gain, set(mute), set(solo))
    request = Request(options, faders, track, force, _announce)
    if is_mix and (request.gains(request.possible_names) == 1).all():
        note(
            "With every source at 0 dB, the mix sounds like the input; give --solo, --mute or "
            f"--gain for one of {', '.join(options.names())}."
        )
    if is_one_file:
        outputs = {files[0]: output}
    else:
        outputs = output_paths(input_files(files, output), output, as_mixes=mix)
    if is_mix:
        write = partial(write_mix, request=request, is_recorded=not is_one_file)
    else:
        write = partial(write_stems, request=request, suffix=f".{stem_format or 'wav'}")
    announce_compiling()
    written: dict[Path, Written] = {}
    with progress_bar() as bar:
        title = next(iter(outputs)).name if len(outputs) == 1 else f"{len(outputs)} files"
        with closing(write_all(write, outputs, partial(bar, title))) as outcomes:
            for path, outcome in outcomes:
                if isinstance(outcome, RtsepError):
                    complain(str(outcome))
                    continue
                written[path] = outcome
                for text in outcome.notes:
                    note(text)
    _report(written, as_json)
    if len(written) < len(outputs):
        raise click.exceptions.Exit(1)


def _report(written: dict[Path, "Written"], as_json: bool) -> None:
    if as_json:
        print_json({str(path): each.paths for path, each in written.items()})
        return
    for each in written.values():
        if each.is_new:
            say(f"Wrote {', '.join(map(str, each.paths))}")
    if done := [path for path, each in written.items() if not each.is_new]:
        what = f"{done[0]} was" if len(done) == 1 else f"{len(done)} files were"
        say(f"{what} done already; --force does it again.")
