"""From the engine's pictures to columns of pixels, on a logarithmic frequency axis."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from rtsep.engine.display_tap import Pictures
from rtsep.gui.widgets.theme import SOURCE_COLOURS, colour
from rtsep.runtime.jit import Floats

Pixels = NDArray[np.uint32]
ROWS = 320
LOW_HZ, HIGH_HZ = 40, 16000
COLUMN_MS = 10
_RANGE_DB = 62
_TILT_DB_PER_OCTAVE = 3  # pink noise looks even
# White follows the loudest band, but never so far down that a quiet room fills the picture.
_LOWEST_WHITE_DB, _WHITE_FALL_DB_PER_COLUMN = -45.0, 0.015


def height_of(hz: float) -> float:
    """From 0 at the bottom of the axis to 1 at its top."""
    return math.log(hz / LOW_HZ) / math.log(HIGH_HZ / LOW_HZ)


def rgb(*names: str) -> Floats:
    return np.array([colour(name).getRgb()[:3] for name in names], np.float32)


def pack(channels: Floats) -> Pixels:
    """From red, green and blue on the last axis to the words of a `QImage`."""
    red, green, blue = np.moveaxis(np.minimum(channels, 255).astype(np.uint32), -1, 0)
    return 0xFF000000 | red << 16 | green << 8 | blue


def rows_from_bands(bands_hz: Floats) -> csr_array:
    """(rows, bands), top row first. It interpolates where bands are sparse, and else averages."""
    rows_hz = np.geomspace(HIGH_HZ, LOW_HZ, ROWS)
    places = np.interp(rows_hz, bands_hz, np.arange(len(bands_hz)))
    reach = np.maximum(np.abs(np.gradient(places)), 1)
    weights = np.maximum(1 - np.abs(np.arange(len(bands_hz)) - places[:, None]) / reach[:, None], 0)
    weights *= (rows_hz <= 1.05 * bands_hz[-1])[:, None] / weights.sum(axis=1, keepdims=True)
    return csr_array(weights.astype(np.float32))


class Colouring:
    """For one preset at one sample rate."""

    def __init__(self, bands_hz: Floats, sources: int, hop_ms: float) -> None:
        self._to_rows, self._hop_ms = rows_from_bands(bands_hz), hop_ms
        octaves = np.log2(np.geomspace(HIGH_HZ, LOW_HZ, ROWS, dtype=np.float32) / 1000)
        self._tilt_db = _TILT_DB_PER_OCTAVE * octaves
        self._ground = rgb("well")[0]
        self._inks = rgb(*SOURCE_COLOURS[:sources]) - self._ground
        self._white_db, self._next_ms = _LOWEST_WHITE_DB, 0.0

    def columns(self, pictures: Pictures) -> Pixels:
        """(1 + sources, columns, rows): the spectrogram, then each source's mask."""
        duration_ms = len(pictures.power) * self._hop_ms
        times_ms = np.arange(self._next_ms, duration_ms - 1e-6, COLUMN_MS)
        self._next_ms = max(self._next_ms + len(times_ms) * COLUMN_MS - duration_ms, 0)
        hops = (times_ms / self._hop_ms).astype(int)
        bands = np.concatenate([pictures.power[None, hops], pictures.masks[hops].swapaxes(0, 1)])
        rows = (self._to_rows @ bands.reshape(-1, bands.shape[2]).T).T
        rows = rows.reshape(*bands.shape[:2], ROWS)

        level_db, masks = 10 * np.log10(rows[0] + 1e-20) + self._tilt_db, rows[1:]
        fallen_db = self._white_db - _WHITE_FALL_DB_PER_COLUMN * len(hops)
        self._white_db = float(level_db.max(initial=max(fallen_db, _LOWEST_WHITE_DB)))
        level = np.maximum(1 + (level_db - self._white_db) / _RANGE_DB, 0)[..., None]

        # Cubing lets the strongest source name the colour, where a mean would give mud.
        votes = (masks * masks * masks + 1e-12)[..., None]
        inks = self._inks[:, None, None]
        hue = (votes * inks).sum(axis=0) / votes.sum(axis=0)
        whiteness = 6 * np.maximum(level - 0.7, 0) ** 2
        spectrogram = hue * np.minimum(1.35 * level, 1) ** 1.7
        spectrogram += whiteness * (255 - self._ground - spectrogram)
        # A mask means nothing where there is no sound, so it fades out there.
        lanes = inks * (masks[..., None] * np.minimum(1.5 * level, 1) ** 1.5)
        return pack(np.concatenate([spectrogram[None], lanes]) + self._ground)
