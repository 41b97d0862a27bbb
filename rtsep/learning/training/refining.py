"""Fine-tuning the teachable network on the user's own examples."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import torch

from rtsep.engine.pipeline import plan_framing
from rtsep.learning.training.loss import Loss
from rtsep.learning.training.network import from_halves, to_halves
from rtsep.learning.training.remixing import ExampleRemix
from rtsep.learning.training.trainer import Trainer, TrainingConfig
from rtsep.preset.teachable import Teachable
from rtsep.runtime.jit import Floats
from rtsep.settings import Settings

_LOSS = Loss(waveform=1, spectrum=0, mask=8)


def refine(
    start: Teachable,
    sounds: Mapping[str, Floats],
    sample_rate: int,
    settings: Settings,
    seconds: float,
    on_progress: Callable[[float], None],
) -> Teachable:
    # Little is to be learned above 16 kHz, and frames of half the length train faster.
    framing = plan_framing(settings, 16000 if sample_rate < 24000 else 32000)
    config = TrainingConfig(
        (framing,), _LOSS, learning_rate=1e-3, streams=8, chunk_seconds=0.5, chunks=4, warm_up=8
    )
    weights = from_halves(start.weights)
    with torch.random.fork_rng([]):  # the caller's own random numbers stay as they are
        torch.manual_seed(0)
        trainer = Trainer(weights, ExampleRemix(list(sounds.values()), sample_rate), config)
        for progress in trainer.train(seconds):
            on_progress(progress)
    return replace(start, weights=to_halves(weights))
