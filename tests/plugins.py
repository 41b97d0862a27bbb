"""What the tests of every plugin standard share."""

import sys
from dataclasses import replace

import numpy as np
import pytest
from conftest import RATE

import rtsep
from rtsep.learning.teaching import teach_more

NAMES = '"; rm x <b>é', "a\\\n*/ ??/ %s", "latency"


@pytest.fixture(scope="module")
def preset(examples):
    """Plain NMF, and after it the teachable network."""
    pair = rtsep.learn({x: examples[x] for x in ("flute", "guitar")}, RATE, network=False)
    three = teach_more(pair, {"drums": examples["drums"]}, {"drums": "guitar"}, RATE, talking=False)
    return replace(three.with_settings(kappa=0.5), sources=NAMES, faders_db=(0, -np.inf, -4.5))


@pytest.fixture
def stereo(mixture):
    """Louder than full scale, which a plugin passes on."""
    return 8 * np.stack([mixture[:RATE], mixture[RATE : 2 * RATE]], axis=1)


def expected(preset, audio, gains_db, rate=RATE):
    stems = rtsep.Separator(preset, rate, audio.shape[1]).process(audio)
    return np.tensordot(10 ** (np.array(gains_db) / 20), stems, 1)


def assert_same(actual, wanted, within_db=-60):
    assert actual.shape == wanted.shape
    assert np.linalg.norm(actual - wanted) < 10 ** (within_db / 20) * np.linalg.norm(wanted)


def clipped(mixture):
    return np.clip(30 * np.stack([mixture[:RATE], mixture[RATE : 2 * RATE]], axis=1), -1, 1)


def library_of(bundle):
    (library,) = bundle.glob("Contents/*-*/*")
    return library


def load(bundle):
    """Its JUCE takes a bundle's folder everywhere but on Windows."""
    import pedalboard  # only some tests need it

    return pedalboard.load_plugin(str(library_of(bundle) if sys.platform == "win32" else bundle))


def played(plugin, audio, rate=RATE):
    """pedalboard takes the reported latency out."""
    return plugin(audio.T.astype(np.float32), rate, buffer_size=500).T


def in_time(preset, audio, gains_db, rate=RATE):
    latency = rtsep.Separator(preset, rate).latency_samples
    return expected(preset, np.pad(audio, [(0, latency), (0, 0)]), gains_db, rate)[latency:]
