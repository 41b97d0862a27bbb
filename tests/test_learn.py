import numpy as np
import pytest
import soundfile
import soxr
from conftest import RATE

import rtsep
from rtsep.dsp.scores import improvement_db
from rtsep.learning.validation import ValidationMixture, hold_back, tune

PAIR = ("flute", "drums")


@pytest.fixture(scope="module")
def pair(examples):
    return {name: examples[name] for name in PAIR}


@pytest.fixture(scope="module")
def gain_db(truth):
    def score(preset):
        mixture = sum(truth[name] for name in PAIR)
        stems = rtsep.separate(mixture, RATE, preset, live=True)
        return np.mean([improvement_db(stems[name], truth[name], mixture) for name in PAIR])

    return score


@pytest.fixture(scope="module")
def clean_db(pair, gain_db):
    return gain_db(rtsep.learn(pair, RATE))


@pytest.mark.parametrize("beta", [0, 1, 2])
def test_each_divergence_separates(pair, gain_db, beta):
    assert gain_db(rtsep.learn(pair, RATE, settings=rtsep.Settings(beta=beta, sparsity=0.1))) > 12


@pytest.mark.parametrize(
    "change",
    [
        lambda x: np.concatenate([np.zeros(20 * RATE), x, np.zeros(20 * RATE)]),
        lambda x: x * 0.03,
        lambda x: (x * 32767).astype(np.int16),
        lambda x: x + 0.3,
        lambda x: np.outer(x, [1, -1]),
        lambda x: np.outer(x, [0, 1]),
        lambda x: np.where(np.arange(len(x)) % 50000, x, np.nan),
        lambda x: np.split(x, 4),
    ],
    ids=["silence", "quiet", "integers", "dc", "antiphase", "dead channel", "nan", "pieces"],
)
def test_untidy_examples_teach_as_much_as_clean_ones(pair, gain_db, clean_db, change):
    preset = rtsep.learn(pair | {"flute": change(pair["flute"])}, RATE)
    assert gain_db(preset) == pytest.approx(clean_db, abs=0.7)


def test_files_and_folders_at_mixed_rates(pair, gain_db, clean_db, tmp_path):
    (folder := tmp_path / "drums = loud" / "more").mkdir(parents=True)
    first, second = np.split(pair["drums"], 2)
    soundfile.write(folder.parent / "a.WAV", soxr.resample(first, RATE, 96000), 96000)
    soundfile.write(folder / "b.flac", soxr.resample(second, RATE, 44100), 44100)
    for clutter in (".DS_Store", "._a.wav", "notes.txt"):
        (folder / clutter).write_text("not audio")
    soundfile.write(tmp_path / "flûte.aiff", soxr.resample(pair["flute"], RATE, 32000), 32000)
    preset = rtsep.learn({"flute": str(tmp_path / "flûte.aiff"), "drums": folder.parent})
    assert gain_db(preset) == pytest.approx(clean_db, abs=1)


def test_learning_is_repeatable_and_reports_progress(pair, tmp_path):
    fractions = []
    first = rtsep.learn(pair, RATE, on_progress=lambda _, fraction: fractions.append(fraction))
    saved = (x.save(tmp_path / str(i)) for i, x in enumerate((first, rtsep.learn(pair, RATE))))
    assert len({path.read_bytes() for path in saved}) == 1
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1]) == (0, 1)
    assert min(first.scores_db.values()) > 10


def test_one_second_is_enough(pair, gain_db):
    assert gain_db(rtsep.learn(pair | {"drums": pair["drums"][: int(1.1 * RATE)]}, RATE)) > 8


def test_tuning_is_never_worse_than_a_plain_wiener_mask(trio, examples):
    trial = ValidationMixture.at_equal_levels(
        {name: hold_back(x)[1] for name, x in examples.items()}, RATE
    )
    bad = trio.with_settings(mask_exponent=0.25, kappa=50)
    tuned = tune(tune(bad, trial, lambda _: None), trial, lambda _: None)
    assert trial.mean_db(tuned) >= trial.mean_db(trio.with_settings(mask_exponent=2, kappa=0))
    assert trial.mean_db(tuned) > trial.mean_db(bad) + 1


@pytest.mark.parametrize(
    ("drums", "rate", "message"),
    [
        (np.zeros(5 * RATE), RATE, "'drums' has 0.0 s of sound"),
        (np.pad(np.sin(np.arange(RATE // 2)), 2 * RATE), RATE, "'drums' has 0.5 s of sound"),
        (np.zeros(0), RATE, "0.0 s of sound"),
        (np.ones((2, RATE)), RATE, "channels"),
        (np.ones(RATE), None, "sample_rate"),
        (np.ones(RATE), 4000, "sample rate"),
        ("missing.wav", RATE, "missing.wav"),
    ],
)
def test_unusable_examples_are_named(pair, drums, rate, message):
    with pytest.raises(rtsep.RtsepError, match=message):
        rtsep.learn(pair | {"drums": drums}, rate)
