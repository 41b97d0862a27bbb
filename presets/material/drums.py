"""Play seeded grooves on Hydrogen's sampled drum kits."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from . import audio
from .audio import Clip, Samples

RATE = 44_100
TAKES = 6
SECONDS = 15

# Piece: the instrument names that can play it, and its level in the kit.
PIECES = {
    "kick": (r"kick|bass ?drum|thump", 1.0),
    "snare": (r"snare(?! roll)|slap", 0.9),
    "tom": (r"tom|bongo", 0.7),
    "hat": (r"closed|hat \d cl|maraca", 0.3),
    "open": (r"open|hat \d op|tambourine", 0.3),
    "ride": (r"ride", 0.3),
    "crash": (r"crash|china|splash", 0.5),
}
# One bar in sixteenths; a digit is a stroke's strength out of 9.
KICKS = (
    "9.......9.......", "9.......9.8.....", "9...9...9...9...", "9.....8.9.......",
    "9..7..8...8.....", "9.8.......8..7..", "9..8....9.8...7.", "9.8...8.9.8...8.",
)  # fmt: skip
SNARES = (
    "....9.......9...", "....9.......9...", "....9..3.3..9..3",
    "....9..7....9...", "........9.......", "..9...9...9...9.",
)  # fmt: skip
CYMBALS = ("8.6.8.6.8.6.8.6.", "8.6.8.6.8.6.8.6.", "8464846484648464", "8...8...8...8...")

Kit = dict[str, list[list[Samples]]]  # Piece: its instruments, each as layers from soft to hard.


def load(description: Path) -> Kit:
    kit: Kit = {}
    for instrument in ElementTree.parse(description).iterfind(".//{*}instrument"):
        name = instrument.findtext("{*}name", "").lower()
        piece = next((piece for piece, (rule, _) in PIECES.items() if re.search(rule, name)), None)
        layers = sorted(
            instrument.findall(".//{*}layer") or [instrument],
            key=lambda layer: float(layer.findtext("{*}min", "0")),
        )
        paths = [description.parent / layer.findtext("{*}filename", "") for layer in layers]
        if piece and all(path.is_file() for path in paths):
            sounds = [audio.resampled(audio.normalised(audio.read(path)), RATE) for path in paths]
            kit.setdefault(piece, []).append(sounds)
    return kit


def phrase(rng: np.random.Generator) -> Iterator[tuple[int, str, float]]:
    """Four bars of one groove that end in a fill, as (sixteenth, piece, strength)."""
    cymbal = str(rng.choice(["hat", "hat", "open", "ride"]))
    groove = {"kick": rng.choice(KICKS), "snare": rng.choice(SNARES), cymbal: rng.choice(CYMBALS)}
    fill = 64 - int(rng.choice([2, 4, 8, 12]))
    yield 0, "crash", 0.9
    for step in range(fill):
        for piece, bar in groove.items():
            if bar[step % 16] != ".":
                yield step, piece, int(bar[step % 16]) / 9
    for step in range(fill, 64):
        if rng.random() < 0.85:
            yield step, str(rng.choice(["snare", "snare", "tom", "tom", "tom", "kick"])), 0.85


def strokes(kit: Kit, rng: np.random.Generator) -> Iterator[tuple[float, Samples]]:
    """One take, with its own tempo, swing, balance and choice of instruments."""
    sixteenth, swing = 15 / rng.uniform(75, 175), rng.choice([0, 0, 0.15, 0.3])
    chosen = {piece: rng.integers(len(options)) for piece, options in kit.items()}
    gains = {piece: PIECES[piece][1] * rng.uniform(0.6, 1.4) for piece in kit}
    for first in range(0, round(SECONDS / sixteenth), 64):
        for step, piece, strength in phrase(rng):
            if piece in kit:
                choice = rng.integers(len(kit[piece])) if piece == "tom" else chosen[piece]
                layers = kit[piece][choice]
                velocity = strength * rng.uniform(0.75, 1)
                time = (first + step + swing * (step % 2)) * sixteenth + rng.normal(0, 0.004)
                yield time, layers[int(velocity * len(layers))] * (gains[piece] * velocity)


def grooves(files: list[Path], rng: np.random.Generator) -> Iterator[tuple[str, Clip]]:
    """A few takes on each kit, given the kits' descriptions."""
    for description in files:
        kit = load(description)
        takes = [audio.overlaid(strokes(kit, rng), SECONDS, RATE) for _ in range(TAKES)]
        name = re.sub(r"\W+", "-", description.parent.name)
        yield name, audio.joined(takes, 0, rng)
