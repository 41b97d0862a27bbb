"""The best that a preset can do with a whole signal: draft the stems, then filter by the draft."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np

from rtsep.estimators.lstm.estimator import LstmNetwork
from rtsep.estimators.nmf.estimator import Nmf
from rtsep.offline.filters.wiener import WienerFilter, shares
from rtsep.offline.multichannel.refining import Refinement
from rtsep.offline.pieces import piece_share, piecewise
from rtsep.offline.stft import SymmetricStft, mean_power
from rtsep.offline.two_pass.activations import Activations
from rtsep.offline.two_pass.passes import Passes
from rtsep.offline.two_pass.spatial import SpatialFilter
from rtsep.offline.two_pass.two_way import TwoWay
from rtsep.preset.model import Preset
from rtsep.runtime.jit import Floats

_WINDOW_MS = 93
_DRAFT_OVERLAP_SECONDS = 0.3
# The filter holds a dozen spectrograms per source, and only looks a few frames away.
_FILTER_SECONDS, _FILTER_OVERLAP_SECONDS = 2, 0.2
# Drafted powers are rough: trusting the phase model more, or iterating longer, gains nothing.
_KAPPA, _WEIGHT, _STEPS = 0.15, 3.0, 3
# At least this far up, phase is modelled. Above, partials wander and a plain mask does as well.
_PHASE_BAND_HZ, _EDGE_BINS = 2700, 4
# Frames hold most of a room's echoes, and a piece enough frames to learn them.
# With more freedom, they gain more on noise from one place, and lose on noise from all around.
_STEREO = Refinement(window_ms=256, rounds=4, freedom=0.5, exponent=1.7)
_ARRAY = Refinement(window_ms=256, rounds=5, freedom=0.8, exponent=1.7)
_ROOM_SECONDS, _ROOM_OVERLAP_SECONDS = 10, 0.5
_FILTERS = {
    "wiener": WienerFilter(),
    "anisotropic": WienerFilter(kappa=_KAPPA),
    "consistent": WienerFilter(weight=_WEIGHT, steps=_STEPS),
    "caw": WienerFilter(kappa=_KAPPA, weight=_WEIGHT, steps=_STEPS),
}


def two_pass_stems(
    preset: Preset,
    filter_name: str | None,
    blocks: Iterable[Floats],
    sample_rate: int,
    channels: int,
) -> Iterator[Floats]:
    # An array's drafts do without the stream's filter, which costs much and adds little to theirs.
    drafter = _drafter(preset if channels < 3 else preset.with_settings(spatial=False), sample_rate)
    filter_, stft = _FILTERS[filter_name or "caw"], SymmetricStft.of(sample_rate, _WINDOW_MS)
    # Drafts by the stream have had the stereo filter, and a second time would overdo it.
    spatial = preset.settings.spatial and channels == 2 and not isinstance(drafter, Passes)
    spatial_filter = SpatialFilter(stft, len(preset.sources)) if spatial else None

    def draft(audio: Floats) -> Floats:
        stems = drafter(audio - (offset := _offset(audio)))
        stems[-1] += offset
        return stems

    refilter = _beside_offset(lambda drafts: _refiltered(drafts, filter_, stft, spatial_filter))
    share = piece_share(sample_rate, channels, len(preset.sources))
    draft_seconds, filter_seconds = share * drafter.piece_seconds, share * _FILTER_SECONDS
    drafts = piecewise(draft, blocks, sample_rate, draft_seconds, _DRAFT_OVERLAP_SECONDS)
    stems = piecewise(refilter, drafts, sample_rate, filter_seconds, _FILTER_OVERLAP_SECONDS)
    if not preset.settings.spatial or channels < 2:
        return stems
    refine = _beside_offset(partial(_STEREO if channels == 2 else _ARRAY, sample_rate=sample_rate))
    return piecewise(refine, stems, sample_rate, share * _ROOM_SECONDS, _ROOM_OVERLAP_SECONDS)


def _drafter(preset: Preset, sample_rate: int) -> Activations | TwoWay | Passes:
    match preset.estimators:
        case [Nmf() as bases] if not preset.settings.adaptation_ms:
            return Activations(preset, bases, sample_rate)
        case [LstmNetwork(two_way=dict() as weights)]:
            return TwoWay(weights, preset.settings.mask_floor, sample_rate)
    return Passes(preset, sample_rate)


def _beside_offset(improve: Callable[[Floats], Floats]) -> Callable[[Floats], Floats]:
    def work(drafts: Floats) -> Floats:
        drafts = drafts.copy()  # the next piece shares some of it
        drafts[-1] -= (offset := _offset(drafts.sum(axis=0)))
        stems = improve(drafts)
        stems[-1] += offset
        return stems

    return work


def _offset(audio: Floats) -> Floats:
    """DC, which goes to the last source as in the stream. Digital silence has none."""
    sizes = np.abs(audio)  # the sum of drafts is silent only to within their rounding
    sounding = np.pad(sizes > 1e-5 * sizes.max(initial=0), ((1, 1), (0, 0)))
    sounding = sounding[:-2] | sounding[1:-1] | sounding[2:]
    totals = np.array([[x.sum() for x in each.T] for each in (audio, sounding)], np.float32)
    return sounding * (totals[0] / np.maximum(totals[1], 1))


def _refiltered(
    drafts: Floats, filter_: WienerFilter, stft: SymmetricStft, spatial_filter: SpatialFilter | None
) -> Floats:
    """A draft is a masked mixture, so its magnitudes stand in the ratio of the sources' powers."""
    # A source or a channel at a time, since eight of each would take gigabytes.
    samples, mixture = drafts.shape[1], stft.forward(drafts[0])
    magnitudes = [np.sqrt(mean_power(mixture))]
    for spectra in map(stft.forward, drafts[1:]):
        mixture += spectra
        magnitudes.append(np.sqrt(mean_power(spectra)))
    masks, stems = shares(np.array(magnitudes)), np.empty_like(drafts)
    masks, steering = spatial_filter.refine(mixture, masks) if spatial_filter else (masks, None)
    # The lowest bins are the transform of the same signal at a fraction of the rate.
    fraction = 2 ** int(math.log2(stft.sample_rate / 2 / _PHASE_BAND_HZ))
    narrow = SymmetricStft(stft.sample_rate // fraction, stft.hop // fraction)
    low, kept = np.s_[..., : narrow.size // 2 + 1], np.s_[..., : narrow.size // 2 - _EDGE_BINS]
    for channel, heard in enumerate(mixture):
        powers, spectra = masks[low] * np.abs(heard[low]) ** 2, heard * masks
        *_, filtered = filter_.estimates(narrow, heard[low], powers, -(-samples // fraction))
        spectra[kept] = filtered[kept]
        if steering is not None:
            spectra += steering[:, channel]
        stems[..., channel] = stft.inverse(spectra[:, None], samples)[..., 0]
    return stems
