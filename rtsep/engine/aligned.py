"""Running the stream over a whole signal, with its delay taken out."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from rtsep.engine.separator import Separator
from rtsep.runtime.jit import Floats


def aligned_stems(separator: Separator, blocks: Iterable[Floats]) -> Iterator[Floats]:
    """Blocks of stems that line up with the input and add up to its length."""
    early = separator.latency_samples
    for block in chain(blocks, [np.zeros((early, separator.channels), np.float32)]):
        yield separator.process(block)[:, early:]
        early = max(0, early - len(block))
