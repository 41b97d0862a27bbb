"""Write a checkpoint into the shipped preset or weights of its recipe, or take it out again."""

from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from presets.material.split import credits_for
from presets.recipes import acoustics
from presets.recipes.catalogue import RECIPES
from rtsep.estimators.lstm.estimator import Halves, LstmNetwork
from rtsep.estimators.lstm.shapes import BANDS_HZ
from rtsep.limits import SILENT_DB
from rtsep.preset.archive import write_archive
from rtsep.preset.library import read_preset, shipped_folder
from rtsep.preset.model import Preset
from rtsep.preset.teachable import Teachable, load_teachable, teachable_path
from rtsep.settings import Settings

_FILES = "speech-files"  # the two-way network, which goes into `speech`
_MUSIC = Settings(latency_ms=25, window_ms=53, smoothing_ms=0)
_PRESETS: dict[str, tuple[str, dict[str, float], Settings]] = {
    "speech": (
        "Any voice against any noise",
        {"speech": 0, "noise": SILENT_DB},
        Settings(window_ms=32, smoothing_ms=0),
    ),
    "vocals": (
        "Singing against its accompaniment",
        {"vocals": 0, "accompaniment": SILENT_DB},
        _MUSIC,
    ),
    "band": (
        "A band in four parts",
        dict.fromkeys(("vocals", "drums", "bass", "other"), 0),
        _MUSIC,
    ),
    "drums": (
        "Drums against everything else",
        {"drums": 0, "rest": 0},
        _MUSIC.changed(latency_ms=10),
    ),
}


def _path(name: str) -> Path:
    return shipped_folder() / f"{name.removesuffix('-files')}.rtsep"


def _shipped_network(name: str) -> LstmNetwork | None:
    return read_preset(_path(name)).find(LstmNetwork)


def _write(
    name: str, weights: dict[str, Halves], credits: tuple[str, ...], output: Path | None
) -> None:
    if name not in (*_PRESETS, _FILES):
        write_archive(vars(Teachable(weights, credits)), output or teachable_path(name), force=True)
        return
    network = _shipped_network(name) or LstmNetwork(weights)
    network = (
        replace(network, two_way=weights) if name == _FILES else replace(network, weights=weights)
    )
    description, faders_db, settings = _PRESETS[_path(name).stem]
    sources, gains_db = tuple(faders_db), tuple(faders_db.values())
    preset = Preset(sources, gains_db, settings, BANDS_HZ, (network,), description, credits)
    preset.save(output or _path(name), force=True)


def _read(name: str) -> dict[str, Halves]:
    if name not in (*_PRESETS, _FILES):
        return load_teachable(name).weights
    network = _shipped_network(name)
    weights = network and (network.two_way if name == _FILES else network.weights)
    if not weights:
        raise click.ClickException(f"{name} has not been shipped.")
    return weights


@click.command(help=__doc__)
@click.argument("name", type=click.Choice(list(RECIPES)))
@click.argument("material", type=click.Path(exists=True, path_type=Path))
@click.argument("checkpoint", type=click.Path(path_type=Path))
@click.option(
    "--extract", is_flag=True, help="Write the shipped weights to CHECKPOINT, to train on."
)
@click.option("--output", type=click.Path(path_type=Path), help="Write here, to try it first.")
def main(name: str, material: Path, checkpoint: Path, extract: bool, output: Path | None) -> None:
    if extract:
        with checkpoint.open("xb") as file:
            np.savez(file, allow_pickle=False, progress=0.0, **_read(name))
        return
    with np.load(checkpoint) as saved:
        weights = {key: x.astype(np.float16) for key, x in saved.items() if key != "progress"}
    credits = credits_for(material, [*RECIPES[name].remix.patterns, *acoustics.PATTERNS])
    _write(name, weights, credits, output)


if __name__ == "__main__":
    main()
