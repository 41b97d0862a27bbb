"""What `scripts/test-arm64` runs beside the kernels' own tests."""

import os
import platform
from pathlib import Path

import numpy as np
import pytest
from conftest import RATE
from plugins import assert_same, expected, library_of
from vst3_host import Plugin

import rtsep
from rtsep.dsp.scores import si_sdr_db

pytestmark = pytest.mark.skipif(platform.machine() != "aarch64", reason="For Linux on arm64")


def test_it_learns_and_separates(only_flute, mixture, truth):
    separator = rtsep.Separator(only_flute, RATE)
    stems, delay = (
        separator.process(mixture)[:, separator.latency_samples :],
        separator.latency_samples,
    )
    flute = truth["flute"][:-delay]
    assert np.allclose(stems.sum(axis=0), mixture[:-delay], atol=1e-6)
    assert si_sdr_db(stems[0], flute) > si_sdr_db(mixture[:-delay], flute) + 3


@pytest.mark.skipif("RTSEP_CROSS_BUILT" not in os.environ, reason="The script links it")
def test_a_plugin_from_an_x86_machine_gives_the_separators_output(mixture):
    plugin, speech = (
        Plugin(library_of(Path(os.environ["RTSEP_CROSS_BUILT"]))),
        rtsep.load_preset("speech"),
    )
    audio = mixture[:RATE].reshape(2, -1).T
    assert plugin.start(RATE)
    assert_same(plugin.process(audio)[0], expected(speech, audio, [0, -np.inf]))
