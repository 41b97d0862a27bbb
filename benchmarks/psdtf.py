"""Yoshii's experiment: three notes alone, in pairs and together, at 16 kHz with three bases."""

import time
from collections.abc import Callable
from functools import partial
from itertools import permutations
from pathlib import Path

import click
import numpy as np

import rtsep
from benchmarks.bss import bss_eval
from benchmarks.cases import print_row
from presets.material.notes import Note, played
from rtsep.estimators.nmf.factorisation import factorise
from rtsep.offline.filters.wiener import wiener
from rtsep.offline.methods.timbre._psdtf import WINDOW_MS, nmf_start
from rtsep.offline.stft import SymmetricStft, mean_power
from rtsep.runtime.jit import Floats

_RATE = 16000
_PROGRAMS = {"piano": 0, "guitar": 27, "clarinet": 71}
_PITCHES = 60, 64, 67
_CHORDS = (0,), (1,), (2,), (0, 1), (0, 2), (1, 2), (0, 1, 2)
_CHORD_SECONDS = 1.6  # which makes 1,400 frames


def notes(program: int, soundfont: Path) -> Floats:
    def part(voice: int) -> Floats:
        starts = (i * _CHORD_SECONDS for i, chord in enumerate(_CHORDS) if voice in chord)
        score = [Note(_PITCHES[voice], start, 0.95 * _CHORD_SECONDS) for start in starts]
        return played(score, program, soundfont, len(_CHORDS) * _CHORD_SECONDS, _RATE)

    return np.stack([part(voice) for voice in range(3)]).astype(np.float32)[..., None]


def by_nmf(mixture: Floats, beta: int) -> Floats:
    """With PSDTF's frames and its start, and a Wiener filter on the modelled powers."""
    stft = SymmetricStft.of(_RATE, WINDOW_MS)
    spectra = stft.forward(mixture)
    power = mean_power(spectra)
    activations, bases = (factor**2 for factor in nmf_start(np.sqrt(power), 3))
    if beta == 0:
        activations, bases = factorise(power + 1e-6 * power.mean(), bases, beta=0, iterations=100)
    return wiener(stft, spectra, activations.T[..., None] * bases[:, None], len(mixture))


def by_method(mixture: Floats, name: str) -> Floats:
    return np.stack(list(rtsep.separate(mixture, _RATE, method=name, sources=3).values()))


@click.command(help=__doc__)
@click.argument("soundfont", type=click.Path(exists=True, path_type=Path))
def main(soundfont: Path) -> None:
    systems: dict[str, Callable[[Floats], Floats]] = {
        "KL-NMF": partial(by_nmf, beta=1),
        "IS-NMF": partial(by_nmf, beta=0),
        "`psdtf`": partial(by_method, name="psdtf"),
        "`psdtf-exact`": partial(by_method, name="psdtf-exact"),
    }
    truths = [notes(program, soundfont) for program in _PROGRAMS.values()]
    print_row("", *(f"SDR, {name}" for name in _PROGRAMS), "SDR", "SIR", "SAR", "Seconds")
    for name, system in systems.items():
        rows = []
        for truth in truths:
            start = time.process_time()
            stems = system(truth.sum(axis=0))
            seconds = time.process_time() - start
            order = max(permutations(range(3)), key=lambda x: np.vdot(stems[list(x)], truth))
            rows.append([*bss_eval(truth, [stems[list(order)]], dry=True)[0], seconds])
        print_row(name, *(row[0] for row in rows), *np.mean(rows, axis=0))


if __name__ == "__main__":
    main()
