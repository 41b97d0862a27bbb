"""The stream's spatial Wiener filter, for two channels."""

from rtsep.dsp.covariance import (
    SpatialCovariances,
    adopt_directions,
    plan_covariances,
    update_covariances,
    whiten,
)
from rtsep.dsp.stft import OnlineStft
from rtsep.dsp.windows import Framing
from rtsep.errors import ParameterError
from rtsep.estimators.estimate import Estimate
from rtsep.preset.model import Preset
from rtsep.runtime.jit import inlined
from rtsep.runtime.simd import padded
from rtsep.runtime.structs import Struct


class OnlineSpatialFilter(Struct):
    steering: int = 0  # whether it applies to this frame
    covariances: SpatialCovariances  # with no bins if the filter is off


def check_channels(preset: Preset, channels: int) -> None:
    if preset.method and channels != 2:
        have = "is mono" if channels == 1 else f"has {channels}"
        raise ParameterError(
            f"Live {preset.method} separates by position and needs two channels, but the input "
            f"{have}; give it two microphones, or use a preset."
        )


def plan_spatial(framing: Framing, sources: int, on: bool) -> OnlineSpatialFilter:
    bins = padded(len(framing.bins_hz())) if on else 0
    return OnlineSpatialFilter(covariances=plan_covariances(framing, sources, bins))


@inlined
def prepare_steering(spatial: OnlineSpatialFilter, stft: OnlineStft, estimate: Estimate) -> None:
    """Sharpen the estimate's masks by position, and get ready for `steer`."""
    covariances, cues = spatial.covariances, estimate.cues
    # A channel that dies must not move every source to the other side.
    spatial.steering = len(covariances.weights) > 0 and min(stft.level[0], stft.level[1]) > 0
    if spatial.steering:
        update_covariances(covariances, cues.stokes, estimate.masks, estimate.trusted > 0)
        if cues.has_directions:
            adopt_directions(covariances, cues.directions)
        whiten(covariances, estimate.masks, stft.spectra)
