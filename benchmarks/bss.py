"""BSS Eval's three ratios for the benchmarks' own systems."""

from collections.abc import Sequence

import numpy as np

from rtsep.dsp.jit import Floats
from rtsep.evaluation.bss import Doubles
from rtsep.evaluation.measures import energies, ratios


def bss_eval(truth: Floats, systems: Sequence[Floats], *, dry: bool = False) -> Doubles:
    """SDR, SIR and SAR per system, as means over the sources. `dry` is the sources variant."""
    by_source = energies(list(truth), list(zip(*systems, strict=True)))
    scores = [[ratios(each, dry) for each in source] for source in by_source]
    return np.mean([[[x["sdr"], x["sir"], x["sar"]] for x in row] for row in scores], axis=0)
