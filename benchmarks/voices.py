"""What `speech` keeps of each kind of voice, and of each kind of noise, heard alone at 48 kHz."""

from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path

import click
import numpy as np
import scipy.signal
import soxr

import rtsep
from benchmarks.cases import at_level, cases, level_db, print_row, read_at
from presets.material.split import recordings
from rtsep.dsp.scores import si_sdr_db
from rtsep.runtime.jit import Floats

_RATE, _SECONDS, _MOST = 48000, 10, 12
System = Callable[[Floats], Floats]


def unseen(material: Path, pattern: str) -> list[Floats]:
    paths = recordings(material, [pattern], validation=True)[:_MOST]
    return [at_level(read_at(path, _RATE)[: _SECONDS * _RATE]) for path in paths]


def voices(material: Path, folder: Path) -> dict[str, list[Floats]]:
    talkers, rng = unseen(material, "speech/commonvoice/*"), np.random.default_rng(0)
    radio = scipy.signal.butter(4, (300, 3400), "bandpass", fs=_RATE, output="sos")
    hall = rng.standard_normal(_RATE) * np.exp(-7 * np.arange(_RATE) / _RATE)  # RT60 of 1 s
    hall = np.r_[1, np.zeros(_RATE // 100), hall / np.linalg.norm(hall)]
    songs = cases(folder / "songs")
    return {
        "Talkers": talkers,
        "Children": unseen(material, "speech/children/*"),
        "Single words": unseen(material, "speech/[gt]*"),
        "Laughter and shouts": unseen(material, "cries/*"),
        "Raised voices, vocoded": unseen(material, "called/*"),
        "Whispers, vocoded": unseen(material, "whispered/*"),
        "Held and high notes, vocoded": unseen(material, "sung/*"),
        "The singers of songs": [
            soxr.resample(x.stems["vocals"].mean(1), x.sample_rate, _RATE) for x in songs
        ],
        "Overdriven": [np.clip(x, -x.std() / 2, x.std() / 2) for x in talkers],
        "Radio": [np.tanh(20 * scipy.signal.sosfilt(radio, x)) for x in talkers],
        "In a hall": [scipy.signal.fftconvolve(x, hall) for x in talkers],
    }


def noises(material: Path) -> Iterator[tuple[str, Floats]]:
    for kind, paths in groupby(
        recordings(material, ["noise/*"], validation=True), lambda x: x.parent
    ):
        takes = [at_level(read_at(path, _RATE)[: 3 * _SECONDS * _RATE]) for path in paths]
        yield kind.name, np.concatenate(takes)[: 6 * _SECONDS * _RATE]
    times = np.arange(_SECONDS * _RATE) / _RATE
    yield "mains buzz", at_level(np.sin(2 * np.pi * 50 * times) ** 40)


def onsets_db(system: System, talkers: list[Floats], noise: Floats) -> list[float]:
    """The level of the first 20 ms of a word that follows a second's pause, at 20 dB SNR."""
    levels, size = [], _RATE // 100
    for talker in talkers:
        power = talker[: len(talker) // size * size].reshape(-1, size).var(axis=1)
        loud = power > 0.1 * power.mean()
        starts = [i for i in range(100, len(loud)) if loud[i] and not loud[i - 10 : i].any()]
        for start in starts[:3]:
            before, word = talker[: start * size], talker[start * size :][: _RATE // 2]
            clean = np.concatenate([before, np.zeros(_RATE, np.float32), word])
            kept = system(clean + np.float32(0.1) * np.resize(noise, len(clean)))
            levels.append(level_db(kept[-len(word) :][: 2 * size], word[: 2 * size]))
    return levels


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.argument("material", type=click.Path(exists=True, path_type=Path))
@click.option("--clean", type=click.Path(exists=True, path_type=Path), help="Studio speech.")
@click.option("--preset", default="speech")
def main(folder: Path, material: Path, clean: Path | None, preset: str) -> None:
    loaded = rtsep.load_preset(preset)

    def system(audio: Floats) -> Floats:
        return rtsep.separate(audio, _RATE, loaded, live=True)["speech"]

    print_row("Voice", "Recordings", "Median level, dB", "Worst level, dB")
    kinds = voices(material, folder)
    for name, sounds in kinds.items():
        levels = [level_db(system(x), x) for x in sounds]
        print_row(name, len(levels), np.median(levels), min(levels))
    print_row("Noise", "Level, dB")
    unheard = dict(noises(material))
    for name, noise in unheard.items():
        print_row(name, level_db(system(noise), noise))
    onsets = np.array(onsets_db(system, kinds["Talkers"], unheard["flightgear-cabin"]))
    print_row("Onsets within 6 dB", f"{np.sum(onsets > -6)} of {len(onsets)}")
    if clean:
        sentences = [read_at(path, _RATE) for path in sorted(clean.iterdir())]
        print_row("Studio speech: worst SI-SDR", min(si_sdr_db(system(x), x) for x in sentences))


if __name__ == "__main__":
    main()
