"""The VST3 plugin's CPU time over the engine's, for each build that this processor can run.

Both get the same long blocks in turn, so neither pays for Python. Every output is connected. To
compare an older processor's build with its own engine, set NUMBA_CPU_NAME and NUMBA_CPU_FEATURES.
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
from rtsep.hosts.plugin import vst3
from rtsep.hosts.plugin.targets import THIS_SYSTEM, targets_of
from tests.vst3_host import Plugin

RATE = 48000
PROCESSORS = targets_of(THIS_SYSTEM)[0].processors


def compare(preset: rtsep.Preset, library: Path, channels: int, seconds: int) -> list[float]:
    """The median CPU time of the plugin per second of audio, and of its ratio to the engine's."""
    mixture = np.sum(list(synthesise(seconds, RATE, seed=2).values()), axis=0)
    audio = np.stack([mixture, mixture[::-1]][:channels], axis=1).astype(np.float32)
    engine = rtsep.Separator(preset, RATE, channels).engine
    plugin, buses = Plugin(library), 1 + len(preset.sources)
    plugin.arrange(channels, [channels] * buses)
    plugin.start(RATE)
    outputs = np.zeros((buses, channels, RATE // 4), np.float32)
    stems, times = np.zeros((len(preset.sources), RATE // 4, channels), np.float32), []
    for block in np.split(audio, 4 * seconds):
        run_plugin = plugin.prepare(block.T.copy(), outputs)
        start = time.thread_time()
        process(engine, block, stems)
        middle = time.thread_time()
        run_plugin()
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
                bundle = vst3.export(preset, "timed", Path(folder), force=False)[0]
                (library,) = bundle.glob("Contents/*-*/*")
                for channels in (1, 2):
                    cpu, ratio = compare(preset, library, channels, seconds)
                    size_mb = library.stat().st_size / 1e6
                    print_row(name, processor, size_mb, channels, 100 * cpu, f"{ratio:.2f}")


if __name__ == "__main__":
    main()
