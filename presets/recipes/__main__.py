"""Train a shipped preset. Run again with the same checkpoint to resume."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from presets.recipes.catalogue import RECIPES
from presets.recipes.shelf import Shelf
from rtsep.estimators.gru.estimator import GruNetwork
from rtsep.learning.adaptation import moments_of, trace
from rtsep.learning.training.batches import Remix
from rtsep.learning.training.trainer import Trainer
from rtsep.learning.validation import ValidationMixture
from rtsep.preset.model import Preset
from rtsep.runtime.jit import Floats

_RATE, _REMIX_SECONDS, _REMIXES = 48000, 5, 40
_REPORT_SECONDS = 300


def _remixes(remix: Remix, sample_rate: int) -> list[Floats]:
    rng = np.random.default_rng(0)
    remixes = (remix(rng, sample_rate, sample_rate * _REMIX_SECONDS) for _ in range(_REMIXES))
    return [stems / (stems.sum(axis=0).std() + 1e-9) for stems in remixes]


def with_experience(preset: Preset, remix: Remix) -> Preset:
    """Note what the trained tracker meets, which later teaching must not disturb."""
    network = preset.find(GruNetwork)
    assert network
    moments = [moments_of(trace(preset, _remixes(remix, rate), rate)) for rate in (16000, _RATE)]
    return preset.with_estimator(replace(network, activation_moments=np.mean(moments, axis=0)))


def reporter(trainer: Trainer, trial: ValidationMixture) -> Callable[[float], None]:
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
    remix = recipe.remix(shelf)
    trainer = Trainer(recipe.untrained(), remix, course)
    unseen = np.concatenate(_remixes(recipe.remix(Shelf(material, validation=True)), _RATE), axis=1)
    trial = ValidationMixture(dict(zip(recipe.faders_db, unseen, strict=True)), _RATE)
    preset = with_experience(trainer.train(reporter(trainer, trial), checkpoint), remix)
    preset = replace(preset, credits=shelf.credits(), scores_db=trial.scores_db(preset))
    path = preset.save(Path(__file__).parents[1] / f"{name}.rtsep", force=True)
    click.echo(f"{trainer.steps} steps; saved {path} with {preset.scores_db}")


main()
