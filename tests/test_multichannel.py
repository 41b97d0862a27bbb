"""The full-rank spatial model, and the filters by which presets use it."""

import numpy as np
import pytest

from rtsep.dsp.hermitian import packed, transform, unpacked
from rtsep.dsp.multichannel import plan_multichannel, solve, weigh
from rtsep.offline.multichannel.full_rank import FullRankModel
from rtsep.offline.multichannel.matrices import PrincipalAxes, adjoint


def gaussian(rng, *shape):
    return rng.standard_normal((*shape, 2), np.float32).view(np.complex64)[..., 0]


@pytest.mark.parametrize("size", [2, 3, 8])
def test_the_kernels_follow_the_equations(size):
    rng = np.random.default_rng(size)
    roots, mixture = gaussian(rng, 3, 32, size, 2 * size), gaussian(rng, 32, size, 1)
    covariances, powers = roots @ adjoint(roots), rng.random((3, 32), np.float32)
    wiener, vector = plan_multichannel(3, size, 32), np.stack([mixture.real, mixture.imag])
    wiener.covariances = packed(covariances).mT
    vector, (heard, expected) = vector[..., 0].transpose(2, 0, 1).copy(), np.empty((2, 3, 32), "f")
    solve(wiener, powers, vector)
    weigh(wiener, heard, expected)
    transform(wiener.covariances[1], wiener.whitened, vector)

    precision = np.linalg.inv(np.einsum("jf,jfmn->fmn", powers, covariances))
    whitened = precision @ mixture
    for got, wanted in [
        (unpacked(wiener.precision.T), precision),
        (heard, (adjoint(whitened) @ covariances @ whitened)[..., 0, 0]),
        (expected, np.einsum("fmn,jfnm->jf", precision, covariances)),
        (vector[:, 0] + 1j * vector[:, 1], (covariances[1] @ whitened)[..., 0].T),
    ]:
        np.testing.assert_allclose(got, wanted, rtol=1e-3, atol=1e-4)


def test_the_model_finds_the_covariances_that_made_the_mixture():
    rng = np.random.default_rng(0)
    powers = rng.random((3, 2000, 5), np.float32) ** 4
    images = gaussian(rng, 3, 5, 2, 1) * gaussian(rng, 3, 5, 1, 2000) * powers.mT[:, :, None] ** 0.5
    mixture = images.sum(axis=0)
    model = FullRankModel(PrincipalAxes(mixture, 2, 1e-4), np.tile(np.eye(2) + 0j, (5, 3, 1, 1)))

    def error():
        estimates = np.array(list(map(model.images(powers, mixture), range(3))))
        np.testing.assert_allclose(estimates.sum(axis=0), mixture, atol=0.01)
        return np.linalg.norm(estimates - images)

    masked = error()
    for _ in range(20):
        model.improve(powers, covariances=True)
    assert error() < 0.65 * masked
