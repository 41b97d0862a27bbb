"""Train a shipped network, on the GPU if PyTorch has one. The same command resumes."""

from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import click
import numpy as np
import torch

from presets.recipes.acoustics import Acoustics
from presets.recipes.catalogue import RECIPES
from presets.recipes.dataset import Dataset
from rtsep.learning.training.network import Weights
from rtsep.learning.training.trainer import Remix, Trainer
from rtsep.output import replacing

_REPORTS, _LONGEST_UNSAVED_SECONDS = 8, 300
_VALIDATION_STREAMS = 384


def _remix(name: str, material: Path, *, validation: bool) -> Remix:
    kind = RECIPES[name].remix
    dataset = Dataset(material, list(kind.patterns), validation=validation)
    return kind(dataset, Acoustics(material, validation=validation))


def _take_over(weights: Weights, path: Path) -> float:
    """Copy what fits from a checkpoint, block by block. Returns how far its run had come."""
    with np.load(path) as saved:
        for name, weight in weights.items():
            old = saved.get(name, np.zeros(0))
            is_stack = old.shape[1:] == weight.shape[1:] and not name.startswith("output")
            if old.size and (is_stack or old.shape == weight.shape):
                weight[: len(old)] = torch.tensor(old[: len(weight)])
        return float(saved["progress"])


def _save(weights: Weights, progress: float, path: Path) -> None:
    arrays = {name: x.detach().cpu().numpy() for name, x in weights.items()}
    with replacing(path, force=True) as temporary, temporary.open("wb") as file:
        np.savez(file, allow_pickle=False, progress=progress, **arrays)


@click.command(help=__doc__)
@click.argument("name", type=click.Choice(list(RECIPES)))
@click.argument("material", type=click.Path(exists=True, path_type=Path))
@click.argument("checkpoint", type=click.Path(path_type=Path))
@click.option("--seconds", type=float, required=True, help="The length of the whole run.")
@click.option("--until", default=1.0, help="Stop at this share of the run.")
@click.option(
    "--start", type=click.Path(exists=True, path_type=Path), help="Weights to begin with."
)
@click.option("--learning-rate", type=float)
def main(
    name: str,
    material: Path,
    checkpoint: Path,
    seconds: float,
    until: float,
    start: Path | None,
    learning_rate: float | None,
) -> None:
    torch.set_flush_denormal(True)
    config = RECIPES[name].config
    if torch.cuda.is_available():
        torch.set_default_device("cuda")
        torch.set_float32_matmul_precision("high")
    else:  # a processor gets further in more and smaller steps
        config = replace(
            config, streams=config.streams // 2, chunk_seconds=config.chunk_seconds * 0.8
        )
    config = replace(config, learning_rate=learning_rate or config.learning_rate)
    torch.manual_seed(0)
    weights, done = RECIPES[name].initial(), 0.0
    if checkpoint.exists():
        done = _take_over(weights, checkpoint)
    elif start:
        _take_over(weights, start)
    trainer = Trainer(weights, _remix(name, material, validation=False), config)
    unseen = _remix(name, material, validation=True)
    torch.manual_seed(0)
    count = min(_VALIDATION_STREAMS // config.streams, 8)
    batches = [trainer.batch(unseen, x) for x in islice(cycle(config.framings[:2]), count)]
    torch.seed()

    def report(progress: float) -> None:
        _save(weights, progress, checkpoint)
        loss, gain_db = np.mean([trainer.validate(batch) for batch in batches], axis=0)
        click.echo(
            f"{name} {progress * seconds:.0f} s, step {trainer.steps}: loss {trainer.loss:.2f}; "
            f"validation loss {loss:.2f}, SI-SDR gained {gain_db:.2f} dB"
        )

    interval = min(1 / _REPORTS, _LONGEST_UNSAVED_SECONDS / seconds)
    for progress in trainer.train(seconds * (until - done), done, until):
        if progress > done + interval:
            report(done := progress)
    report(until)


if __name__ == "__main__":
    main()
