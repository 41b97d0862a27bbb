"""Elementary functions on lanes, accurate to about 1e-6: the series, after range reduction."""

import math

from rtsep.runtime.jit import helper
from rtsep.runtime.simd import Lanes, exponent, maximum, minimum, power_of_two, rint

_LN2 = math.log(2)
_SQRT2 = math.sqrt(2)


@helper
def log(x: Lanes) -> Lanes:
    """Natural logarithm of positive, normal floats."""
    octave = exponent(x * _SQRT2)
    mantissa = x * power_of_two(0 - octave)
    z = (mantissa - 1) / (mantissa + 1)
    z2 = z * z
    return octave * _LN2 + z * (2 + z2 * (2 / 3 + z2 * (2 / 5 + z2 * (2 / 7))))


@helper
def exp(x: Lanes) -> Lanes:
    """Clamped to exp(±60), so that neither infinity nor a denormal comes out."""
    x = minimum(maximum(x, -60), 60)
    octave = rint(x * (1 / _LN2))
    r = x - octave * _LN2
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720))))))
    return series * power_of_two(octave)


@helper
def sigmoid(x: Lanes) -> Lanes:
    return 1 / (1 + exp(0 - x))


@helper
def tanh(x: Lanes) -> Lanes:
    return 2 * sigmoid(2 * x) - 1


@helper
def phasor(angle: Lanes) -> tuple[Lanes, Lanes]:
    """Cosine and sine, from those of a quarter of the angle."""
    q = (angle - rint(angle * (1 / math.tau)) * math.tau) * 0.25
    q2 = q * q
    cos = 1 - q2 * (1 / 2 - q2 * (1 / 24 - q2 * (1 / 720 - q2 * (1 / 40320))))
    sin = q * (1 - q2 * (1 / 6 - q2 * (1 / 120 - q2 * (1 / 5040))))
    for _ in range(2):
        cos, sin = cos * cos - sin * sin, 2 * cos * sin
    return cos, sin


@helper
def multiply(ar: Lanes, ai: Lanes, br: Lanes, bi: Lanes) -> tuple[Lanes, Lanes]:
    """The complex product of two (real, imaginary) pairs."""
    return ar * br - ai * bi, ar * bi + ai * br
