"""Log-determinant positive semidefinite tensor factorisation (Yoshii et al., 2013).

Each source has one basis: the covariance of its frames. Where NMF keeps only the diagonal in
frequency, the rest tells partials apart within one bin, and the Wiener estimates are waveforms,
with no phase to reconstruct. NMF gives the start. The activations then move only in the last round:
left free for longer, they let each basis fit the other sources' frames too.

Frames are rotated by a DCT, which changes nothing in the exact model, and gathers a basis near its
diagonal. The fast form keeps only blocks along that diagonal.
"""

import timeit
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy.fft

from rtsep.estimators.nmf.factorisation import factorise, initial_bases
from rtsep.offline.filters.wiener import shares
from rtsep.offline.method import Mixture
from rtsep.offline.methods.timbre._covariances import FrameCovariances, inverted
from rtsep.offline.stft import SymmetricStft, mean_power
from rtsep.runtime.jit import Floats

WINDOW_MS = 32
_NMF_STARTS, _NMF_ROUNDS = 4, 40
_MODELLED = 512  # coefficients at most, which reach about 8 kHz
_PER_INVERSION = 1.7  # a round's time, against that of its inversions alone


class UpdateStage(NamedTuple):
    """Rounds of updates on the lowest `coefficients`, correlated within blocks of `block`."""

    block: int
    coefficients: int
    rounds: int
    with_activations: bool = False


def nmf_start(magnitudes: Floats, sources: int) -> tuple[Floats, Floats]:
    """Activations and bases of the best of a few KL factorisations."""

    def cost(factors: tuple[Floats, Floats]) -> float:
        model = factors[0] @ factors[1]
        return float(np.sum(model - magnitudes * np.log(model), dtype=np.float64))

    rng = np.random.default_rng(0)
    starts = (initial_bases(magnitudes, sources, rng) for _ in range(_NMF_STARTS))
    return min((factorise(magnitudes, x, beta=1, iterations=_NMF_ROUNDS) for x in starts), key=cost)


def separate(mixture: Mixture, stages: Sequence[UpdateStage]) -> Floats:
    assert mixture.sources
    stft = SymmetricStft.of(mixture.sample_rate, WINDOW_MS)
    activations, spectra = nmf_start(
        np.sqrt(mean_power(stft.forward(mixture.audio))), mixture.sources
    )
    frames = scipy.fft.dct(stft.frames(mixture.audio), norm="ortho")
    variances = np.repeat(spectra[:, :-1] ** 2, 2, axis=1)  # the DCT has two coefficients per bin
    stages = _fitted(stages, stft)
    costs = _round_seconds(stages)

    def report(fraction: float) -> None:
        mixture.report((sum(costs[:done]) + fraction * costs[done]) / sum(costs))

    done, powers = 0, activations.astype(np.float64) ** 2 + 1e-12
    bases = np.array([np.diag(each[:_MODELLED]) for each in variances], np.float64)
    for block, size, rounds, with_activations in stages:
        model = FrameCovariances(frames, powers, bases[:, :size, :size], block)
        for _ in range(rounds):
            model.improve(with_activations, report)
            done += 1
        bases[:, :size, :size] = model.whole_bases()
    low, stems = model.estimates(report), []
    frames[..., :size] -= low.sum(axis=0)  # what is left, and all above, is shared as NMF would
    masks = shares(activations.T[..., None] ** 2 * variances[:, None])
    for mask, estimate in zip(masks, low, strict=True):
        source = frames * mask
        source[..., :size] += estimate
        stems.append(stft.overlap_add(scipy.fft.idct(source, norm="ortho"), len(mixture.audio)))
    return np.stack(stems)


def expected_seconds(seconds: float, sample_rate: int, stages: Sequence[UpdateStage]) -> float:
    stft = SymmetricStft.of(sample_rate, WINDOW_MS)
    return seconds * stft.frames_per_second * sum(_round_seconds(_fitted(stages, stft)))


def _fitted(stages: Sequence[UpdateStage], stft: SymmetricStft) -> list[UpdateStage]:
    """At a low rate, a frame has fewer coefficients than a stage asks for."""
    sizes = [(min(x.block, stft.size), min(x.coefficients, stft.size)) for x in stages]
    return [
        stage._replace(block=block, coefficients=size - size % block)
        for stage, (block, size) in zip(stages, sizes, strict=True)
    ]


def _round_seconds(stages: Sequence[UpdateStage]) -> list[float]:
    """Per frame on this machine: for each round, and for the estimates."""
    costs = []
    for block, size, rounds, _ in stages:
        trial = np.tile(np.eye(block) + 1, (size // block, 1, 1))
        seconds = min(timeit.repeat(partial(inverted, trial), number=1, repeat=3))
        costs += [_PER_INVERSION * seconds] * rounds
    return [*costs, costs[-1]]
