"""The teachable network as a preset holds it, with the examples that it was shown."""

from dataclasses import dataclass

import numpy as np

from rtsep import limits
from rtsep.dsp.bands import plan_bands
from rtsep.dsp.windows import Framing
from rtsep.estimators.base import BasesDisplay, Context, Estimator
from rtsep.estimators.checks import check_array, require
from rtsep.estimators.lstm.estimator import Halves, check_weights, size_of
from rtsep.estimators.lstm.features import plan_listener
from rtsep.estimators.lstm.network import plan_network
from rtsep.estimators.lstm.shapes import BANDS, BANDS_HZ, TOKENS
from rtsep.estimators.taught.evidence import plan_evidence
from rtsep.estimators.taught.example import film
from rtsep.estimators.taught.shapes import (
    EMBEDDING,
    LOCAL_EMBEDDING,
    REST_BASES,
    ROWS,
    SOURCE_BASES,
    taught_shapes,
)
from rtsep.estimators.taught.sharing import NOBODY, TaughtState, refine
from rtsep.runtime.jit import Floats
from rtsep.runtime.simd import padded_zeros


@dataclass(frozen=True, eq=False)
class TaughtSound:
    """What was learned from one example, and where its sound goes. Sources are by index."""

    source: int
    holder: int  # the source in which the estimators before this one leave that sound
    bases: Floats  # (SOURCE_BASES, BANDS)
    embedding: Floats  # (TOKENS, LOCAL_EMBEDDING + EMBEDDING)


@dataclass(frozen=True, eq=False)
class TaughtNetwork(Estimator):
    """It runs once for each taught sound, and finds that sound's share of each band."""

    weights: dict[str, Halves]
    sounds: tuple[TaughtSound, ...]
    # For each of the first sources, which are those that earlier estimators know: the source that
    # gets what no taught sound claims of it, or NOBODY.
    heirs: tuple[int, ...]

    kind = "taught"
    state_type = TaughtState
    refine = staticmethod(refine)

    def check(self, context: Context) -> None:
        size = size_of(self.weights, ROWS)._replace(outputs=1)
        check_weights(self.weights, taught_shapes(size))
        limits.TAUGHT_SOUNDS.check(len(self.sounds))
        sources = range(len(context.sources))
        require(1 <= len(self.heirs) <= len(sources), "there must be an heir per earlier source")
        require(all(x in (NOBODY, *sources) for x in self.heirs), "an heir must be a source")
        for sound in self.sounds:
            known = sound.source in sources and sound.holder in range(len(self.heirs))
            require(known, "a taught sound must belong to a source")
            check_array("bases", sound.bases, np.float32, (SOURCE_BASES, BANDS), low=0)
            check_array(
                "embedding", sound.embedding, np.float32, (TOKENS, LOCAL_EMBEDDING + EMBEDDING)
            )

    def films(self) -> Floats:
        """How each sound's run of the network is conditioned."""
        own = np.stack([sound.embedding for sound in self.sounds])
        others = (own.sum(axis=0) - own) / max(len(own) - 1, 1)
        weights = {x: y.astype(np.float32) for x, y in self.weights.items() if x.startswith("film")}
        return film(np, weights, own, others)

    def plan(self, context: Context, framing: Framing) -> TaughtState:
        listener, count, bands = plan_listener(framing), len(self.sounds), len(context.bands_hz)
        bases = np.stack([sound.bases for sound in self.sounds])
        return TaughtState(
            listener=listener,
            evidence=plan_evidence(self.weights, bases, listener.bands.scale),
            network=plan_network(self.weights, self.films()),
            bands=plan_bands(BANDS_HZ, context.bands_hz),
            sources=np.array([sound.source for sound in self.sounds], np.int32),
            holders=np.array([sound.holder for sound in self.sounds], np.int32),
            heirs=np.array(self.heirs, np.int32),
            features=padded_zeros(ROWS, BANDS),
            log_odds=padded_zeros(1, BANDS),
            claims=padded_zeros(count, bands),
            spare=padded_zeros(len(self.heirs), bands),
        )

    def stages(self, context: Context) -> list[str]:
        return ["NMF", "teachable LSTM mask network"]

    def display(self) -> BasesDisplay:
        """The bases of untaught sounds are shown with their heir."""
        sources = [sound.source for sound in self.sounds]
        owners = np.repeat(sources, SOURCE_BASES)
        spectra = np.concatenate([sound.bases for sound in self.sounds])
        if self.heirs[-1] != NOBODY:
            rest = np.exp(self.weights["rest_log_bases"].astype(np.float32).clip(max=25))
            spectra, owners = np.r_[spectra, rest], np.r_[owners, [self.heirs[-1]] * REST_BASES]
        return BasesDisplay(spectra, owners.astype(np.int32), BANDS_HZ)

    def activity(self, state: TaughtState) -> Floats:
        return state.evidence.activations
