"""Separation by position in the live stream: the two methods, and the presets' spatial filter."""

import time
from collections.abc import Callable
from pathlib import Path

import click
import numpy as np
import pyroomacoustics
from scipy.signal import fftconvolve

import rtsep
from benchmarks.bss import matched_sdr_db
from benchmarks.cases import BenchmarkCase, cases, print_row
from rtsep.engine.aligned import aligned_stems
from rtsep.preset.library import method_preset
from rtsep.runtime.jit import Floats

_SETTLING_SECONDS = 3
_ROOM_M, _REVERBERATION_SECONDS, _DISTANCE_M = np.array([5, 4, 2.8]), 0.3, 1.2


def streamed(preset: rtsep.Preset, audio: Floats, sample_rate: int) -> tuple[Floats, float]:
    """The stems, and the CPU seconds per second of audio."""
    separator, start = rtsep.Separator(preset, sample_rate, 2), time.process_time()
    stems = np.concatenate(list(aligned_stems(separator, [audio])), axis=1)
    return stems, (time.process_time() - start) * sample_rate / len(audio)


def settled_sdr_db(case: BenchmarkCase, stems: Floats) -> float:
    settled = np.s_[:, _SETTLING_SECONDS * case.sample_rate :]
    dry = np.array(list(case.stems.values()))
    return matched_sdr_db(dry[settled], stems[settled], case.sample_rate)


def method_table(folder: Path) -> None:
    print_row("two-microphones, after 3 s", "Method", "Mixture's SDR", "SDR", "CPU, %")
    for case in cases(folder / "two-microphones"):
        count = len(case.stems)
        untouched_db = settled_sdr_db(case, np.stack([case.mixture] * count))
        for name in ("auxiva", "duet") if count == 2 else ("duet",):
            stems, cpu = streamed(method_preset(name, count), case.mixture, case.sample_rate)
            print_row(case.folder.name, name, untouched_db, settled_sdr_db(case, stems), 100 * cpu)


def _with_stems(case: BenchmarkCase, images: list[Floats]) -> BenchmarkCase:
    stems = (x.astype(np.float32) for x in images)
    return BenchmarkCase(case.folder, dict(zip(case.stems, stems, strict=True)), case.sample_rate)


def panned(case: BenchmarkCase) -> BenchmarkCase:
    angles = np.radians(np.linspace(15, 75, len(case.stems)))
    pairs = zip(case.stems.values(), angles, strict=True)
    return _with_stems(case, [np.outer(x, [np.cos(angle), np.sin(angle)]) for x, angle in pairs])


def identical(case: BenchmarkCase) -> BenchmarkCase:
    return _with_stems(case, [np.outer(x, [1, 1]) for x in case.stems.values()])


def in_a_room(case: BenchmarkCase, microphones: int = 2, spacing_m: float = 0.2) -> BenchmarkCase:
    """The sources stand in an arc before a row of microphones."""
    absorption, order = pyroomacoustics.inverse_sabine(_REVERBERATION_SECONDS, _ROOM_M)
    walls, centre = pyroomacoustics.Material(absorption), _ROOM_M * 0.45
    room = pyroomacoustics.ShoeBox(_ROOM_M, case.sample_rate, materials=walls, max_order=order)
    row = np.arange(microphones) - (microphones - 1) / 2
    room.add_microphone_array(centre[:, None] + np.outer([spacing_m, 0, 0], row))
    for angle in np.radians(np.linspace(140, 40, len(case.stems))):
        room.add_source(centre + _DISTANCE_M * np.array([np.cos(angle), np.sin(angle), 0]))
    room.compute_rir()
    images = [
        np.column_stack([fftconvolve(x, responses[i])[: len(x)] for responses in room.rir])
        for i, x in enumerate(case.stems.values())
    ]
    return _with_stems(case, images)


def filter_row(title: str, trials: list[tuple[rtsep.Preset, BenchmarkCase]]) -> None:
    def measure(preset: rtsep.Preset, case: BenchmarkCase) -> tuple[float, float]:
        stems, cpu = streamed(preset, case.mixture, case.sample_rate)
        return case.gain_db(dict(zip(preset.sources, stems, strict=True))), 100 * cpu

    without, spatial = (
        np.mean([measure(x.with_settings(spatial=on), case) for x, case in trials], axis=0)
        for on in (False, True)
    )
    print_row(title, without[0], spatial[0], without[1], spatial[1])


def filter_table(folder: Path) -> None:
    layouts: dict[str, Callable[[BenchmarkCase], BenchmarkCase]] = {
        "panned": panned,
        "in a room": in_a_room,
        "identical channels": identical,
    }
    print_row("SI-SDR gained", "Masks alone", "Spatial filter", "CPU without, %", "CPU with, %")
    trials = {
        f"{name}, taught": [(rtsep.learn(x.examples), x) for x in cases(folder / name)]
        for name in ("taught-band", "taught-talkers")
    }
    speech, vocals = rtsep.load_preset("speech"), rtsep.load_preset("vocals")
    trials["noisy-speech, `speech`"] = [(speech, x) for x in cases(folder / "noisy-speech")][::2]
    for name, each in trials.items():
        for layout, place in layouts.items():
            filter_row(f"{name}, {layout}", [(preset, place(case)) for preset, case in each])
    filter_row("songs, `vocals`, as mixed", [(vocals, x) for x in cases(folder / "songs")])


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
def main(folder: Path) -> None:
    method_table(folder)
    filter_table(folder)


if __name__ == "__main__":
    main()
