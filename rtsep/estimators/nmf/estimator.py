"""The NMF estimator: each source is a sum of its own learned spectra."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from rtsep import limits
from rtsep.dsp.windows import Framing
from rtsep.estimators.base import BasesDisplay, Context, Estimator
from rtsep.estimators.checks import check_array, require
from rtsep.estimators.nmf.incremental import FLOOR, NmfState, refine
from rtsep.runtime.jit import Floats, Ints
from rtsep.runtime.simd import pad_lanes, padded, padded_zeros

# A preset's `iterations` are for a hop of this length; other hops get as many per second.
_ITERATIONS_HOP_MS = 5
# Adaptive bases could learn the taught sound too, so they must fit clearly better to be used.
_ADAPTIVE_COST = 1.1


@dataclass(frozen=True, eq=False)
class Nmf(Estimator):
    """The dictionary of bases. How it is fitted is in the preset's `Settings`."""

    spectra: Floats  # (bases, bands), in the order of the sources
    counts: Ints  # how many each of the preset's first sources has
    emphasis: Floats  # (bands,): spectra are weighted by this before they are factorised

    kind = "nmf"
    state_type = NmfState
    refine = staticmethod(refine)

    @classmethod
    def of(cls, spectra_per_source: Sequence[Floats], emphasis: Floats) -> Self:
        counts = np.array([len(spectra) for spectra in spectra_per_source], np.int32)
        return cls(np.concatenate(spectra_per_source), counts, emphasis)

    def check(self, context: Context) -> None:
        bands = len(context.bands_hz)
        known = min(max(self.counts.size, 2), len(context.sources))
        check_array("counts", self.counts, np.int32, (known,), low=1)
        count = limits.BASES.check_whole(int(self.counts.sum()))
        check_array("spectra", self.spectra, np.float32, (count, bands), low=0)
        require((self.spectra.sum(axis=1) > 1e-6).all(), "no basis may be empty")
        check_array("emphasis", self.emphasis, np.float32, (bands,), low=0)

    def plan(self, context: Context, framing: Framing) -> NmfState:
        settings, (count, bands) = context.settings, self.spectra.shape
        bases = padded_zeros(padded(count), bands)
        # The floor keeps every product clear of denormals.
        bases[:count, :bands] = self.spectra / self.spectra.sum(axis=1, keepdims=True) + FLOOR
        costs, adaptation = padded_zeros(count) + 1, 0.0
        if settings.adaptation_ms:
            costs[count - self.counts[-1] :] = _ADAPTIVE_COST
            adaptation = self.counts[-1] * framing.hop_ms / max(settings.adaptation_ms, 1e-3)
        return NmfState(
            beta=settings.beta,
            iterations=max(1, round(settings.iterations * framing.hop_ms / _ITERATIONS_HOP_MS)),
            sparsity=settings.sparsity,
            exponent=settings.model_exponent,
            adaptation=adaptation,
            bases=bases,
            costs=costs,
            bounds=np.cumsum([0, *self.counts], dtype=np.int32),
            emphasis=pad_lanes(self.emphasis),
            activations=padded_zeros(count),
            target=padded_zeros(bands),
            model=padded_zeros(bands),
            ratio=padded_zeros(bands),
            numerator=padded_zeros(count),
            denominator=padded_zeros(count) + 1,
        )

    def stages(self, context: Context) -> list[str]:
        return ["NMF", "adaptive bases"] if context.settings.adaptation_ms else ["NMF"]

    def display(self) -> BasesDisplay:
        return BasesDisplay(
            self.spectra, np.repeat(np.arange(len(self.counts), dtype=np.int32), self.counts)
        )

    def activity(self, state: NmfState) -> Floats:
        return state.activations
