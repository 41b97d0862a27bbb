"""Ways to turn a collection's files into named training clips."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import soundfile

from . import audio
from .audio import Clip

Clips = Iterator[tuple[str, Clip]]
Recipe = Callable[[list[Path], np.random.Generator], Clips]

LOWEST_RATE = 16_000
TALKER_SECONDS = 360
SHORTEST_TALKER_SECONDS = 5
CLEAN_RANGE_DB = 40
EFFECT_SECONDS = 180
KIND_SECONDS = 600
EXCERPT_SECONDS = 40
TYPING_SECONDS = 180


def label(path: Path) -> str:
    return re.sub(r"\W+", "-", path.stem).strip("-").lower()


def decoded(files: list[Path]) -> Iterator[Clip]:
    """Read files as they are needed, passing over the broken, the silent and the narrow-band."""
    for path in files:
        try:
            clip = audio.read(path)
        except soundfile.LibsndfileError as error:
            logging.warning("skipped: %s", error)
            continue
        if clip.rate >= LOWEST_RATE and clip.seconds > 0.05 and audio.loud_level(clip) > -70:
            yield clip


def shuffled(files: list[Path], rng: np.random.Generator) -> list[Path]:
    return [files[index] for index in rng.permutation(len(files))]


def whole(files: list[Path], _: np.random.Generator) -> Clips:
    """Each file as it is."""
    for path in files:
        yield label(path), audio.read(path)


def recordings(files: list[Path], _: np.random.Generator) -> Clips:
    """Each file without its digital silence."""
    for path in files:
        for clip in decoded([path]):
            yield label(path), without_silence(clip)


def excerpts(files: list[Path], rng: np.random.Generator) -> Clips:
    """A stretch from the middle of each piece, clear of its introduction and its fade."""
    for path in files:
        samples, rate = audio.read(path)
        spare = len(samples) - EXCERPT_SECONDS * rate
        if spare >= 0:
            start = round(rng.uniform(0.3, 0.7) * spare)
            yield label(path), Clip(samples[start : start + EXCERPT_SECONDS * rate], rate)


def tracks(files: list[Path], _: np.random.Generator) -> Clips:
    """Each stem of a song without its rests, named after the song's folder."""
    for path in files:
        yield label(path.parent), without_silence(audio.read(path))


def without_silence(clip: Clip) -> Clip:
    level = audio.levels(clip)
    return Clip(audio.frames(clip)[level > max(level.max() - 70, -90)].ravel(), clip.rate)


def chained(files: list[Path], rng: np.random.Generator) -> Clips:
    """Short sounds end to end, in one file for each rate so that none loses its treble."""
    sounds = (audio.capped([clip], EFFECT_SECONDS)[0] for clip in decoded(shuffled(files, rng)))
    clips = audio.capped((without_silence(audio.trimmed(s, 50)) for s in sounds), KIND_SECONDS)
    for rate in sorted({clip.rate for clip in clips}):
        chain = audio.joined([clip for clip in clips if clip.rate == rate], 0.1, rng)
        if chain.seconds >= 2:
            yield f"{rate}-hz", chain


def is_clean(clips: list[Clip]) -> bool:
    """Whether the quiet frames lie far enough under the loud ones."""
    relative = np.concatenate([audio.levels(clip) - audio.loud_level(clip) for clip in clips])
    # Tightly cut clips have few pauses, and digital silence says nothing of the noise floor.
    return bool(np.percentile(relative[relative > -90], 1) <= -CLEAN_RANGE_DB)


def talkers(naming: str, clean: bool = True) -> Recipe:
    """One long file for each clean or each noisy talker, named by the groups of `naming`."""

    def recipe(files: list[Path], rng: np.random.Generator) -> Clips:
        groups: dict[str, list[Path]] = {}
        for path in files:
            if match := re.search(naming, path.as_posix()):
                groups.setdefault("-".join(match.groups()), []).append(path)
        for name, paths in groups.items():
            clips = audio.capped(decoded(shuffled(paths, rng)), TALKER_SECONDS)
            # A stray narrow-band clip would otherwise pull the whole talker down to its rate.
            rates = Counter(clip.rate for clip in clips)
            clips = [clip for clip in clips if clip.rate >= rates.most_common(1)[0][0]]
            seconds = sum(clip.seconds for clip in clips)
            if seconds >= SHORTEST_TALKER_SECONDS and is_clean(clips) == clean:
                yield name, audio.joined([audio.trimmed(clip, 45) for clip in clips], 0.3, rng)

    return recipe


def typing(files: list[Path], rng: np.random.Generator) -> Clips:
    """Bursts of typing, from recordings named `<key>-1` for a press and `<key>-0` for a release."""
    sounds = {path.stem: audio.read(path) for path in files}
    keys = [name[:-2] for name in sounds if name.endswith("-1") and f"{name[:-2]}-0" in sounds]
    rate = min(clip.rate for clip in sounds.values())
    events, time = [], 0.0
    while time < TYPING_SECONDS:
        pace = rng.uniform(0.08, 0.25)
        for key in rng.choice(keys, rng.integers(3, 30)):
            force = rng.uniform(0.4, 1)
            for delay, name in (0, f"{key}-1"), (rng.uniform(0.05, 0.12), f"{key}-0"):
                events.append((time + delay, audio.resampled(sounds[name], rate) * force))
            time += pace * rng.lognormal(0, 0.35)
        time += rng.uniform(0.1, 0.7)
    yield "typing", audio.overlaid(events, TYPING_SECONDS, rate)
