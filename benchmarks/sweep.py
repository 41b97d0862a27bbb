"""Every call and command on a small input and a large one, at three rates, with 2 and 8 sources."""

import tempfile
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

import click
import numpy as np
import soundfile
import soxr

import rtsep
from benchmarks.cases import cases, print_row
from benchmarks.speed import cpu_seconds, run_command
from rtsep.evaluation.timing import time_blocks
from rtsep.offline.method import load_method, method_names
from rtsep.runtime.jit import Floats

_RATES, _SOURCES = (16000, 48000, 96000), (2, 8)
_SMALL_SECONDS, _LARGE_SECONDS = 3, 300  # a tenth of the usual, and ten times
_LARGE_FOR_METHODS_SECONDS = 60
Sounds = Callable[[int, int, float], dict[str, Floats]]  # from their number, rate and seconds


def eight_sounds(folder: Path) -> Sounds:
    paths = [
        path
        for name in ("taught-band", "taught-quartet")
        for path in next(cases(folder / name)).examples.values()
    ]
    originals = {path.stem: soundfile.read(path, dtype="float32") for path in paths}
    return lambda count, rate, seconds: {
        name: np.resize(soxr.resample(*original, rate), int(rate * seconds))
        for name, original in list(originals.items())[:count]
    }


def panned(sounds: dict[str, Floats]) -> Floats:
    angles = np.linspace(0.2, 1.4, len(sounds), dtype=np.float32)
    return np.stack(list(sounds.values()), axis=1) @ np.stack([np.cos(angles), np.sin(angles)]).T


def calls(sounds: Sounds) -> None:
    names = "`learn`", "`discover`", "`separate`, live", "`separate`"
    print_row("Sources", "kHz", "Audio, s", "Blocks of 128, % of a core", *names)
    for count, rate, length in product(_SOURCES, _RATES, (_SMALL_SECONDS, _LARGE_SECONDS)):
        examples = sounds(count, rate, length)
        mixture = np.sum(list(examples.values()), axis=0)
        preset = rtsep.learn(sounds(count, rate, _SMALL_SECONDS), rate)
        work: tuple[Callable[[], object], ...] = (
            partial(rtsep.learn, examples, rate),
            partial(rtsep.discover, mixture, rate, sources=count),
            partial(rtsep.separate, mixture, rate, preset, live=True),
            partial(rtsep.separate, mixture, rate, preset),
        )
        timing = time_blocks(rtsep.Separator(preset, rate), mixture[: 10 * rate], 128)
        load_percent = 100 * timing.cpu_per_audio_second
        print_row(count, rate // 1000, length, load_percent, *map(cpu_seconds, work))


def methods(sounds: Sounds) -> None:
    print_row(
        "Method", "Audio, s", *(f"{rate // 1000} kHz" for rate in _RATES), "48 kHz, 8 sources"
    )
    for name, length in product(method_names(), (_SMALL_SECONDS, _LARGE_FOR_METHODS_SECONDS)):
        if length >= load_method(name).max_seconds:
            continue
        cells = []
        for count, rate in [*product([2], _RATES), (8, 48000)]:
            mixture = panned(sounds(count, rate, length))
            split = partial(rtsep.separate, mixture, rate, method=name, sources=count)
            try:
                cells.append(f"{cpu_seconds(split):.2f}")
            except rtsep.RtsepError:  # it has two stems, or needs more channels
                cells.append("")
        print_row(f"`{name}`", length, *cells)


def commands(sounds: Sounds, folder: Path) -> None:
    print_row("Command", "Seconds", "CPU seconds", "Peak MB")
    for command in ("devices", "presets", "methods"):
        print_row(f"`{command}`", *run_command(command))
    print_row("`demo`", *run_command("demo", "-o", folder / "demo"))
    export = "export", "speech", "--format", "lv2", "-o", folder, "--force"
    run_command(*export)  # which compiles, once
    print_row("`export`", *run_command(*export))
    for seconds in (_SMALL_SECONDS + 2, _LARGE_SECONDS):
        case = folder / f"{seconds}" / "case"
        case.mkdir(parents=True)
        stems = sounds(2, 48000, seconds)
        for name, audio in zip(("vocals", "accompaniment"), stems.values(), strict=True):
            soundfile.write(case / f"{name}.wav", audio, 48000)
        # A loop would align at many offsets, so the noise makes it unique.
        noise = np.random.default_rng(0).normal(0, 0.01, (48000 * seconds, 1))
        soundfile.write(mix := folder / "mix.wav", panned(stems) + noise, 48000)
        for name, arguments in {
            "separate -p band": (mix, "-o", folder),
            "separate -p band --format flac": (mix, "-o", folder),
            "eval -p vocals": (case,),
            "align": (mix, mix, "-o", folder / "both.wav"),
        }.items():
            print_row(f"`{name}`, {seconds} s", *run_command(*name.split(), *arguments, "--force"))


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.argument("tables", nargs=-1, type=click.Choice(["calls", "methods", "commands"]))
def main(folder: Path, tables: tuple[str, ...]) -> None:
    sounds = eight_sounds(folder)
    warm_up = sounds(2, 16000, _SMALL_SECONDS)
    rtsep.separate(panned(warm_up), 16000, rtsep.learn(warm_up, 16000))
    with tempfile.TemporaryDirectory() as scratch:
        work: dict[str, Callable[[Sounds], None]] = {
            "calls": calls,
            "methods": methods,
            "commands": partial(commands, folder=Path(scratch)),
        }
        for name in tables or work:
            work[name](sounds)


if __name__ == "__main__":
    main()
