"""A preset's settings, each declared once with its range and its default."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from rtsep import limits
from rtsep.errors import ParameterError


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """How a preset runs. Times are in milliseconds, so that they hold at any sample rate."""

    latency_ms: Annotated[float, Meta(ge=limits.LATENCY.low, le=limits.LATENCY.high)] = 10.0
    window_ms: Annotated[float, Meta(ge=8, le=250)] = 72.0
    completion_ms: Annotated[float, Meta(ge=0, le=50)] = 10.0
    beta: Literal[0, 1, 2] = 1
    iterations: Annotated[int, Meta(ge=1, le=100)] = 8
    sparsity: Annotated[float, Meta(ge=0, le=10)] = 0.0
    # Above zero, the last source's bases follow the input, with about this memory.
    adaptation_ms: Annotated[float, Meta(ge=0, le=600_000)] = 0.0
    mask_exponent: Annotated[float, Meta(ge=0.25, le=8)] = 1.5
    mask_floor: Annotated[float, Meta(ge=0, le=0.1)] = 0.001
    smoothing_ms: Annotated[float, Meta(ge=0, le=1000)] = 1.0
    kappa: Annotated[float, Meta(ge=0, le=100)] = 0.0
    spatial: bool = (
        True  # on two or more channels, learn where each source sits and filter by that too
    )

    @property
    def model_exponent(self) -> float:
        """From a source's NMF model, which is a power for beta 0, to its weight in the mask."""
        return self.mask_exponent / 2 if self.beta == 0 else self.mask_exponent

    def changed(self, **changes: float) -> "Settings":
        """A copy with these changes, all of it checked against the ranges above."""
        try:
            return msgspec.convert(msgspec.structs.asdict(self) | changes, Settings)
        except msgspec.ValidationError as error:
            raise ParameterError(f"Invalid setting: {error}.") from None
