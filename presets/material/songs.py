"""Render MIDI songs to time-aligned drum, bass and other stems."""

import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import mido
import numpy as np

from . import audio
from .audio import Clip
from .notes import Events, synthesised

RATE = 44_100
SECONDS = 45
STEMS = ("drums", "bass", "other")
DRUM_CHANNEL = 9

# General MIDI programs, counted from 0. A repeat makes a program likelier.
KITS = (0, 0, 0, 8, 8, 16, 16, 24, 25, 32, 40)
BASSES = (32, 33, 33, 33, 34, 34, 34, 35, 36, 37, 38, 39)
PLAYERS = (0, 0, 1, 2, 4, 5, 7, 16, 17, 18, 24, 25, 25, 26, 27, 27, 28, 29, 29, 29, 30, 30, 30)
PADS = (16, 18, 29, 30, 44, 48, 48, 49, 50, 61, 62, 81, 89, 90)
BASS_PROGRAMS = {*range(32, 40), 43, 58}
SUSTAINED_PROGRAMS = {*range(40, 52), *range(88, 96)}
VOICE_PROGRAMS = {52, 53, 54, 85, 91, 94}
UNPITCHED_PROGRAMS = {47, *range(96, 104), *range(112, 128)}
# Modulation, volume, expression, sustain and the bend range: not banks, panning or effects.
KEPT_CONTROLS = {1, 7, 11, 64, 6, 100, 101}


def timeline(path: Path) -> Events:
    """A file's channel messages, each with its time in seconds."""
    events, now = [], 0.0
    for message in mido.MidiFile(path, clip=True):
        now += message.time
        if not message.is_meta and hasattr(message, "channel"):
            events.append((now, message))
    return events


def cast(events: Events, rng: np.random.Generator) -> dict[int, tuple[str, int]]:
    """Give each sounding channel a stem and a new program that suits its role."""
    current: dict[int, int] = {}
    notes: dict[int, list[tuple[int, int]]] = {}
    for _, message in events:
        if message.type == "program_change":
            current[message.channel] = message.program
        elif message.type == "note_on":
            played = current.get(message.channel, 0), message.note
            notes.setdefault(message.channel, []).append(played)

    parts = {}
    for channel, part in notes.items():
        program = Counter(program for program, _ in part).most_common(1)[0][0]
        pitch = np.median([note for _, note in part])
        if channel == DRUM_CHANNEL:
            parts[channel] = "drums", int(rng.choice(KITS))
        elif program in UNPITCHED_PROGRAMS:
            continue
        elif pitch < (55 if program in BASS_PROGRAMS else 43):
            parts[channel] = "bass", int(rng.choice(BASSES))
        elif program in VOICE_PROGRAMS | SUSTAINED_PROGRAMS:
            parts[channel] = "other", int(rng.choice(PADS))
        elif program in BASS_PROGRAMS or rng.random() < 0.75:
            parts[channel] = "other", int(rng.choice(PLAYERS))
        else:
            parts[channel] = "other", program
    return parts


def score(events: Events, programs: dict[int, int], shift: int) -> Events:
    """The excerpt's channels in `programs`, transposed, and their earlier controls."""
    kept = []
    for time, message in events:
        if message.channel not in programs or time > SECONDS:
            continue
        if message.type in ("note_on", "note_off") and time >= 0:
            note = message.note + shift * (message.channel != DRUM_CHANNEL)
            kept.append((time, message.copy(note=min(max(note, 0), 127))))
        elif message.type == "pitchwheel" or any(map(message.is_cc, KEPT_CONTROLS)):
            kept.append((time, message))
    return kept


def stems(song: Events, soundfont: Path, rng: np.random.Generator) -> dict[str, Clip]:
    """One arrangement of a random excerpt; empty unless all three stems play in it."""
    parts = cast(song, rng)
    stretch, shift = rng.uniform(0.9, 1.15), int(rng.integers(-3, 3))
    start = rng.uniform(0, max(song[-1][0] * stretch - SECONDS, 0))
    events = [(time * stretch - start, message) for time, message in song]
    casts = {x: {ch: program for ch, (to, program) in parts.items() if to == x} for x in STEMS}
    scores = {stem: score(events, programs, shift) for stem, programs in casts.items()}
    if any(sum(m.type == "note_on" for _, m in part) < 30 for part in scores.values()):
        return {}
    rendered = {x: synthesised(scores[x], casts[x], soundfont, SECONDS, RATE) for x in STEMS}
    gain = audio.PEAK / np.abs(list(rendered.values())).sum(axis=0).max()
    return {stem: Clip(samples * gain, RATE) for stem, samples in rendered.items()}


def arrangements(files: list[Path], rng: np.random.Generator) -> Iterator[tuple[str, Clip]]:
    """Every MIDI file among `files`, once with each soundfont among them."""
    soundfonts = [path for path in files if path.suffix != ".mid"]
    for path in files:
        if path in soundfonts:
            continue
        try:
            song = timeline(path)
        except mido.KeySignatureError as error:
            logging.warning("skipped %s: %s", path, error)
            continue
        for soundfont in soundfonts:
            name = f"{path.stem}-{soundfont.stem.split('_')[0]}".lower()
            for stem, clip in stems(song, soundfont, rng).items():
                yield f"{name}/{stem}", clip
