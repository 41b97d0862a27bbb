"""The teachable network's NMF in PyTorch, so that the bases of `rest` learn through its updates."""

from itertools import pairwise

import torch
from torch import Tensor

from rtsep.estimators.lstm.shapes import BANDS, TOKEN_BANDS, Size
from rtsep.estimators.taught import shapes
from rtsep.learning.training.network import Weights, initial_weights

_TRAINED_UPDATES = 2  # the last ones: going back through all would take a fifth of a step


def initial_taught_weights(blocks: int, channels: int) -> Weights:
    """`rest` starts as bumps that can add up to anything, and the mask as the NMF's own."""
    weights = initial_weights(shapes.taught_shapes(Size(shapes.ROWS, 1, blocks, channels)))
    distance = torch.arange(BANDS) - torch.linspace(0, BANDS - 1, shapes.REST_BASES)[:, None]
    weights["rest_log_bases"] = (torch.exp(-((distance / 5) ** 2)) + 1e-3).log()
    weights["rest_log_costs"] += 0.1
    weights["output_bias"][TOKEN_BANDS:] = 1 / shapes.ODDS_SCALE
    return weights


def evidence(
    weights: Weights, power: Tensor, emphasis: Tensor, bases: Tensor, present: Tensor
) -> Tensor:
    """From `power`, (streams, steps, bands), to (streams, steps, EVIDENCE_ROWS, bands).

    `bases` is (streams, bases, bands): the source's, and then the other taught sources', of which
    only those count that `present`, (streams, bases), marks. `emphasis` is zero in empty bands.
    """
    rest = weights["rest_log_bases"].exp().expand(len(bases), -1, -1)
    every = torch.cat([bases, rest], 1) * (emphasis > 0) + 1e-12
    every = every / every.sum(-1, keepdim=True)
    taught = bases.shape[1]
    costs = torch.nn.functional.pad(weights["rest_log_costs"], (taught, 0)).exp()
    target = power.sqrt() * emphasis
    target = target / (target.sum(-1, keepdim=True) + 1e-20) + shapes.MAGNITUDE_FLOOR
    counted = torch.nn.functional.pad(present.float(), (0, shapes.REST_BASES), value=1)[:, None]
    activations = (counted / counted.sum(-1, keepdim=True)).expand(-1, power.shape[1], -1)
    for left in range(shapes.UPDATES, 0, -1):
        activations = activations.detach() if left >= _TRAINED_UPDATES else activations
        model = activations @ every + shapes.MAGNITUDE_FLOOR
        step = (target / model) @ every.mT / costs
        activations = activations * step * (step + 1e-12).sqrt()
    ends = 0, shapes.SOURCE_BASES, taught, None
    own, others, unknown = (
        activations[..., a:b] @ every[:, a:b] / target for a, b in pairwise(ends)
    )
    floor = shapes.FIT_FLOOR
    odds = shapes.ODDS_SCALE * ((own + floor) / (others + unknown + floor)).log()
    fits = (shapes.FIT_SCALE * (x + floor).log() for x in (own, others, unknown))
    return torch.stack([odds, *fits], -2).clamp(-4, 4)
