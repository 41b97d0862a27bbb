"""Test sets: `<set>/<case>/<source>.<ext>`, with examples of a taught case in `teach/`."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from rtsep.dsp.jit import Floats
from rtsep.dsp.scores import improvement_db

TAUGHT_SETS = ("taught-noise", "taught-band", "taught-quartet", "taught-talkers")


@dataclass(frozen=True)
class Case:
    folder: Path
    stems: dict[str, Floats]
    sample_rate: int

    @property
    def mixture(self) -> Floats:
        return np.sum(list(self.stems.values()), axis=0)

    @property
    def examples(self) -> dict[str, Path]:
        return {name: next((self.folder / "teach").glob(f"{name}.*")) for name in self.stems}

    def gain_db(self, estimates: dict[str, Floats]) -> float:
        """Mean SI-SDR improvement over the sources, leaving out `noise`, which nobody wants."""
        scored = [name for name in self.stems if name != "noise"]
        return float(
            np.mean([improvement_db(estimates[x], self.stems[x], self.mixture) for x in scored])
        )


def cases(folder: Path) -> Iterator[Case]:
    for case in sorted(folder.iterdir()):
        files = {
            x.stem: soundfile.read(x, dtype="float32")
            for x in sorted(case.iterdir())
            if x.is_file()
        }
        (sample_rate,) = {rate for _, rate in files.values()}
        yield Case(case, {name: audio for name, (audio, _) in files.items()}, sample_rate)


def print_row(*cells: object) -> None:
    """A row of a Markdown table."""
    print(
        "|",
        " | ".join(f"{x:.2f}" if isinstance(x, float) else str(x) for x in cells),
        "|",
        flush=True,
    )
