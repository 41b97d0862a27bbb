"""Every General MIDI instrument, improvising alone."""

from pathlib import Path

import numpy as np

from .audio import Clip
from .ensembles import TEST, TRAINING, Instrument, improvised
from .notes import played
from .recipes import Clips, label

RATE, SECONDS = 48_000, 16
# The range of each family of eight programs, but for the last, which is sound effects.
_FAMILIES = (
    Instrument((), 40, 88, chords=True),  # pianos
    Instrument((), 55, 91),  # tuned percussion
    Instrument((), 45, 84, chords=True),  # organs
    Instrument((), 40, 79, chords=True),  # guitars
    Instrument((), 28, 55),  # basses
    Instrument((), 43, 88),  # strings
    Instrument((), 45, 81, chords=True),  # ensembles
    Instrument((), 43, 77),  # brass
    Instrument((), 43, 82),  # reeds
    Instrument((), 60, 91),  # pipes
    Instrument((), 48, 84),  # leads
    Instrument((), 45, 79, chords=True),  # pads
    Instrument((), 48, 79),  # effects
    Instrument((), 50, 81),  # folk instruments
    Instrument((), 45, 79),  # percussion
)
_KNOWN = {x: each for each in (TRAINING | TEST).values() for x in each.programs}
_VOICES = {52, 53, 54, 85, 91, 94}


def solos(soundfonts: list[Path], rng: np.random.Generator) -> Clips:
    """A folder for each program, with a file for each soundfont."""
    for program in sorted(set(range(8 * len(_FAMILIES))) - _VOICES):
        for soundfont in soundfonts:
            notes = improvised(_KNOWN.get(program, _FAMILIES[program // 8]), rng)
            clip = Clip(played(notes, program, soundfont, SECONDS, RATE), RATE)
            if clip.samples.any():  # a soundfont may lack these notes
                yield f"program-{program}/{label(soundfont)}", clip
