"""What the teachable network adds to the band-split LSTM: NMF evidence and an example encoder."""

from rtsep.estimators.lstm.shapes import (
    BANDS,
    BANDS_HZ,
    OWN_ROWS,
    TOKEN_BANDS,
    Shapes,
    Size,
    lstm_shapes,
)

SOURCE_BASES, REST_BASES = 48, 48
EMPHASIS = (1 + BANDS_HZ / 500) ** 0.7  # on magnitudes, or the treble would not count in the fit
UPDATES = 6  # per frame, from even activations
# The source's log odds; then its model, the other taught sources' and the rest's, over the mixture.
EVIDENCE_ROWS = 4
ODDS_SCALE, FIT_SCALE, FIT_FLOOR = 0.4, 0.5, 0.02
MAGNITUDE_FLOOR = 1e-6  # of a frame that sums to one

EXAMPLE_STEP_MS = 30
EXAMPLE_ROWS = 3  # an example's log power, and how it moved in one and in four steps
LOCAL_EMBEDDING, EMBEDDING = 32, 128  # of a token, and of the full band
ROWS = EVIDENCE_ROWS + OWN_ROWS


def taught_shapes(size: Size) -> Shapes:
    return lstm_shapes(size) | {
        "rest_log_bases": (REST_BASES, BANDS),  # what any untaught sound is made of
        "rest_log_costs": (REST_BASES,),
        "token_in": (EXAMPLE_ROWS * TOKEN_BANDS, LOCAL_EMBEDDING),
        "token_in_bias": (LOCAL_EMBEDDING,),
        "token_out": (LOCAL_EMBEDDING, LOCAL_EMBEDDING),
        "frame_in": (EXAMPLE_ROWS * BANDS, 2 * EMBEDDING),
        "frame_in_bias": (2 * EMBEDDING,),
        "frame_out": (2 * EMBEDDING, EMBEDDING),
        "film_in": (
            2 * (LOCAL_EMBEDDING + EMBEDDING),
            EMBEDDING,
        ),  # from the source and from the others
        "film_in_bias": (BANDS // TOKEN_BANDS, EMBEDDING),
        "film_out": (EMBEDDING, size.blocks * 2 * size.channels),
    }
