"""Muon (Jordan and others, 2024): orthogonal steps for matrices, and Adam's for the rest."""

import torch
from torch import Tensor

from rtsep.learning.training.network import Weights

_MOMENTUM, _SQUARES_MEMORY = 0.9, 0.99
_WEIGHT_DECAY = 0.05
_CLIP = 2.0  # times the gradient's running norm


def _orthogonal(x: Tensor) -> Tensor:
    """Newton-Schulz iterations, which bring every singular value near one."""
    if x.shape[-2] > x.shape[-1]:
        return _orthogonal(x.mT).mT
    x = x / (torch.linalg.matrix_norm(x, keepdim=True) + 1e-12)
    for _ in range(5):
        gram = x @ x.mT
        x = 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x
    return x


class Muon:
    """All of its state is in tensors that change in place, so a step can be a CUDA graph."""

    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._means = {name: torch.zeros_like(x) for name, x in weights.items()}
        self._squares = {name: torch.zeros_like(x) for name, x in weights.items()}
        self._usual_norm, self._steps = torch.zeros(()), torch.zeros(())

    @torch.no_grad()
    def step(self, gradients: list[Tensor], rate: Tensor) -> None:
        gradients = [x.nan_to_num(0, 0, 0) for x in gradients]
        norm = torch.nn.utils.get_total_norm(gradients).nan_to_num(1e9, 1e9) + 1e-12
        allowed = torch.where(self._steps > 5, norm.minimum(_CLIP * self._usual_norm), norm)
        self._steps += 1
        self._usual_norm.lerp_(allowed, self._steps.reciprocal().clamp(min=0.02))
        clipping, warmed = allowed / norm, 1 - torch.pow(_SQUARES_MEMORY, self._steps)
        for (name, weight), gradient in zip(self._weights.items(), gradients, strict=True):
            gradient = gradient * clipping
            ahead = gradient.lerp(self._means[name].lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM)
            if name.endswith("_bias") or name.startswith(("rest_", "output")):
                squares = self._squares[name].lerp_(gradient.square(), 1 - _SQUARES_MEMORY)
                pace = 4 if name.startswith("rest_") else 1  # these are logarithms
                step = pace * ahead / ((squares / warmed).sqrt() + 1e-9)
            else:  # scaled to Adam's usual size
                step = _orthogonal(ahead) * (0.2 * max(weight.shape[-2:]) ** 0.5)
                step += _WEIGHT_DECAY * weight
            weight -= rate * step
