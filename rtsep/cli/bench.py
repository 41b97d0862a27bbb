"""`rtsep bench`."""

from dataclasses import asdict

import click

from rtsep.cli.options import json_option, latency_option
from rtsep.cli.terminal import announce_compiling, print_json, print_table


@click.command()
@click.option(
    "-p", "--preset", "names", multiple=True, metavar="PRESET", help="[default: all of them]"
)
@click.option("--rate", type=int, default=48000, show_default=True, metavar="HZ")
@click.option("--channels", type=int, default=1, show_default=True)
@click.option("--block", type=int, default=128, show_default=True, help="Buffer size in frames.")
@click.option(
    "--seconds", type=click.FloatRange(1, 600), default=10, show_default=True, help="Of audio."
)
@latency_option
@json_option
def bench(
    names: tuple[str, ...],
    rate: int,
    channels: int,
    block: int,
    seconds: float,
    latency_ms: float | None,
    as_json: bool,
) -> None:
    """Time presets on this machine, without a sound device."""
    import numpy as np

    from rtsep import Separator, limits, load_preset
    from rtsep.evaluation.piece import synthesise
    from rtsep.evaluation.timing import time_blocks
    from rtsep.preset.library import named_presets

    limits.BLOCK.check(block)
    presets = {
        name: load_preset(name).with_latency(latency_ms) for name in names or named_presets()
    }
    announce_compiling()
    separators = {name: Separator(preset, rate, channels) for name, preset in presets.items()}
    mixture = np.sum(list(synthesise(seconds, rate, seed=0).values()), axis=0)
    audio = np.stack([np.roll(mixture, channel) for channel in range(channels)], axis=1)
    reports = [
        {"preset": name, "latency_ms": 1000 * separator.latency_samples / rate}
        | asdict(time_blocks(separator, audio, block))
        for name, separator in separators.items()
    ]
    if as_json:
        print_json(reports)
    else:
        rows = [
            (
                x["preset"],
                f"{x['latency_ms']:.1f} ms",
                f"{x['cpu_per_audio_second']:.2%}",
                f"{x['slowest_share']:.1%} of a block",
            )
            for x in reports
        ]
        print_table(("Preset", "Latency", "Of one core", "Slowest 0.1% of blocks"), rows)
