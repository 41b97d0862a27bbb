"""BSS Eval's three ratios for the benchmarks' own systems."""

from collections.abc import Sequence

import numpy as np

from rtsep.evaluation.bss import Doubles
from rtsep.evaluation.measures import energies, ratios
from rtsep.evaluation.pairing import best_order
from rtsep.runtime.jit import Floats


def bss_eval(truth: Floats, systems: Sequence[Floats], *, dry: bool = False) -> Doubles:
    """SDR, SIR and SAR per system, as means over the sources. `dry` is the sources variant."""
    by_source = energies(list(truth), list(zip(*systems, strict=True)))
    scores = [[ratios(each, dry) for each in source] for source in by_source]
    return np.mean([[[x["sdr"], x["sir"], x["sar"]] for x in row] for row in scores], axis=0)


def matched_sdr_db(dry: Floats, stems: Floats, sample_rate: int) -> float:
    """The sources variant at the first microphone, with the best matching of stems.

    `dry` is (sources, frames). The mean is over the pairs, should the counts differ.
    """
    truths, results = dry[..., None], stems[..., :1]
    order = best_order(list(truths), list(results), sample_rate, dry=True)
    matched = results[list(order.values())]
    return float(bss_eval(truths[list(order)], [matched], dry=True)[0, 0])
