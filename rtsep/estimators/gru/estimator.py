"""The GRU mask network's quantised weights, and their shapes."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rtsep.dsp.bands import plan_bands
from rtsep.dsp.windows import Framing
from rtsep.estimators.base import Context, Estimator, UnitsDisplay
from rtsep.estimators.checks import check_array, check_bands, require
from rtsep.estimators.gru.network import OWN_FEATURES, Dense, GruState, refine
from rtsep.runtime.jit import Floats
from rtsep.runtime.simd import LANES, padded, padded_zeros

_LEVEL_MEMORY_MS = 500
_BACKGROUND_RISE_MS, _BACKGROUND_FALL_MS = 1000, 100


def _layer_shapes(
    *, bands: int, sources: int, units: int, layers: int, with_prior: bool
) -> dict[str, tuple[int, int]]:
    """Each layer's (outputs, inputs)."""
    features = OWN_FEATURES + sources if with_prior else OWN_FEATURES
    return {
        "first": (units, features * padded(bands)),
        "recurrent": (6 * units * layers, units),
        "last": (2 * sources * padded(bands), units),
    }


@dataclass(frozen=True, eq=False)
class GruNetwork(Estimator):
    """Each layer is int8 rows, with a scale and a bias per row in `*_affine`, (2, outputs)."""

    bands_hz: Floats  # its own, which may be coarser than the preset's
    with_prior: bool  # whether its features include the shares that earlier estimators found
    first: NDArray[np.int8]
    first_affine: Floats
    recurrent: NDArray[np.int8]
    recurrent_affine: Floats
    last: NDArray[np.int8]
    last_affine: Floats

    kind = "gru"
    state_type = GruState
    refine = staticmethod(refine)
    fixed_latency = True

    @property
    def units(self) -> int:
        return self.first_affine.size // 2

    @property
    def layers(self) -> int:
        return self.recurrent_affine.size // (12 * self.units)

    @property
    def sources(self) -> int:
        """It knows this many of the preset's first sources."""
        return self.last_affine.size // (4 * padded(self.bands_hz.size))

    def check(self, context: Context) -> None:
        check_bands(self.bands_hz)
        sources, units = min(max(self.sources, 2), len(context.sources)), self.units
        require(units and units % LANES == 0, f"a network's units must be a multiple of {LANES}")
        shapes = _layer_shapes(
            bands=len(self.bands_hz),
            sources=sources,
            units=units,
            layers=self.layers,
            with_prior=self.with_prior,
        )
        for name, shape in shapes.items():
            affine = f"{name}_affine"
            check_array(name, getattr(self, name), np.int8, shape)
            check_array(affine, getattr(self, affine), np.float32, (2, shape[0]))

    def plan(self, context: Context, framing: Framing) -> GruState:
        def step(memory_ms: float) -> float:
            return 1 - math.exp(-framing.hop_ms / memory_ms)

        def dense(weights: NDArray[np.int8], affine: Floats) -> Dense:
            return Dense(weights=weights, scale=affine[0], bias=affine[1])

        bands = padded(len(self.bands_hz))
        return GruState(
            level_step=step(_LEVEL_MEMORY_MS),
            rise_step=step(_BACKGROUND_RISE_MS),
            fall_step=step(_BACKGROUND_FALL_MS),
            bands=plan_bands(self.bands_hz, context.bands_hz),
            first=dense(self.first, self.first_affine),
            recurrent=dense(self.recurrent, self.recurrent_affine),
            last=dense(self.last, self.last_affine),
            background=padded_zeros(bands),
            features=padded_zeros(self.first.shape[1] // bands, bands),
            state=padded_zeros(self.layers, self.units),
            trunk=padded_zeros(self.units),
            gates=padded_zeros(6 * self.units),
            output=padded_zeros(len(self.last) // bands, bands),
            coarse=padded_zeros(bands),
            fine=padded_zeros(self.sources, len(context.bands_hz)),
        )

    def stages(self, context: Context) -> list[str]:
        return ["GRU mask network"]

    def display(self) -> UnitsDisplay:
        return UnitsDisplay(self.bands_hz, self.layers * self.units)

    def activity(self, state: GruState) -> Floats:
        return state.state

    def transposed(self, ratio: float) -> Self:
        return replace(self, bands_hz=self.bands_hz * ratio)
