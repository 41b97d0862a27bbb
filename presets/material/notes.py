"""Play notes on a soundfont, with fluidsynth."""

import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import mido

from . import audio

TICKS_PER_SECOND = 960  # mido's default resolution at MIDI's default tempo.
_ALL_SOUND_OFF = 120

Events = list[tuple[float, mido.Message]]  # each with its time in seconds


class Note(NamedTuple):
    pitch: int  # MIDI's: 60 is middle C
    start_seconds: float
    seconds: float
    velocity: int = 90


def synthesised(
    events: Events, programs: dict[int, int], soundfont: Path, seconds: float, rate: int
) -> audio.Samples:
    """Dry and mono, with a General MIDI program per channel. Events before zero happen at zero."""
    track = mido.MidiTrack(
        mido.Message("program_change", channel=channel, program=program)
        for channel, program in programs.items()
    )
    # fluidsynth stops soon after the last event, but not while a note is held.
    ends = [mido.Message("control_change", channel=x, control=_ALL_SOUND_OFF) for x in programs]
    previous = 0
    for time, message in [*events, *((seconds, end) for end in ends)]:
        if time <= seconds:
            tick = max(round(time * TICKS_PER_SECOND), 0)
            track.append(message.copy(time=tick - previous))
            previous = tick
    with tempfile.TemporaryDirectory() as scratch:
        notes, sound = Path(scratch, "notes.mid"), Path(scratch, "sound.wav")
        mido.MidiFile(tracks=[track]).save(notes)
        options = f"-niq -R0 -C0 -r{rate} -Ofloat -z4096 -o synth.dynamic-sample-loading=1"
        command = ["fluidsynth", *options.split(), "-F", str(sound), str(soundfont), str(notes)]
        subprocess.run(command, check=True, capture_output=True)
        return audio.overlaid([(0, audio.read(sound).samples)], seconds, rate).samples


def played(
    notes: Iterable[Note], program: int, soundfont: Path, seconds: float, rate: int
) -> audio.Samples:
    """`notes` on one General MIDI program, counted from 0."""
    events: Events = []
    for pitch, start, length, velocity in notes:
        events.append((start, mido.Message("note_on", note=pitch, velocity=velocity)))
        events.append((start + length, mido.Message("note_off", note=pitch)))
    # A repeated note must end before it starts again.
    events.sort(key=lambda event: (round(event[0], 4), event[1].type == "note_on"))
    return synthesised(events, {0: program}, soundfont, seconds, rate)
