"""The stream's spatial Wiener filter: in closed form for two channels, and in general for more."""

from rtsep.dsp.array_filter import ArrayFilter, add_change, filter_array, plan_array_filter
from rtsep.dsp.covariance import (
    SpatialCovariances,
    adopt_directions,
    plan_covariances,
    steer,
    update_covariances,
    whiten,
)
from rtsep.dsp.stft import OnlineStft
from rtsep.dsp.windows import Framing
from rtsep.errors import ParameterError
from rtsep.estimators.estimate import Estimate
from rtsep.preset.model import Preset
from rtsep.runtime.jit import Floats, inlined
from rtsep.runtime.simd import padded
from rtsep.runtime.structs import Struct


class OnlineSpatialFilter(Struct):
    steering: int = 0  # whether it applies to this frame
    covariances: SpatialCovariances  # with no bins, unless the filter is on for two channels
    array: ArrayFilter  # likewise, for more


def check_channels(preset: Preset, channels: int) -> None:
    if preset.method and channels != 2:
        have = "is mono" if channels == 1 else f"has {channels}"
        raise ParameterError(
            f"Live {preset.method} separates by position and needs two channels, but the input "
            f"{have}; give it two microphones, or use a preset."
        )


def plan_spatial(framing: Framing, sources: int, channels: int) -> OnlineSpatialFilter:
    """For fewer than two `channels`, it is off."""
    bins = padded(len(framing.bins_hz())) if channels == 2 else 0
    return OnlineSpatialFilter(
        covariances=plan_covariances(framing, sources, bins),
        array=plan_array_filter(framing, sources, channels if channels > 2 else 0),
    )


@inlined
def prepare_steering(spatial: OnlineSpatialFilter, stft: OnlineStft, estimate: Estimate) -> None:
    """Get ready for `add_steering`. On two channels, position also sharpens the masks."""
    covariances, cues = spatial.covariances, estimate.cues
    # A channel that dies must not move every source to the other side.
    spatial.steering = len(covariances.weights) > 0 and min(stft.level[0], stft.level[1]) > 0
    if spatial.steering:
        update_covariances(covariances, cues.stokes, estimate.masks, estimate.trusted > 0)
        if cues.has_directions:
            adopt_directions(covariances, cues.directions)
        whiten(covariances, estimate.masks, stft.spectra)
    elif len(spatial.array.length):
        learn = estimate.trusted > 0
        spatial.steering = filter_array(
            spatial.array, stft.spectra, stft.level, estimate.masks, learn
        )


@inlined
def add_steering(
    spatial: OnlineSpatialFilter,
    channel: int,
    source: int,
    mask: Floats,
    mixture: Floats,
    out: Floats,
) -> None:
    """Add to the source's spectrum, `out`, what the spatial filter gives beyond its `mask`."""
    if len(spatial.array.length):
        add_change(spatial.array, channel, source, out)
    else:
        steer(spatial.covariances, channel, source, mask, mixture, out)
