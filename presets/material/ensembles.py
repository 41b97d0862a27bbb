"""Instruments that improvise together, split into those to train on and those to test on."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from rtsep.dsp.scores import si_sdr_db

from . import debian
from .audio import Samples
from .notes import Note, played
from .origins import SOUNDFONTS

RATE = 16_000
SOLO_SECONDS, EXCERPT_SECONDS = 30, 6
MAX_DIFFERENCE_DB = 20
_LEVEL = 0.1


class Instrument(NamedTuple):
    programs: tuple[int, ...]  # General MIDI's, from 0: near relatives stay on one side of a split
    lowest: int
    highest: int
    chords: bool = False


TRAINING = {
    "piano": Instrument((0, 1, 3), 40, 88, chords=True),
    "harpsichord": Instrument((6, 7), 41, 84, chords=True),
    "celesta": Instrument((8, 9, 10), 66, 96),
    "marimba": Instrument((12, 13), 53, 91),
    "electric organ": Instrument((16, 17, 18), 48, 84, chords=True),
    "harmonica": Instrument((22,), 60, 88),
    "electric guitar": Instrument((26, 27, 29, 30), 40, 79, chords=True),
    "double bass": Instrument((32, 43), 28, 55),
    "violin": Instrument((40, 41, 110), 55, 88),
    "harp": Instrument((46,), 43, 88, chords=True),
    "timpani": Instrument((47,), 38, 57),
    "choir": Instrument((52, 53), 48, 79),
    "trombone": Instrument((57,), 40, 70),
    "horn": Instrument((60,), 41, 74),
    "saxophone": Instrument((64, 65, 66), 53, 79),
    "bassoon": Instrument((70,), 34, 67),
    "flute": Instrument((72, 73), 62, 93),
    "pan pipes": Instrument((75, 77), 60, 88),
    "synthesiser": Instrument((80, 81), 48, 84),
    "sitar": Instrument((104,), 48, 77),
    "koto": Instrument((106, 107), 50, 81),
    "steel drums": Instrument((114,), 55, 84),
    "wood block": Instrument((113, 115), 55, 79),
    "drum": Instrument((116, 118), 40, 67),
}
TEST = {
    "electric piano": Instrument((4, 5), 41, 84, chords=True),
    "vibraphone": Instrument((11,), 53, 89),
    "bells": Instrument((14,), 60, 84),
    "church organ": Instrument((19,), 41, 84, chords=True),
    "accordion": Instrument((21, 23), 53, 84, chords=True),
    "acoustic guitar": Instrument((24, 25), 40, 79, chords=True),
    "bass guitar": Instrument((33, 34, 36), 28, 55),
    "cello": Instrument((42,), 36, 72),
    "trumpet": Instrument((56, 59), 55, 82),
    "tuba": Instrument((58,), 29, 55),
    "oboe": Instrument((68, 69), 58, 86),
    "clarinet": Instrument((71,), 50, 86),
    "recorder": Instrument((74, 79), 62, 91),
    "banjo": Instrument((105,), 48, 79),
    "kalimba": Instrument((108,), 55, 84),
    "toms": Instrument((117,), 43, 67),
}

Solos = dict[str, list[Samples]]


def improvised(instrument: Instrument, rng: np.random.Generator) -> Iterator[Note]:
    """A random walk on a major scale, in a random key and tempo."""
    key, beat, time = rng.integers(12), rng.uniform(0.2, 0.45), 0.0
    pitches = range(instrument.lowest, instrument.highest + 1)
    scale = [pitch for pitch in pitches if (pitch - key) % 12 in (0, 2, 4, 5, 7, 9, 11)]
    degree = int(rng.integers(len(scale)))
    while time < SOLO_SECONDS:
        seconds = beat * rng.choice([1, 1, 2, 2, 3, 4])
        if rng.random() > 0.1:
            voices = 3 if instrument.chords and rng.random() < 0.3 else 1
            for pitch in scale[degree::-2][:voices]:
                yield Note(pitch, time, seconds * rng.uniform(0.7, 1), int(rng.integers(75, 110)))
        degree += int(rng.choice([-4, -2, -1, -1, 1, 1, 2, 4]))
        degree = len(scale) - 1 - abs(len(scale) - 1 - abs(degree))  # turn round at either end
        time += seconds


def solos(instruments: Mapping[str, Instrument], packages: Path, rng: np.random.Generator) -> Solos:
    """Each instrument on each of its programs in each soundfont, which `packages` keeps."""
    roots = (debian.unpacked(package, packages) for package in SOUNDFONTS.packages)
    soundfonts = [max(root.rglob("*.sf[23]"), key=os.path.getsize) for root in roots]
    return {
        name: [
            played(improvised(instrument, rng), program, soundfont, SOLO_SECONDS, RATE)
            for program in instrument.programs
            for soundfont in soundfonts
        ]
        for name, instrument in instruments.items()
    }


def ensemble(
    players: Solos, rng: np.random.Generator, size: int = 2, seconds: float = EXCERPT_SECONDS
) -> dict[str, Samples]:
    """Excerpts of different instruments. Each but the first is 0 to 20 dB under the first."""
    frames, stems = round(seconds * RATE), {}
    levels_db = 0, *rng.uniform(-MAX_DIFFERENCE_DB, 0, size - 1)
    names = rng.choice(list(players), size, replace=False)
    for name, level_db in zip(names, levels_db, strict=True):
        solo = players[name][rng.integers(len(players[name]))]
        excerpt = solo[rng.integers(len(solo) - frames + 1) :][:frames]
        stems[str(name)] = excerpt * np.float32(_LEVEL * 10 ** (level_db / 20) / excerpt.std())
    return stems


def gain_db(estimates: Iterable[Samples], stems: Collection[Samples]) -> float:
    """The mean SI-SDR that unnamed estimates gain, in their best order."""
    mixture = np.sum(list(stems), axis=0)
    scores = np.array([[si_sdr_db(each, stem) for stem in stems] for each in estimates])
    before = np.mean([si_sdr_db(mixture, stem) for stem in stems])
    return float(scores[linear_sum_assignment(scores, maximize=True)].mean() - before)
