"""PSDTF with block-diagonal bases up to 4 kHz, whose cost grows only with the block's square."""

from functools import partial

from rtsep.offline.method import Method
from rtsep.offline.methods.timbre._psdtf import UpdateStage, expected_seconds, separate

STAGES = (
    UpdateStage(16, 256, rounds=9),
    UpdateStage(64, 256, rounds=2),
    UpdateStage(64, 256, 1, with_activations=True),
)

METHOD = Method(
    partial(separate, stages=STAGES),
    cue="timbre",
    suits="a few steady notes or tones, one per source, with partials that overlap",
    expected_seconds=partial(expected_seconds, stages=STAGES),
)
