"""The gathered audio, split once into training and validation, and drawn from at random."""

from collections.abc import Mapping
from fnmatch import fnmatch
from itertools import groupby
from pathlib import Path

import numpy as np
import soundfile
import torch
from torch import Tensor

from presets.material.split import recordings
from rtsep.learning.training.augment import Pool, Spans

_FULL_BAND_RATE = 32000


class Dataset:
    """The recordings that match `patterns`, such as `speech/*`, on PyTorch's default device."""

    def __init__(self, folder: Path, patterns: list[str], *, validation: bool) -> None:
        self.folder = folder
        paths = recordings(folder, patterns, validation=validation)
        self.names = [path.relative_to(folder).with_suffix("").as_posix() for path in paths]
        headers = [soundfile.info(path) for path in paths]
        self.pool = Pool(
            (soundfile.read(path, dtype="float32")[0] for path in paths),
            [header.frames for header in headers],
            [header.samplerate for header in headers],
        )

    def spans(self, pattern: str) -> list[tuple[int, int, int]]:
        """First sample, length and rate: of each recording, or of each folder if `pattern` ends
        in a slash."""
        pool, by_folder = self.pool, pattern.endswith("/")
        found = [i for i, name in enumerate(self.names) if fnmatch(name, pattern + "*" * by_folder)]
        runs = groupby(
            found, lambda i: (Path(self.names[i]).parent, pool.rates[i]) if by_folder else i
        )
        return [
            (pool.firsts[run[0]], pool.lengths[run].sum(), pool.rates[run[0]])
            for run in (list(indices) for _, indices in runs)
        ]


class Choice:
    """Draws spans: first a pattern by its share, then a match by the root of its duration.

    At rates above 16 kHz, narrow-band recordings have `narrow` times their usual chance.
    """

    def __init__(
        self, dataset: Dataset, shares: Mapping[str, float], narrow: float = 0.1, least_s: float = 0
    ) -> None:
        rows, weights = [], []
        for kind, (pattern, share) in enumerate(shares.items()):
            found = [(*x, kind) for x in dataset.spans(pattern) if x[1] > least_s * x[2]]
            roots = np.sqrt([min(length / rate, 150) for _, length, rate, _ in found])
            rows += found
            weights += list(share * roots / roots.sum())
        self._rows = torch.tensor(np.array(rows, np.float64))
        wide = self._rows[:, 2] >= _FULL_BAND_RATE
        chances = torch.tensor(weights)
        self._cumulative = [
            (x / x.sum()).cumsum(0) for x in (chances, chances * (narrow + wide * (1 - narrow)))
        ]

    def __call__(self, streams: int, rate: int) -> tuple[Spans, Tensor]:
        """Also the index of each one's pattern. Neighbouring streams are of a kind."""
        lots = torch.rand(streams, dtype=torch.float64).sort().values
        index = torch.searchsorted(self._cumulative[rate > 16000], lots)
        *spans, kind = self._rows[index.clamp(max=len(self._rows) - 1)].split(1, 1)
        return Spans(*spans), kind
