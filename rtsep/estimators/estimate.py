"""The estimate of one frame, which a preset's estimators refine in turn."""

import numpy as np

from rtsep.dsp.bands import Bands, plan_bands
from rtsep.dsp.functions import exp
from rtsep.dsp.windows import Framing
from rtsep.estimators.cues import SpatialCues, plan_cues
from rtsep.runtime.jit import Floats, kernel
from rtsep.runtime.simd import LANES, load, maximum, padded_zeros, splat, store
from rtsep.runtime.structs import Matrix, Struct, Vector


class Estimate(Struct):
    """Rows are lane-padded. The complex spectra and the power per bin are in `OnlineStft`."""

    trusted: int = 1  # zero while the frame holds a bad sample: nothing may be learned from it
    bands: Bands  # from the bins to the preset's bands
    power: Vector  # (bands,): the mixture's
    # (sources, bands): natural logs, zero before the first estimator. The masks are their softmax
    # over the sources, so only their differences count.
    log_powers: Matrix
    # (sources, bins), summing to one. Estimators that go by position fill them directly.
    masks: Matrix
    cues: SpatialCues


def plan_estimate(framing: Framing, bands_hz: Floats, sources: int, with_cues: bool) -> Estimate:
    masks = padded_zeros(sources, len(framing.bins_hz()))
    return Estimate(
        bands=plan_bands(bands_hz, framing.bins_hz()),
        power=padded_zeros(len(bands_hz)),
        log_powers=padded_zeros(sources, len(bands_hz)),
        masks=masks,
        cues=plan_cues(framing.hop_ms, sources, masks.shape[1] if with_cues else 0),
    )


@kernel
def softmax(log_powers: Floats, shares: Floats) -> None:
    """Fill `shares` with each source's share of the power. Both are (sources, bands)."""
    bands = log_powers.shape[1]
    for band in range(0, bands, LANES):
        highest, whole = splat(-np.inf), splat(0)
        for at in range(band, log_powers.size, bands):
            highest = maximum(load(log_powers, at), highest)
        for at in range(band, log_powers.size, bands):
            power = exp(maximum(load(log_powers, at) - highest, -20))
            store(shares, at, power)
            whole += power
        for at in range(band, log_powers.size, bands):
            store(shares, at, load(shares, at) / whole)
