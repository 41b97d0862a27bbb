"""What every method in the catalogue promises, whatever its cue."""

import subprocess
import sys

import numpy as np
import pytest
import soxr
from voices import RATE, panned, voices

import rtsep
from rtsep.offline.method import Mixture, load_method, method_names

STEREO = soxr.resample(panned(voices(2, 3), (20, 65)).sum(axis=0), RATE, 8000)
STEREO /= np.sqrt(np.mean(STEREO**2))


def separate(audio, method):
    return np.array(list(rtsep.separate(audio, 8000, method=method, sources=2).values()))


@pytest.mark.parametrize("name", method_names())
def test_the_common_contract(name):
    method, reports = load_method(name), []
    audio = STEREO[: round(method.min_seconds * 8000)].copy()
    audio /= np.sqrt(np.mean(audio**2))
    audio.flags.writeable = False
    stems = method.separate(Mixture(audio, 8000, 2, reports.append))
    assert (stems.shape, stems.dtype) == ((2, *audio.shape), np.float32)
    np.testing.assert_allclose(stems.sum(axis=0), audio, atol=1e-4)
    assert 0.01 < stems[0].std() < 1.2 and 0.01 < stems[1].std() < 1.2
    assert [0, *reports, 1] == sorted([0, *reports, 1])
    assert np.std(separate(audio / 256, name) * 256 - stems) < 0.01
    assert not separate(0 * audio, name).any()
    with pytest.raises(rtsep.AudioError, match="too short"):
        separate(audio[:-1], name)


@pytest.mark.parametrize(
    "name", ["auxiva", "ilrma", "ica", "comb", "kam", "repet", "repet-adaptive", "repet-similarity"]
)
def test_silence_at_the_ends_changes_nothing(name):
    audio = STEREO.copy()
    audio[[0, -1]] = 0.1
    stems = separate(np.pad(audio, ((40000, 3000), (0, 0))), name)
    assert np.std(stems[:, 40000:-3000] - separate(audio, name)) < 1e-3
    assert not stems[:, :40000].any()


def test_a_moment_of_sound_in_silence_is_not_too_short():
    for widths in (0, 40000), (40000, 0):
        audio = np.pad(STEREO[8000:8400], (widths, (0, 0)))
        np.testing.assert_allclose(separate(audio, "repet").sum(axis=0), audio, atol=1e-5)


def test_the_list_says_what_each_needs_and_spares_the_slow_imports():
    code = (
        "import sys; from rtsep.cli.listings import methods; methods.callback(as_json=True); "
        "assert not {'scipy.signal', 'scipy.ndimage', 'scipy.optimize'} & sys.modules.keys()"
    )
    listed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert listed.count('"needs"') == len(method_names())
    assert listed.count("a channel for each source") == 3
