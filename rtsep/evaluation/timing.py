"""What a preset costs to run on this machine."""

import time
from dataclasses import dataclass

import numpy as np

from rtsep.engine.separator import Separator
from rtsep.runtime.jit import Floats


@dataclass(frozen=True)
class Timing:
    cpu_per_audio_second: float
    slowest_share: float  # the 99.9th percentile of a block's time, over its duration


def time_blocks(separator: Separator, audio: Floats, block_frames: int) -> Timing:
    """Feed `audio` through `Separator.process` block by block, as fast as it goes."""
    blocks = [audio[at : at + block_frames] for at in range(0, len(audio), block_frames)]
    moments, start = [time.perf_counter()], time.thread_time()
    for block in blocks:
        separator.process(block)
        moments.append(time.perf_counter())
    cpu_seconds, rate = time.thread_time() - start, separator.sample_rate
    slowest_seconds = float(np.percentile(np.diff(moments), 99.9))
    return Timing(cpu_seconds * rate / len(audio), slowest_seconds * rate / block_frames)
