"""The band-split LSTM's sizes and weights, declared once for the file, the kernel and training.

Eight neighbouring bands make a token. A core of a few blocks runs every 10 ms: an LSTM along time
that all tokens share, a full-band LSTM, and a mixing across tokens. A small decoder runs at every
hop, on the core's output and that hop's own features.
"""

from typing import NamedTuple

from rtsep.dsp.bands import band_centres

TOKENS, TOKEN_BANDS = 32, 8
BANDS = TOKENS * TOKEN_BANDS
BANDS_HZ = band_centres(15.625, 2270, 20000)[:BANDS]
HEADS = 4  # groups of channels, each with its own mixing across tokens
SUMMARY = 8  # the channels of a token that the full-band LSTM reads and writes
SUMMARY_RMS, SUMMARY_FLOOR = 0.5, 1e-4  # unless it is normalised, that LSTM's gates saturate
FULL_BAND_UNITS = 128
CORE_PERIOD_MS = 10
TWO_WAY_WINDOW_MS = 40  # symmetric, in hops of a quarter of it

# The features: log power against its own slow mean, against its fast mean, and against the level.
OWN_ROWS = 3
SLOW_MEMORY_MS, FAST_MEMORY_MS, LEVEL_MEMORY_MS = 1000, 15, 1500
LEVEL_COMPRESSION = 0.3  # the level averages power raised to this, so that a bang is soon forgotten
FRAME_FLOOR, LEVEL_FLOOR = 1e-8, 1e-10  # under the frame's mean power, and under the level
SLOW_SCALE, FAST_SCALE, LEVEL_SCALE, LEVEL_OFFSET = 0.3, 0.6, 0.15, 0.7
FEATURE_LIMIT = 4.0

Shapes = dict[str, tuple[int, ...]]


class Size(NamedTuple):
    rows: int  # of features
    outputs: int  # log powers per band, each against that of a last source
    blocks: int
    channels: int  # per token


def core_stride(hop_ms: float) -> int:
    """The core runs once in this many hops."""
    return max(1, round(CORE_PERIOD_MS / hop_ms))


def lstm_shapes(size: Size) -> Shapes:
    """Matrices end in (inputs, outputs). An LSTM's inputs are the layer's and then its own last
    output; its outputs are the input, forget, candidate and output gates."""
    blocks, wide, channels, units = size.blocks, size.blocks - 1, size.channels, FULL_BAND_UNITS
    features, outputs = size.rows * TOKEN_BANDS, 2 * size.outputs * TOKEN_BANDS
    return {
        "encoder": (features, channels),
        "film_bias": (TOKENS, blocks * 2 * channels),  # per block: gains less one, then offsets
        "band_lstm": (blocks, 2 * channels, 4 * channels),
        "band_lstm_bias": (blocks, 4 * channels),
        "band_out": (blocks, channels, channels),
        "squeeze": (wide, channels, SUMMARY),  # the last block has no full-band LSTM
        "full_lstm": (wide, SUMMARY * TOKENS + units, 4 * units),
        "full_lstm_bias": (wide, 4 * units),
        "full_out": (wide, units, SUMMARY * TOKENS),
        "expand": (wide, SUMMARY, channels),
        "mix_own": (blocks, channels, channels),
        "mix_in": (blocks, channels, channels),
        "mix": (blocks, HEADS, TOKENS, TOKENS),
        "mix_bias": (blocks, channels),
        "mix_out": (blocks, channels, channels),
        "context": (channels, channels),
        "context_bias": (TOKENS, channels),
        "decoder": (features, channels),
        "output": (channels, outputs),  # offsets, then slopes on the first row of features
        "output_bias": (outputs,),
    }
