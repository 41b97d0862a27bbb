"""An exported plugin's CPU time over the engine's, for each build that this processor can run.

Both get the same long blocks in turn, so neither pays for Python.
"""

import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import click
import numpy as np

import rtsep
from benchmarks.cases import print_row
from rtsep.engine.pipeline import process
from rtsep.evaluation.piece import synthesise
from rtsep.hosts.plugin import ladspa
from rtsep.hosts.plugin.machine_code import PROCESSORS
from tests.ladspa_host import Instance

RATE = 48000


def compare(preset: rtsep.Preset, library: Path, channels: int, seconds: int) -> list[float]:
    """The median CPU time of the plugin per second of audio, and of its ratio to the engine's."""
    mixture = np.sum(list(synthesise(seconds, RATE, seed=2).values()), axis=0)
    audio = np.stack([mixture, mixture[::-1]][:channels], axis=1).astype(np.float32)
    engine = rtsep.Separator(preset, RATE, channels).engine
    plugin = Instance(library, RATE, channels)
    stems, times = np.zeros((len(preset.sources), RATE // 4, channels), np.float32), []
    for block in np.split(audio, 4 * seconds):
        rows, start = block.T.copy(), time.thread_time()
        process(engine, block, stems)
        middle = time.thread_time()
        plugin.run(rows)
        times.append((middle - start, time.thread_time() - middle))
    engine_seconds, plugin_seconds = np.transpose(times)
    return [4 * float(np.median(plugin_seconds)), float(np.median(plugin_seconds / engine_seconds))]


@click.command(help=__doc__)
@click.argument("presets", nargs=-1, required=True)
@click.option("--seconds", default=10)
def main(presets: tuple[str, ...], seconds: int) -> None:
    print_row("Preset", "Best build", "MB", "Channels", "CPU, % of a core", "Over the engine's")
    builds = list(PROCESSORS.items())
    for name in presets:
        preset = rtsep.load_preset(name)
        for i, (processor, _) in enumerate(builds):
            with (
                tempfile.TemporaryDirectory() as folder,
                patch.dict(PROCESSORS, builds[i:], clear=True),
            ):
                library = ladspa.export(preset, "timed", Path(folder), force=False)[0]
                for channels in (1, 2):
                    cpu, ratio = compare(preset, library, channels, seconds)
                    size_mb = library.stat().st_size / 1e6
                    print_row(name, processor, size_mb, channels, 100 * cpu, f"{ratio:.2f}")


if __name__ == "__main__":
    main()
