"""The anisotropic Wiener filter of Magron, Badeau and David (2017)."""

import numpy as np

from rtsep.dsp.functions import multiply
from rtsep.runtime.jit import Floats, kernel
from rtsep.runtime.simd import LANES, load, splat, sqrt, store


def von_mises_moments(kappa: float) -> tuple[float, float]:
    """lambda = I1/I0 and rho = I2/I0 - lambda², as the circular moments that define them."""
    angle = np.linspace(0, 2 * np.pi, 512, endpoint=False)
    density = np.exp(kappa * (np.cos(angle) - 1))
    first, second = (float(np.average(np.cos(n * angle), weights=density)) for n in (1, 2))
    return first, second - first**2


@kernel
def anisotropic_wiener(
    mixture: Floats, powers: Floats, phasors: Floats, lam: float, rho: float, out: Floats
) -> None:
    """Posterior means of the sources, which sum to the mixture.

    `mixture` is (2, at least bins), `powers` (sources, bins) and positive. `phasors` holds each
    source's predicted phase with unit magnitude; it and `out` are (sources, 2, bins), and may be
    one array. A covariance [g, c] acts on z as g*z + c*conj(z).
    """
    sources, bins = powers.shape
    for at in range(0, bins, LANES):
        zr, zi = load(mixture, at), load(mixture, mixture.shape[1] + at)
        g = cr = ci = splat(0)
        for j in range(sources):
            v, re = load(powers, j * bins + at), 2 * j * bins + at
            pr, pi = load(phasors, re), load(phasors, re + bins)
            zr, zi = zr - lam * sqrt(v) * pr, zi - lam * sqrt(v) * pi
            qr, qi = multiply(pr, pi, pr, pi)
            g, cr, ci = g + (1 - lam * lam) * v, cr + rho * v * qr, ci + rho * v * qi
        # Dividing through by g keeps the determinant within float32's range in quiet bins.
        cr, ci = cr / g, ci / g
        tr, ti = multiply(cr, ci, zr, 0 - zi)
        inverse = 1 / (g * (1 - cr * cr - ci * ci))
        zr, zi = (zr - tr) * inverse, (zi - ti) * inverse
        for j in range(sources):
            v, re = load(powers, j * bins + at), 2 * j * bins + at
            pr, pi = load(phasors, re), load(phasors, re + bins)
            qr, qi = multiply(pr, pi, pr, pi)
            tr, ti = multiply(qr, qi, zr, 0 - zi)
            store(out, re, lam * sqrt(v) * pr + v * ((1 - lam * lam) * zr + rho * tr))
            store(out, re + bins, lam * sqrt(v) * pi + v * ((1 - lam * lam) * zi + rho * ti))
