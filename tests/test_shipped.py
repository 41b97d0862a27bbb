"""The shipped presets put each sound in the stem of its name.

Synthesised audio is unlike what they learned from, so the bars are low: any useful weights clear
them, and exchanged stems or a broken network do not.
"""

import subprocess

import numpy as np
import pytest
import soxr
from conftest import RATE

import rtsep
from rtsep.dsp.scores import improvement_db
from rtsep.evaluation.piece import synthesise
from rtsep.io.decoding import read_audio

SECONDS = 8
TEXT = (
    "Along the river we were walking all day long, and when the moon came over the mountain "
    "we were singing our way home again, slowly, one by one, until the morning."
)


def at_level(audio):
    return (0.05 * audio / audio.std()).astype(np.float32)


def spoken(folder, *options, text=TEXT):
    subprocess.run(["espeak-ng", *options, "-w", folder / "voice.wav", text], check=True)
    audio, rate = read_audio(folder / "voice.wav")
    return at_level(np.resize(soxr.resample(audio[:, 0], rate, RATE), SECONDS * RATE))


def plucked(chords, seconds, gains):
    """Each chord in turn, given in semitones above 55 Hz, with harmonics of these `gains`."""
    t = np.arange(int(seconds * RATE)) / RATE
    envelope = np.minimum(1, np.minimum(t / 0.005, (t[-1] - t) / 0.02)) * np.exp(-1.5 * t)
    sounds = [
        sum(
            gain * np.sin(2 * np.pi * n * 55 * 2 ** (note / 12) * t) * np.exp(-0.5 * n * t)
            for note in chord
            for n, gain in enumerate(gains, 1)
        )
        for chord in chords
    ]
    return at_level(np.resize(envelope * np.array(sounds), SECONDS * RATE))


@pytest.fixture(scope="module")
def sounds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("voices")
    triads = [(24, 27, 31, 36), (20, 24, 27, 32), (22, 26, 29, 34), (19, 22, 26, 31)]
    return {
        "speech": spoken(folder),
        "noise": at_level(np.random.default_rng(0).standard_normal(SECONDS * RATE)),
        "vocals": spoken(folder, "-v", "en+f3", "-s", "90", "-p", "65"),
        "drums": synthesise(SECONDS, RATE, seed=2)["drums"],
        "bass": plucked([(0,), (0,), (-4,), (-4,), (-2,), (-2,), (7,), (7,)], 0.5, (1, 0.5, 0.2)),
        "other": plucked(triads, 1, 1 / np.arange(1, 11)),
    }


@pytest.mark.parametrize("live", [True, False], ids=["live", "file"])
@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("speech", {"speech": ["speech"], "noise": ["noise"]}),
        ("vocals", {"vocals": ["vocals"], "accompaniment": ["drums", "bass", "other"]}),
        ("band", {name: [name] for name in ("vocals", "drums", "bass", "other")}),
        ("drums", {"drums": ["drums"], "rest": ["vocals", "bass", "other"]}),
    ],
    ids=["speech", "vocals", "band", "drums"],
)
def test_each_stem_gains_on_the_sound_of_its_name(sounds, name, parts, live):
    truths = {stem: at_level(sum(sounds[x] for x in names)) for stem, names in parts.items()}
    mixture = sum(truths.values())
    stems = rtsep.separate(mixture, RATE, rtsep.load_preset(name), live=live)
    assert stems.keys() == truths.keys()
    for source, truth in truths.items():
        gains_db = {x: improvement_db(stem, truth, mixture) for x, stem in stems.items()}
        assert max(gains_db, key=gains_db.get) == source, gains_db
        assert gains_db[source] > 2, gains_db
