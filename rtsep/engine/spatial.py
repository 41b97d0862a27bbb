"""What two channels add: estimators that need no preset, and the spatial Wiener filter."""

import math

from rtsep.dsp.covariance import (
    SpatialCovariances,
    adopt_covariances,
    plan_covariances,
    update_covariances,
    whiten,
)
from rtsep.dsp.stft import OnlineStft
from rtsep.dsp.stokes import TINY, StokesVectors, measure_stokes, plan_stokes
from rtsep.dsp.vectors import sum_of
from rtsep.dsp.windows import Framing
from rtsep.errors import ParameterError
from rtsep.estimators import auxiva, duet
from rtsep.estimators.auxiva import Auxiva, plan_auxiva
from rtsep.estimators.duet import Duet, plan_duet
from rtsep.preset.model import Preset
from rtsep.runtime.jit import Floats, helper, inlined
from rtsep.runtime.simd import padded
from rtsep.runtime.structs import Struct

# A method's memory starts short, so that its first guesses soon fade. It grows with what has been
# heard until it outlasts a talker's turn, or else the one who talks would take both places.
_SHORTEST_MEMORY_MS, _LONGEST_MEMORY_MS, _GROWTH_MS = 100, 15_000, 20_000
_LEVEL_RISE_MS, _LEVEL_FALL_MS = 100, 20_000
# Log powers, against the level: where a new sound and a pause begin, and the deepest pause.
_NEW_SOUND, _PAUSE, _DEEPEST = math.log(10), math.log(1e-2), math.log(1e-5)


class Spatial(Struct):
    """Parts that do not run are empty."""

    has_method: int
    hop_ms: float
    steering: int = 0  # whether the spatial filter applies to this frame
    level: float = math.log(TINY)  # the log power of recent peaks
    heard_ms: float = 0.0
    stokes: StokesVectors
    auxiva: Auxiva
    duet: Duet
    covariances: SpatialCovariances


def check_channels(preset: Preset, channels: int) -> None:
    if preset.method and channels != 2:
        have = "is mono" if channels == 1 else f"has {channels}"
        raise ParameterError(
            f"Live {preset.method} separates by position and needs two channels, but the input "
            f"{have}; give it two microphones, or use a preset."
        )


def plan_spatial(preset: Preset, framing: Framing, channels: int) -> Spatial:
    check_channels(preset, channels)
    method, sources = preset.method, len(preset.sources)
    bins, filters = padded(framing.size // 2 + 1), preset.settings.spatial and channels == 2
    return Spatial(
        has_method=bool(method),
        hop_ms=framing.hop_ms,
        stokes=plan_stokes(bins * bool(method or filters)),
        auxiva=plan_auxiva(framing.hop_ms, bins * (method == "auxiva")),
        duet=plan_duet(framing, sources * bool(method)),
        covariances=plan_covariances(framing, sources, bins * filters),
    )


@helper
def _learning_step(spatial: Spatial, power: Floats) -> float:
    """Small in a pause, and large again when a sound dwarfs all that came before it."""
    now = math.log(sum_of(power) + TINY)
    above, hop_ms = max(now - spatial.level, _DEEPEST), spatial.hop_ms
    change = above * hop_ms / (_LEVEL_RISE_MS if above > 0 else _LEVEL_FALL_MS)
    spatial.level = now - above + change if spatial.heard_ms else now
    kept = math.exp(-max(above - _NEW_SOUND, 0) * hop_ms / _LEVEL_RISE_MS)
    counted_ms = hop_ms * math.exp(min(above - _PAUSE, 0))
    heard_ms = spatial.heard_ms = min(kept * spatial.heard_ms + counted_ms, _GROWTH_MS)
    memory_ms = _SHORTEST_MEMORY_MS + heard_ms * (0.25 + heard_ms / _GROWTH_MS)
    return counted_ms / min(memory_ms, _LONGEST_MEMORY_MS)


@inlined
def locate(spatial: Spatial, stft: OnlineStft, masks: Floats, trusted: bool) -> None:
    """Fill `masks` if there is a method; then refine them, and prepare the spatial filter."""
    stokes, covariances = spatial.stokes, spatial.covariances
    measure_stokes(stokes, stft.spectra, stft.power)
    if spatial.has_method:
        step = _learning_step(spatial, stft.power) if trusted else 0.0
        duet.separate(spatial.duet, stokes, step, masks)  # also AuxIVA's guide
        if len(spatial.auxiva.weights):
            auxiva.separate(spatial.auxiva, stokes, stft.power, step, masks)
    # A channel that dies must not move every source to the other side.
    spatial.steering = len(covariances.weights) > 0 and min(stft.level[0], stft.level[1]) > 0
    if spatial.steering:
        update_covariances(covariances, stokes, masks, trusted)
        adopt_covariances(
            covariances, spatial.auxiva.places
        )  # two points make the filter a demixer
        whiten(covariances, masks, stft.spectra)
