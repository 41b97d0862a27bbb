"""Training lowers the loss, every recipe runs, and refining is honest about what it did."""

import sys
from dataclasses import replace

import pytest
import soundfile
import soxr
import torch
from conftest import RATE

import rtsep
from presets.material.split import is_validation, recordings
from presets.recipes.acoustics import Acoustics
from presets.recipes.catalogue import RECIPES
from presets.recipes.dataset import Dataset
from rtsep.dsp.windows import Framing
from rtsep.learning.learn import REFINED
from rtsep.learning.training import refining
from rtsep.learning.training.evidence import initial_taught_weights
from rtsep.learning.training.loss import Loss
from rtsep.learning.training.remixing import ExampleRemix
from rtsep.learning.training.trainer import Trainer, TrainingConfig

LOW_RATE = 16000
COLLECTIONS = (
    "speech/librispeech speech/other singing/pjs singing/other sung/other called/other "
    "whispered/other cries/other noise/esc10-rain music/other instruments/guitar drums/other "
    "bass/other other/other solos/program-10 rooms/other microphones/other talkers/other"
)


@pytest.fixture(scope="module")
def sounds(examples):
    return {x: soxr.resample(examples[x], RATE, LOW_RATE) for x in ("flute", "guitar")}


@pytest.fixture(scope="module")
def material(examples, tmp_path_factory):
    folder, takes = tmp_path_factory.mktemp("material"), list(examples.values())
    names = [f"{collection}/{take}" for collection in COLLECTIONS.split() for take in "abc"]
    names += ["noise/ufoai-hums/a"]
    names += [f"songs/tune-font/{stem}" for stem in ("drums", "bass", "other")]
    for number, name in enumerate(names):
        (path := folder / f"{name}.flac").parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, takes[number % 3][: 3 * RATE], RATE)
    return folder


def test_steps_lower_the_loss_on_fresh_mixtures(sounds):
    torch.manual_seed(0)
    framing = Framing.of(LOW_RATE, latency_ms=10, window_ms=53, completion_ms=10)
    config = TrainingConfig(
        (framing,), Loss(1, 0.2), streams=4, chunk_seconds=0.25, chunks=8, warm_up=4
    )
    remix = ExampleRemix(list(sounds.values()), LOW_RATE)
    trainer = Trainer(initial_taught_weights(2, 32), remix, config)
    unseen = trainer.batch(remix, framing)
    before, _ = trainer.validate(unseen)
    for _ in trainer.train(seconds=1e6):
        if trainer.steps >= 32:
            break
    assert trainer.validate(unseen)[0] < before - 1


@pytest.mark.parametrize("name", list(RECIPES))
def test_each_recipe_takes_a_step(material, name):
    torch.manual_seed(0)
    recipe, weights = RECIPES[name], RECIPES[name].initial()
    dataset = Dataset(material, list(recipe.remix.patterns), validation=False)
    remix = recipe.remix(dataset, Acoustics(material, validation=False))
    config = replace(recipe.config, streams=12, chunk_seconds=0.8, chunks=1)
    trainer = Trainer(weights, remix, replace(config, framings=config.framings[:1]))
    next(trainer.train(seconds=1))
    assert all(x.isfinite().all() for x in weights.values()) and weights["output"].any()


def test_no_recording_is_on_both_sides_and_a_talker_stays_on_one(material):
    sides = [set(recordings(material, ["*"], validation=side)) for side in (False, True)]
    assert all(sides) and not sides[0] & sides[1]
    for name in map(str, range(40)):
        assert is_validation("speech", "books", name) == is_validation("sung", "books", name)


def test_refining_that_does_not_help_is_left_out(sounds, monkeypatch):
    def spoil(start, *_):
        return replace(start, weights={name: 0 * x for name, x in start.weights.items()})

    monkeypatch.setattr(refining, "refine", spoil)
    preset = rtsep.learn(sounds, LOW_RATE, refine_seconds=1)
    assert preset.description != REFINED and min(preset.scores_db.values()) > 5


def test_refining_can_be_cancelled(sounds):
    def cancel(stage, fraction):
        if stage == "Refining":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        rtsep.learn(sounds, LOW_RATE, refine_seconds=600, on_progress=cancel)


def test_without_the_extra_refining_says_how_to_install_it(sounds, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(rtsep.RtsepError, match=r"pip install \"\.\[train\]\""):
        rtsep.learn(sounds, LOW_RATE, refine_seconds=1)


def test_a_shipped_network_states_its_latency():
    with pytest.raises(rtsep.ParameterError, match="10 ms only"):
        rtsep.Separator(rtsep.load_preset("speech"), RATE, latency_ms=20)
