"""The band-split LSTM as a preset holds it: a neural mask estimator for fixed sources."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rtsep.dsp.bands import Bands, plan_bands, spread
from rtsep.dsp.stft import OnlineStft
from rtsep.dsp.windows import Framing
from rtsep.estimators.base import Context, Estimator, UnitsDisplay
from rtsep.estimators.checks import check_array, require
from rtsep.estimators.estimate import Estimate
from rtsep.estimators.lstm.features import Listener, core_is_due, listen, plan_listener
from rtsep.estimators.lstm.network import Network, forget, forward, plan_network
from rtsep.estimators.lstm.shapes import (
    BANDS,
    BANDS_HZ,
    FULL_BAND_UNITS,
    OWN_ROWS,
    SUMMARY,
    TOKEN_BANDS,
    TOKENS,
    Shapes,
    Size,
    lstm_shapes,
)
from rtsep.runtime.jit import Floats, kernel
from rtsep.runtime.simd import LANES, load, padded_zeros, store
from rtsep.runtime.structs import Matrix, Struct, Vector

Halves = NDArray[np.float16]
_MAX_BLOCKS, _CHANNELS = 8, (32, 48, 64, 96, 128)


class LstmState(Struct):
    listener: Listener
    network: Network
    bands: Bands  # from the preset's bands to the network's
    features: Matrix  # (OWN_ROWS, BANDS)
    log_powers: Matrix  # (sources - 1, BANDS)
    fine: Vector  # (the preset's bands,)


@kernel
def refine(state: LstmState, stft: OnlineStft, estimate: Estimate) -> None:
    """Add the network's log powers to those of the estimate's first sources."""
    listen(state.listener, stft.power, state.features)
    if state.listener.hops == 1:
        forget(state.network)
    forward(state.network, 0, state.features, core_is_due(state.listener), state.log_powers)
    for source in range(len(state.log_powers)):
        row = estimate.log_powers[source]
        spread(state.bands, state.log_powers[source], state.fine)
        for at in range(0, len(row), LANES):
            store(row, at, load(row, at) + load(state.fine, at))


def check_weights(weights: dict[str, Halves], shapes: Shapes) -> None:
    require(weights.keys() == shapes.keys(), f"a network needs exactly {', '.join(shapes)}")
    for name, shape in shapes.items():
        check_array(name, weights[name], np.float16, shape)


def size_of(weights: dict[str, Halves], rows: int) -> Size:
    """As far as the weights say; `check_weights` then holds all of them to it."""
    blocks, channels, outputs = (
        sum(np.shape(weights.get(x, ()))[:1]) for x in ("band_lstm", "context", "output_bias")
    )
    require(2 <= blocks <= _MAX_BLOCKS, f"a network has 2 to {_MAX_BLOCKS} blocks")
    require(channels in _CHANNELS, f"a network's channels must be one of {_CHANNELS}")
    return Size(rows, max(outputs // (2 * TOKEN_BANDS), 1), blocks, channels)


@dataclass(frozen=True, eq=False)
class LstmNetwork(Estimator):
    """It knows the preset's first `outputs + 1` sources."""

    weights: dict[str, Halves]
    # A second network, for files: every second block of it runs backwards in time.
    two_way: dict[str, Halves] | None = None
    transposition: float = 1.0  # of its bands

    kind = "lstm"
    state_type = LstmState
    refine = staticmethod(refine)
    fixed_latency = True

    @property
    def size(self) -> Size:
        return size_of(self.weights, OWN_ROWS)

    def check(self, context: Context) -> None:
        outputs = self.size.outputs
        require(outputs < len(context.sources), "its network knows more sources than it has")
        require(0.5 <= self.transposition <= 2, "a transposition must be from 0.5 to 2")
        for weights in self.weights, self.two_way:
            if weights is not None:
                size = size_of(weights, OWN_ROWS)._replace(outputs=outputs)
                check_weights(weights, lstm_shapes(size))

    def plan(self, context: Context, framing: Framing) -> LstmState:
        return LstmState(
            listener=plan_listener(framing, self.transposition),
            network=plan_network(self.weights, np.zeros((1, 1, 1), np.float32)),
            bands=plan_bands(BANDS_HZ * self.transposition, context.bands_hz),
            features=padded_zeros(OWN_ROWS, BANDS),
            log_powers=padded_zeros(self.size.outputs, BANDS),
            fine=padded_zeros(len(context.bands_hz)),
        )

    def stages(self, context: Context) -> list[str]:
        return ["LSTM mask network"]

    def display(self) -> UnitsDisplay:
        return UnitsDisplay(BANDS_HZ, FULL_BAND_UNITS)

    def activity(self, state: LstmState) -> Floats:
        """The outputs of the last full-band LSTM."""
        return state.network.full_states[-2, SUMMARY * TOKENS :][:FULL_BAND_UNITS]

    def transposed(self, ratio: float) -> Self:
        return replace(self, transposition=self.transposition * ratio)
