"""The measures, against other implementations and against values known beforehand."""

import mir_eval.separation
import numpy as np
import pytest
import scipy.signal
from fast_bss_eval.numpy import square_cosine_metrics
from pesq import pesq
from pystoi import stoi

from rtsep.dsp.scores import si_sdr_db
from rtsep.evaluation.bss import explained
from rtsep.evaluation.ideal import ideal_stems
from rtsep.evaluation.matching import MatchedPair, MatchedPairs
from rtsep.evaluation.measures import energies, ratios, sdr_by_second, speech_scores
from rtsep.evaluation.pairing import Pair, best_order
from rtsep.evaluation.scoring import score

pytestmark = pytest.mark.filterwarnings("ignore:mir_eval.separation:FutureWarning")
RATE = 8000


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def spoiled(truths):
    """Filtered, with another source leaking in late, and with artefacts."""
    filtered = scipy.signal.lfilter([0.7, 0.2, -0.1], 1, truths, axis=1)
    leak = np.roll(truths[::-1, :, ::-1], 5, axis=1)
    return (filtered + 0.2 * leak + 0.1 * noise(*truths.shape, seed=1)).astype(np.float32)


def measured(truths, estimates, dry=False):
    return [ratios(row[0], dry) for row in energies(list(truths), [[x] for x in estimates])]


def matched_of(truths, results, name="source"):
    sources = [
        MatchedPair(f"{name}{i}", Pair(("x",), (f"{name}{i}",)), *pair)
        for i, pair in enumerate(zip(truths, results, strict=True))
    ]
    return MatchedPairs(sources, [], truths.sum(axis=0), RATE, False, [])


def syllables(seconds, rate):
    time = np.arange(int(seconds * rate)) / rate
    buzz = scipy.signal.sawtooth(2 * np.pi * (130 * time + 3 * np.sin(3 * time)))
    return (0.2 * buzz * np.sin(2 * np.pi * 1.1 * time).clip(0)).astype(np.float32)


def test_the_images_variant_equals_mir_eval():
    truths = noise(2, 9000, 2)
    estimates = spoiled(truths)
    expected = mir_eval.separation.bss_eval_images(truths.astype(float), estimates, False)
    for i, scores in enumerate(measured(truths, estimates)):
        for name, values in zip(("sdr", "isr", "sir", "sar"), expected, strict=False):
            assert scores[name] == pytest.approx(values[i], abs=1e-4)
        assert scores["si_sdr"] == pytest.approx(si_sdr_db(estimates[i], truths[i]), abs=1e-4)


def test_the_sources_variant_equals_mir_eval():
    truths = noise(3, 9000, 1)
    estimates = spoiled(truths)
    pair = (each[..., 0].astype(float) for each in (truths, estimates))
    expected = mir_eval.separation.bss_eval_sources(*pair, False)
    for i, scores in enumerate(measured(truths, estimates, dry=True)):
        names = "sdr", "sir", "sar"
        assert scores == pytest.approx(dict(zip(names, np.array(expected)[:3, i], strict=True)))


@pytest.mark.parametrize("frames", [1500, 3584, 3584 * 32, 3584 * 32 + 100])
def test_correlating_in_blocks_changes_none_of_the_librarys_numbers(frames):
    truths = noise(2, frames, 1)
    estimates = spoiled(truths).astype(float)
    _, shares = square_cosine_metrics(truths[..., 0].astype(float), estimates[..., 0])
    expected = shares[0] * np.sum(estimates**2, axis=(1, 2))
    np.testing.assert_allclose(explained(list(truths), list(estimates)), expected, rtol=1e-9)


@pytest.mark.parametrize("gains", [(1, 1), (1e-4, 0)])
def test_equal_or_dead_channels_and_the_level_change_nothing(gains):
    truths = noise(2, 9000, 1)
    estimates, gains = spoiled(truths), np.float32(gains)
    assert measured(truths * gains, estimates * gains)[0] == pytest.approx(
        measured(truths, estimates)[0], abs=1e-3
    )


def test_a_long_case_with_a_late_source_has_the_scores_that_were_built_in():
    truths = noise(2, 70 * RATE, 1)
    truths[0, : 35 * RATE] = 0
    error = 0.1 * truths[1] + 0.01 * noise(70 * RATE, 1, seed=1)
    table, notes = score(matched_of(truths, [truths[0] + error, truths[1] - error]), ())
    mixture, result, _ = table[0]
    assert result["sdr"] == pytest.approx(10 * np.log10(0.5 / 0.0101), abs=0.05)
    assert result["sir"] == pytest.approx(17, abs=0.1)
    assert result["sar"] == pytest.approx(37.1, abs=0.1)
    assert result["gain"] == pytest.approx(20, abs=0.1)
    assert result["sdr_1s"] == pytest.approx(20, abs=0.1)
    assert (mixture["gain"], mixture["sar"], notes) == (0, 80, [])


def test_seconds_count_only_while_every_truth_sounds():
    truths = noise(2, 3 * RATE + 100, 1)
    truths[1, :RATE] = 0
    gains = np.repeat([0, 0.9, 0.99, 0], RATE)[: truths.shape[1], None]
    sdr = sdr_by_second(list(truths), [truths[0] * gains], RATE)
    np.testing.assert_allclose(sdr, [[20, 40]])


def test_a_silent_result_keeps_its_sdr_and_loses_the_rest_for_every_system():
    truths = noise(2, RATE, 1)
    table, notes = score(matched_of(truths, [0 * truths[0], truths.sum(axis=0)]), ())
    assert table[0][1] == {"sdr": 0, "isr": 0, "sdr_1s": 0}
    assert table[0][0].keys() == table[0][2].keys() == table[0][1].keys()
    assert "source0 is silent" in notes[0]


@pytest.mark.parametrize("dry", [False, True])
def test_the_ideal_mask_parts_two_tones(dry):
    tones = np.sin(np.outer([0.3, 0.6], np.arange(RATE)), dtype=np.float32)[..., None]
    truths = tones * np.float32([[[1e3]], [[1e-3]]]) if dry else tones
    ideals = ideal_stems(list(truths), tones.sum(axis=0), RATE, dry)
    assert min(map(si_sdr_db, ideals, tones)) > 30


@pytest.mark.parametrize("dry", [False, True])
def test_the_best_order_is_found_when_the_counts_differ(dry):
    truths = noise(3, RATE, 1)
    results = np.roll(truths, 20 * dry, axis=1) + 0.5 * truths.sum(axis=0)
    assert best_order(list(truths), [results[2], results[0]], RATE, dry) == {0: 1, 2: 0}
    assert best_order(list(truths[:2]), list(results[::-1]), RATE, dry) == {0: 2, 1: 1}


@pytest.mark.parametrize(("rate", "name", "band"), [(16000, "pesq", "wb"), (8000, "pesq_nb", "nb")])
def test_speech_scores_are_the_libraries(rate, name, band):
    clean = syllables(3, rate)
    noisy = clean + 0.01 * noise(len(clean))
    expected = {name: pesq(rate, clean, noisy, band), "stoi": stoi(clean, noisy, rate)}
    assert speech_scores(clean, noisy, rate) == pytest.approx(expected, abs=1e-3)


def test_speech_in_antiphase_scores_as_it_does_in_mono():
    truths = np.array([syllables(3, RATE), 0.01 * noise(3 * RATE)])[..., None]
    mono, antiphase = (
        score(matched_of(x, [x[0] + x[1] / 2, x[1] / 2]), ["source0"])[0][0][1]
        for x in (truths, truths * np.float32([1, -1]))
    )
    for name in "pesq_nb", "stoi":
        assert antiphase[name] == pytest.approx(mono[name], abs=1e-3)


def test_more_utterances_than_pesq_has_room_for():
    clean = syllables(61, RATE)
    assert speech_scores(clean, clean, RATE)["pesq_nb"] > 4.5


@pytest.mark.parametrize("seconds", [0.01, 0.2])
def test_too_little_speech_is_named(seconds):
    truths = noise(2, int(seconds * RATE), 1)
    table, notes = score(matched_of(truths, spoiled(truths), "talker"), ())
    assert not {"pesq_nb", "stoi"} & table[0][1].keys()
    assert "too little speech" in notes[0]
