"""PSDTF's model: each frame z is Gaussian with covariance Y = sum(activation * basis)."""

from collections.abc import Callable, Iterator

import numpy as np
import scipy
from numpy.typing import NDArray

from rtsep.runtime.jit import Floats

Doubles = NDArray[np.float64]

_RIDGE = 1e-4  # of a basis's mean variance in a block
_NOISE = 1e-3  # the variance of what no source explains, for a mixture of power one
_CHUNK = 2**21  # numbers in the inverse covariances that are held at once


def inverted(covariances: Doubles) -> Doubles:
    return scipy.linalg.inv(covariances, assume_a="pos", check_finite=False)


class FrameCovariances:
    """Bases are (blocks, sources, block, block), and frames (blocks, time, block, channels)."""

    def __init__(self, frames: Floats, activations: Doubles, bases: Doubles, block: int) -> None:
        self.activations, sources, size = activations, *bases.shape[:2]
        blocks = size // block
        self.bases = np.einsum("kaiaj->akij", bases.reshape(sources, blocks, block, blocks, block))
        cut = frames[..., :size].reshape(len(frames), -1, blocks, block)
        self._frames = cut.transpose(2, 1, 3, 0).astype(np.float64, order="C")

    def _solved(self, report: Callable[[float], None]) -> Iterator[tuple[slice, Doubles, Doubles]]:
        """Per chunk of frames: which they are, inverse(Y) flattened, and u = inverse(Y) z."""
        blocks, frames, block, _ = self._frames.shape
        flat, step = self.bases.reshape(blocks, -1, block**2), max(_CHUNK // blocks // block**2, 1)
        for start in range(0, frames, step):
            report(start / frames)
            now = slice(start, start + step)
            covariances = self.activations[now] @ flat
            covariances[..., :: block + 1] += _NOISE
            inverses = inverted(covariances.reshape(blocks, -1, block, block))
            yield now, inverses.reshape(covariances.shape), inverses @ self._frames[:, now]

    def improve(self, with_activations: bool, report: Callable[[float], None]) -> None:
        """One round. Both updates come from the same inverses, which are nearly all the cost."""
        blocks, _, block, channels = self._frames.shape
        variances = np.einsum("bkii->bk", self.bases)[..., None, None] / block
        bases = self.bases = self.bases + _RIDGE * variances * np.eye(block)
        flat = bases.reshape(blocks, -1, block**2)
        expected, observed = np.zeros_like(flat), np.zeros_like(flat)
        for now, inverses, u in self._solved(report):
            outer = np.einsum("btic,btjc->btij", u, u / channels).reshape(inverses.shape)
            expected += self.activations[now].T @ inverses
            observed += self.activations[now].T @ outer
            if with_activations:
                seen, due = ((x @ flat.swapaxes(1, 2)).sum(axis=0) for x in (outer, inverses))
                self.activations[now] *= np.sqrt((seen + 1e-30) / (due + 1e-30))
        # The new basis solves B expected B = basis observed basis.
        root = np.linalg.cholesky(expected.reshape(bases.shape))
        weighted = bases @ root
        values, vectors = np.linalg.eigh(weighted.mT @ observed.reshape(bases.shape) @ weighted)
        factor = np.linalg.solve(root.mT, vectors) * values.clip(0)[..., None, :] ** 0.25
        self.bases = factor @ factor.mT

    def whole_bases(self) -> Doubles:
        """(sources, coefficients, coefficients), with zeros between the blocks."""
        blocks, sources, block, _ = self.bases.shape
        whole = np.einsum("akij,ab->kaibj", self.bases, np.eye(blocks))
        return whole.reshape(sources, blocks * block, blocks * block)

    def estimates(self, report: Callable[[float], None]) -> Floats:
        """(sources, channels, time, coefficients)."""
        blocks, frames, block, channels = self._frames.shape
        result = np.empty((self.bases.shape[1], channels, frames, blocks, block), np.float32)
        for now, _, u in self._solved(report):
            parts = np.einsum("bkij,btjc->kctbi", self.bases, u, optimize=True)
            result[:, :, now] = parts * self.activations[now].T[:, None, :, None, None]
        return result.reshape(*result.shape[:3], -1)
