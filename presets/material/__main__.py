"""The command: `python -m presets.material CORPUS_TRAIN_DIR OUT_DIR`."""

import json
import zlib
from pathlib import Path

import click
import numpy as np

from . import audio
from .sources import SOURCES, Source
from .vocoded import MANNERS, write_vocoded


def gather(source: Source, corpus: Path, out: Path) -> float:
    """Write one collection and return its length in seconds."""
    files = source.files(corpus, out / "packages")
    if not files:
        raise click.ClickException(f"found no files for {source.folder}")
    # Seeding by name keeps a collection the same whichever others are gathered.
    rng = np.random.default_rng(zlib.crc32(source.folder.encode()))
    seconds = 0.0
    for name, clip in source.recipe(files, rng):
        # A song's stems come already scaled together, to keep their balance.
        scaled = clip if source.folder == "songs" else audio.normalised(clip)
        audio.write(out / source.folder / f"{name}.flac", scaled)
        seconds += clip.seconds
    return seconds


@click.command()
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.option("--only", multiple=True, metavar="PREFIX", help="Gather only folders that start so.")
def main(corpus: Path, out: Path, only: tuple[str, ...]) -> None:
    """Gather training audio from CORPUS and from Debian's packages into OUT.

    Needs apt-get, dpkg and fluidsynth. Packages are kept in OUT/packages for later runs.
    """
    chosen = [source for source in SOURCES if source.folder.startswith(only or "")]
    if not chosen:
        raise click.BadParameter("no folder starts so", param_hint="--only")
    out.mkdir(parents=True, exist_ok=True)
    for source in chosen:
        click.echo(f"{gather(source, corpus, out) / 60:6.1f} min  {source.folder}")
    credits = {s.folder: s.origin.credit for s in SOURCES if (out / s.folder).exists()}
    if any(source.folder.startswith("speech") for source in chosen):
        click.echo(f"{write_vocoded(out) / 60:6.1f} min  {', '.join(MANNERS)}")
    spoken = {folder: line for folder, line in credits.items() if folder.startswith("speech/")}
    for manner in MANNERS:
        credits |= {folder.replace("speech", manner, 1): line for folder, line in spoken.items()}
    (out / "credits.json").write_text(json.dumps(credits, indent=2) + "\n")


if __name__ == "__main__":
    main()
