"""One hop of the teachable network: each taught sound's claim, and how a band is shared out."""

from rtsep.dsp.bands import Bands, spread
from rtsep.dsp.functions import log, sigmoid
from rtsep.dsp.stft import OnlineStft
from rtsep.dsp.vectors import fill
from rtsep.estimators.estimate import Estimate, softmax
from rtsep.estimators.lstm.features import Listener, core_is_due, listen
from rtsep.estimators.lstm.network import Network, forget, forward
from rtsep.estimators.taught.evidence import Evidence, describe_fit, factorise
from rtsep.estimators.taught.shapes import EVIDENCE_ROWS
from rtsep.runtime.jit import Floats, helper, inlined, kernel
from rtsep.runtime.simd import LANES, Lanes, load, maximum, minimum, splat, sqrt, store
from rtsep.runtime.structs import Indices, Matrix, Struct

NOBODY = -1
_LEAST_SHARE = 1e-9


class TaughtState(Struct):
    listener: Listener
    evidence: Evidence
    network: Network
    bands: Bands  # from the preset's bands to the network's
    sources: Indices  # per taught sound, as are `holders`
    holders: Indices
    heirs: Indices  # per earlier source
    features: Matrix  # (rows, BANDS)
    log_odds: Matrix  # (1, BANDS)
    claims: Matrix  # (taught sounds, the preset's bands): shares, each found on its own
    spare: Matrix  # (earlier sources, the preset's bands): their shares, less the claims


@helper
def _add(row: Floats, at: int, value: Lanes) -> None:
    store(row, at, load(row, at) + value)


@inlined
def _share_out(state: TaughtState, log_powers: Floats) -> None:
    """A claim comes out of its holder's share first, and out of the others' only beyond that.

    It never passes the root of that share, so what earlier estimators are sure of stays put.
    """
    claims, spare = state.claims, state.spare
    softmax(log_powers[: len(spare)], spare)
    fill(log_powers, _LEAST_SHARE)
    for at in range(0, claims.shape[1], LANES):
        unclaimed, whole = splat(1), splat(_LEAST_SHARE)
        for sound in range(len(claims)):
            held = load(spare[state.holders[sound]], at)
            store(claims[sound], at, minimum(load(claims[sound], at), sqrt(held)))
        for sound in range(len(claims)):
            claim = load(claims[sound], at)
            _add(log_powers[state.sources[sound]], at, claim)
            _add(spare[state.holders[sound]], at, 0 - claim)
            unclaimed -= claim
        for source in range(len(spare)):
            whole += maximum(load(spare[source], at), 0)
        scale = maximum(unclaimed, 0) / whole
        for source in range(len(spare)):
            if state.heirs[source] != NOBODY:
                left = maximum(load(spare[source], at), 0) * scale
                _add(log_powers[state.heirs[source]], at, left)
    for at in range(0, log_powers.size, LANES):
        store(log_powers, at, log(load(log_powers, at)))


@kernel
def refine(state: TaughtState, stft: OnlineStft, estimate: Estimate) -> None:
    """Replace the estimate's log powers with ones in which the taught sounds have their shares."""
    listen(state.listener, stft.power, state.features[EVIDENCE_ROWS:])
    if state.listener.hops == 1:
        forget(state.network)
    with_core, log_odds = core_is_due(state.listener), state.log_odds[0]
    if with_core:
        factorise(state.evidence, state.listener.power)
    for sound in range(len(state.claims)):
        describe_fit(state.evidence, sound, state.features)
        forward(state.network, sound, state.features, with_core, state.log_odds)
        for at in range(0, len(log_odds), LANES):
            store(log_odds, at, sigmoid(maximum(load(log_odds, at), -20)))
        spread(state.bands, log_odds, state.claims[sound])
    _share_out(state, estimate.log_powers)
