"""Train a shipped preset. Run again with the same checkpoint to resume."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from presets.recipes.catalogue import RECIPES
from presets.recipes.shelf import Shelf
from rtsep.learning.batches import Remix
from rtsep.learning.training import Trainer
from rtsep.learning.validation import Trial

_VALIDATION_RATE, _VALIDATION_SECONDS, _VALIDATION_REMIXES = 48000, 5, 40
_REPORT_SECONDS = 300


def validation_trial(remix: Remix) -> Trial:
    """Remixes of audio that training never sees, end to end, each at the same level."""
    rng, samples = np.random.default_rng(0), _VALIDATION_RATE * _VALIDATION_SECONDS
    remixes = [remix(rng, _VALIDATION_RATE, samples) for _ in range(_VALIDATION_REMIXES)]
    stems = np.concatenate([x / (x.sum(axis=0).std() + 1e-9) for x in remixes], axis=1)
    return Trial(stems, _VALIDATION_RATE)


def reporter(trainer: Trainer, trial: Trial) -> Callable[[float], None]:
    losses, last = [], time.monotonic()

    def on_step(loss: float) -> None:
        nonlocal last
        losses.append(loss)
        if time.monotonic() - last > _REPORT_SECONDS:
            scores = ", ".join(
                f"{x} {db:+.2f}" for x, db in trial.scores_db(trainer.preset()).items()
            )
            click.echo(f"step {trainer.steps}: loss {np.mean(losses):.2f}; validation dB: {scores}")
            losses.clear()
            last = time.monotonic()

    return on_step


@click.command(help=__doc__)
@click.argument("name", type=click.Choice(list(RECIPES)))
@click.argument("material", type=click.Path(exists=True, path_type=Path))
@click.option("--checkpoint", type=click.Path(path_type=Path), required=True)
@click.option("--minutes", type=float, help="[default: what the shipped preset had]")
def main(name: str, material: Path, checkpoint: Path, minutes: float | None) -> None:
    recipe, shelf = RECIPES[name], Shelf(material, validation=False)
    course = replace(recipe.course, seconds=60 * minutes) if minutes else recipe.course
    trainer = Trainer(recipe.untrained(), recipe.remix(shelf), course)
    trial = validation_trial(recipe.remix(Shelf(material, validation=True)))
    preset = trainer.train(reporter(trainer, trial), checkpoint)
    preset = replace(preset, credits=shelf.credits(), scores_db=trial.scores_db(preset))
    path = preset.save(Path(__file__).parents[1] / f"{name}.rtsep", force=True)
    click.echo(f"{trainer.steps} steps; saved {path} with {preset.scores_db}")


main()
