"""The cases of `rtsep eval`, with mono audio as (frames,)."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr

from rtsep.dsp.scores import improvement_db
from rtsep.evaluation.cases import examples, read_case
from rtsep.evaluation.layouts import find_cases
from rtsep.runtime.jit import Floats

TAUGHT_SETS = ("taught-noise", "taught-band", "taught-quartet", "taught-talkers")


@dataclass(frozen=True)
class BenchmarkCase:
    folder: Path
    stems: dict[str, Floats]
    sample_rate: int
    recorded: Floats | None = None  # the mixture, where the stems are dry sources

    @property
    def mixture(self) -> Floats:
        return np.sum(list(self.stems.values()), axis=0) if self.recorded is None else self.recorded

    @property
    def examples(self) -> dict[str, Path]:
        return examples(self.folder)

    def gain_db(self, estimates: dict[str, Floats]) -> float:
        """Mean SI-SDR improvement over the sources, leaving out `noise`, which nobody wants."""
        scored = [name for name in self.stems if name != "noise"]
        return float(
            np.mean([improvement_db(estimates[x], self.stems[x], self.mixture) for x in scored])
        )


def cases(folder: Path) -> Iterator[BenchmarkCase]:
    for case in map(read_case, find_cases(folder)):
        mono = case.dry or case.channels == 1
        stems = {name: np.array(x[:][:, 0] if mono else x[:]) for name, x in case.stems.items()}
        yield BenchmarkCase(
            case.folder, stems, case.sample_rate, case.mixture[:] if case.dry else None
        )


def read_at(path: Path, sample_rate: int) -> Floats:
    """A mono file."""
    return soxr.resample(*soundfile.read(path, dtype="float32"), sample_rate)


def at_level(audio: Floats) -> Floats:
    """At -26 dB full scale."""
    return (audio * (0.05 / audio.std())).astype(np.float32)


def level_db(audio: Floats, reference: Floats) -> float:
    return float(20 * np.log10(audio.std() / reference.std() + 1e-12))


def print_row(*cells: object) -> None:
    """A row of a Markdown table."""
    print(
        "|",
        " | ".join(f"{x:.2f}" if isinstance(x, float) else str(x) for x in cells),
        "|",
        flush=True,
    )
