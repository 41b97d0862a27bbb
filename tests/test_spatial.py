"""Separation by position: the live methods, and the spatial filter behind every preset."""

import itertools
import json
import subprocess
import zipfile

import numpy as np
import pytest
import soundfile
import soxr
from conftest import command
from jack_server import studio
from scipy.signal import lfilter
from test_live import lag

import rtsep
from rtsep.dsp.covariance import plan_covariances, steer, whiten
from rtsep.dsp.scores import improvement_db
from rtsep.dsp.stokes import measure_stokes, plan_stokes
from rtsep.dsp.windows import Framing
from rtsep.engine.aligned import aligned_stems
from rtsep.evaluation.piece import synthesise
from rtsep.preset.library import method_preset

RATE = 16000
# Per source and channel: a gain, and a delay in samples.
SPACED = [((1, 0), (0.8, 5)), ((0.8, 3), (1, 0)), ((1, 0), (1, 1))]
PANNED = [((0.95, 0), (0.3, 0)), ((0.3, 0), (0.95, 0)), ((0.7, 0), (0.7, 0))]


def placed(stems, places):
    """Images, (sources, frames, 2)."""
    return np.array(
        [
            np.stack([gain * np.pad(stem, (delay, 0))[: len(stem)] for gain, delay in place], 1)
            for stem, place in zip(stems, places, strict=False)
        ],
        np.float32,
    )


def talkers(count, seconds=4):
    """Syllables of noise, of random colour and level: only position can part them."""
    rng = np.random.default_rng(count)

    def syllable():
        poles = [1, -1.2 * np.cos(rng.uniform(0.1, 2.5)), 0.36]
        noise = lfilter([1], poles, rng.standard_normal(rng.integers(1500, 4000)))
        return noise * np.hanning(len(noise)) * 0.1 / noise.std() * rng.uniform() ** 2

    return [
        np.concatenate([syllable() for _ in range(11 * seconds)])[: seconds * RATE]
        for _ in range(count)
    ]


def stems_of(preset, audio, rate=RATE):
    return np.array(list(rtsep.separate(audio, rate, preset, live=True).values()))


def gain_db(stems, images, since=2 * RATE):
    """In the stems' best order."""
    stems, images = stems[:, since:], images[:, since:]
    gains = np.array([[improvement_db(x, y, images.sum(axis=0)) for x in stems] for y in images])
    return max(gains[range(len(x)), x].mean() for x in itertools.permutations(range(len(stems))))


def difference_db(a, b):
    return 10 * np.log10((np.sum((a - b) ** 2.0) + 1e-30) / np.sum(b**2.0))


@pytest.fixture(scope="module")
def pair():
    return placed(talkers(2), SPACED)


@pytest.fixture(scope="module")
def band():
    return list(synthesise(4, RATE, seed=2).values())


@pytest.fixture(params=["auxiva", "duet"])
def method(request):
    return method_preset(request.param)


def test_the_filter_is_the_multichannel_wiener_filter():
    rng, framing = np.random.default_rng(0), Framing(RATE, 32, 64, 64, 0)
    spectra = rng.standard_normal((2, 2, 32)).astype(np.float32)
    masks = np.ascontiguousarray(rng.dirichlet(np.ones(3), 32).T, np.float32)
    covariances = plan_covariances(framing, sources=3, bins=32)
    covariances.means = rng.uniform(-0.55, 0.55, (3, 3, 32))
    whiten(covariances, masks, spectra)

    pauli = np.array([[[1, 0], [0, -1]], [[0, 1], [1, 0]], [[0, 1j], [-1j, 0]]])
    each = np.eye(2) + np.einsum("jpf,pab->jfab", covariances.means, pauli)
    each *= masks[:, :, None, None]
    mixture = (spectra[:, 0] + 1j * spectra[:, 1]).T[:, :, None]
    wanted = (each @ np.linalg.solve(each.sum(axis=0), mixture))[..., 0]
    for source, channel in np.ndindex(3, 2):
        out = masks[source] * spectra[channel]
        steer(covariances, channel, source, masks[source], spectra[channel], out)
        assert np.allclose((out[0] + 1j * out[1])[1:16], wanted[source, 1:16, channel], atol=1e-5)

    stokes = plan_stokes(32)
    measure_stokes(stokes, spectra, (spectra**2).sum(axis=(0, 1)) / 2)
    outer = mixture @ mixture.conj().swapaxes(1, 2)
    from_stokes = (np.eye(2) + np.einsum("pf,pab->fab", stokes.points[:3], pauli)) / 2
    assert np.allclose(from_stokes, outer / np.trace(outer.T)[:, None, None], atol=1e-5)


@pytest.mark.parametrize("places", [SPACED, PANNED])
@pytest.mark.parametrize(
    ("name", "count", "least_db"), [("auxiva", 2, 18), ("duet", 2, 11), ("duet", 3, 8)]
)
def test_a_method_parts_sources_of_one_timbre(places, name, count, least_db):
    images = placed(talkers(count), places)
    assert gain_db(stems_of(method_preset(name, count), images.sum(axis=0)), images) > least_db


def test_a_method_keeps_the_streams_contract(method, pair):
    audio, separator = pair.sum(axis=0), rtsep.Separator(method, RATE, 2)
    stems, delay = separator.process(audio), separator.latency_samples
    assert separator.sources == ("source-1", "source-2") and delay <= 0.064 * RATE
    assert difference_db(stems.sum(axis=0)[delay:], audio[:-delay]) < -100
    separator.reset()
    pieces = [separator.process(block) for block in np.split(audio, [1, 2, 700, 701, 30000])]
    assert np.array_equal(np.concatenate(pieces, axis=1), stems)
    separator.reset()
    assert difference_db(separator.process(audio * 0.003) / 0.003, stems) < -35


@pytest.mark.parametrize("rate", [44100, 96000])
def test_a_methods_score_holds_at_other_rates(method, pair, rate):
    resampled = np.array([soxr.resample(image, RATE, rate) for image in pair])
    here = gain_db(stems_of(method, pair.sum(axis=0)), pair)
    there = gain_db(stems_of(method, resampled.sum(axis=0), rate), resampled, 2 * rate)
    assert there == pytest.approx(here, abs=1)


@pytest.mark.parametrize("factor", [np.nan, 0, 1e10, 1e-11, [1, 0]])
def test_a_method_outlasts_bad_input(method, pair, factor):
    audio = pair.sum(axis=0)
    audio[RATE : 3 * RATE // 2] *= np.float32(factor)
    stems = stems_of(method, audio)
    assert np.isfinite(stems).all()
    assert gain_db(stems, pair, since=3 * RATE) > 10


def test_sources_keep_their_numbers_over_a_pause(method, pair):
    pause = 1e-4 * np.random.default_rng(0).standard_normal((10 * RATE, 2))
    stems = stems_of(method, np.concatenate([pair.sum(axis=0), pause, pair.sum(axis=0)]))
    assert difference_db(stems[:, -3 * RATE :], stems[:, RATE : 4 * RATE]) < -12


def test_sources_keep_their_numbers_while_one_talks_alone(method):
    """An echo makes the lone talker look like two."""
    first, second = talkers(2, seconds=32)
    second[14 * RATE :] = 0
    echoes = [((0.3, 300), (0.3, 450))] * 2
    images = placed([first, second], SPACED) + placed([first, second], echoes)
    stems = stems_of(method, images.sum(axis=0))
    both, alone = slice(10 * RATE, 14 * RATE), slice(28 * RATE, 32 * RATE)
    own = min(stems, key=lambda stem: difference_db(stem[both], images[0, both]))
    assert difference_db(own[alone], images[0, alone]) < -8  # an even split gives -6


def test_positions_give_each_sources_balance_and_lead(method, pair):
    separator = rtsep.Separator(method, RATE, 2)
    assert list(separator.positions.values()) == [None, None]
    separator.process(pair.sum(axis=0))
    left, right = sorted(separator.positions.values())
    assert (left.balance_db, right.balance_db) == pytest.approx((-1.94, 1.94), abs=0.3)
    assert (left.lead_ms, right.lead_ms) == pytest.approx((-5 / 16, 3 / 16), abs=0.02)
    assert left.pan < -0.3 < 0.3 < right.pan
    assert not separator.hindrance


@pytest.mark.parametrize(
    ("gains", "cause"), [([1, 1], "same signal"), ([1, -0.5], "same signal"), ([0, 1], "silent")]
)
def test_a_method_says_when_the_channels_do_not_differ(method, pair, gains, cause):
    separator = rtsep.Separator(method, RATE, 2)
    stems = separator.process(np.outer(pair.sum(axis=0)[: 2 * RATE, 0], gains))
    assert cause in separator.hindrance
    assert np.isfinite(stems).all() and np.array_equal(stems.any(axis=(0, 1)), np.bool_(gains))


def test_what_a_method_cannot_do_is_refused(tmp_path):
    for attempt, message in [
        (lambda: method_preset("ilrma"), "no live form"),
        (lambda: method_preset("auxiva", 3), "duet finds more"),
        (lambda: method_preset("duet", 9), "number of sources"),
        (lambda: rtsep.Separator(method_preset("duet"), RATE), "is mono"),
        (lambda: rtsep.Separator(method_preset("auxiva"), RATE, 3), "has 3"),
        (lambda: method_preset("duet").save(tmp_path / "duet.rtsep"), "nothing to save"),
    ]:
        with pytest.raises(rtsep.RtsepError, match=message):
            attempt()


@pytest.mark.parametrize(("places", "least_db"), [(SPACED, -0.3), (PANNED, 2)])
def test_the_spatial_filter_helps_a_taught_preset(trio, band, places, least_db):
    images = placed(band, places)
    plain, spatial = (
        gain_db(stems_of(trio.with_settings(spatial=on), images.sum(axis=0)), images, since=0)
        for on in (False, True)
    )
    assert spatial > plain + least_db


@pytest.mark.parametrize("gains", [[1, 1], [1, -1], [0.3, 1], [1, 0]])
def test_it_changes_nothing_where_the_channels_are_alike(trio, band, gains):
    audio = np.outer(sum(band), gains)
    plain = trio.with_settings(spatial=False, kappa=0)
    spatial = plain.with_settings(spatial=True)
    assert difference_db(stems_of(spatial, audio), stems_of(plain, audio)) < -50


def test_it_follows_sources_that_change_sides(trio, band):
    images = placed(band, PANNED)
    images[:, 2 * RATE :] = images[:, 2 * RATE :, ::-1]
    plain, spatial = (
        gain_db(stems_of(trio.with_settings(spatial=on), images.sum(axis=0)), images, 3 * RATE)
        for on in (False, True)
    )
    assert spatial > plain + 1


def test_a_preset_file_that_does_not_mention_it_has_it_on(trio_path, tmp_path):
    with zipfile.ZipFile(trio_path) as new, zipfile.ZipFile(tmp_path / "old.rtsep", "w") as old:
        manifest = json.loads(new.read("manifest.json"))
        del manifest["settings"]["spatial"]
        for name in new.namelist():
            old.writestr(name, json.dumps(manifest) if name == "manifest.json" else new.read(name))
    assert rtsep.load_preset(tmp_path / "old.rtsep").settings.spatial


def test_the_pipe_runs_a_method_and_warns_of_identical_channels(pair):
    audio = np.ascontiguousarray(pair.sum(axis=0)[:, [0, 0]])
    options = f"--method duet --sources 3 --rate {RATE} --channels 2 -f f32le --mute source-3"
    result = subprocess.run(
        command("pipe", *options.split()), input=audio.tobytes(), capture_output=True, timeout=240
    )
    assert result.stderr.decode().count("Both channels carry the same signal") == 1
    played = np.frombuffer(result.stdout, np.float32).reshape(-1, 2)
    stems = aligned_stems(rtsep.Separator(method_preset("duet", 3), RATE, 2), [audio])
    assert np.allclose(played, np.concatenate(list(stems), axis=1)[:2].sum(axis=0), atol=1e-6)


def test_live_takes_a_preset_or_a_method(cli):
    cli("live", error="either a preset")
    cli("live", "-p", "speech", "--sources", "3", error="leave --sources out")


def test_a_method_runs_in_the_callback_and_refuses_a_mono_device(cli, mixture, tmp_path):
    arguments = ["live", "--method", "duet", "-i", "mic", "--record", "take", "--seconds", "2"]
    with studio(mixture, tmp_path) as (env, _):
        cli(*arguments, env=env, error="is mono")
        cli(*arguments, "--input-channels", "1,1", env=env)
    stems = [soundfile.read(tmp_path / f"take/source-{x}.wav", dtype="float32")[0] for x in "12"]
    heard, excerpt = sum(stems), mixture[:24000]
    assert np.allclose(heard[lag(heard[:, 0], excerpt) :][:24000], excerpt[:, None], atol=1e-6)
