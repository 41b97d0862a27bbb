"""PSDTF with full bases, started from block-diagonal ones. Each frame costs an inversion.

The activations are updated once, where the paper updates them and the bases 100 times.
"""

from functools import partial

from rtsep.offline.method import Method
from rtsep.offline.methods.timbre._psdtf import UpdateStage, expected_seconds, separate

STAGES = (
    UpdateStage(16, 512, rounds=10),
    UpdateStage(512, 512, rounds=4),
    UpdateStage(512, 512, 1, with_activations=True),
)

METHOD = Method(
    partial(separate, stages=STAGES),
    cue="timbre",
    suits="the same as psdtf, with full covariances, at many times the cost",
    max_seconds=30,
    expected_seconds=partial(expected_seconds, stages=STAGES),
)
