"""The tracker's training code, and its agreement with the compiled engine."""

import sys

import numpy as np
import pytest
import soxr
from conftest import RATE

import rtsep
from rtsep.dsp.scores import si_sdr_db
from rtsep.estimators.gru.estimator import GruNetwork
from rtsep.learning.training import refining
from rtsep.learning.training.batches import Batch
from rtsep.learning.training.remixing import ExampleRemix
from rtsep.learning.training.trainer import Course, Trainer
from rtsep.learning.training.weights import from_network, to_network
from rtsep.learning.validation import ValidationMixture

LOW_RATE = 16000


@pytest.fixture(scope="module")
def sounds(examples):
    return {name: soxr.resample(examples[name], RATE, LOW_RATE) for name in ("flute", "guitar")}


@pytest.fixture(scope="module")
def untrained(sounds):
    """Its NMF is too weak to do the work, which leaves the tracker something to learn."""
    preset = rtsep.learn(sounds, LOW_RATE).with_settings(kappa=0, mask_exponent=0.25)
    return refining.with_tracker(preset)


def trainer_for(preset, sounds, seconds=1e9):
    course = Course(seconds, (LOW_RATE,), streams=8, hops=40, chunks=3, learning_rate=2e-3)
    return Trainer(preset, ExampleRemix(preset.sources, sounds, LOW_RATE), course)


@pytest.mark.parametrize("kind", ["refined", "drums"])
def test_the_compiled_tracker_gives_the_training_codes_output(untrained, sounds, kind):
    preset = rtsep.load_preset("drums")
    if kind == "refined":
        parameters = from_network(untrained.find(GruNetwork))
        parameters["last"]["weights"] += (
            np.random.default_rng(0).normal(0, 0.1, parameters["last"]["weights"].shape).astype("f")
        )
        preset = untrained.with_estimator(
            to_network(parameters, untrained.find(GruNetwork).bands_hz)
        )
    preset, stems = (
        preset.with_settings(mask_floor=0),
        np.stack([x[:8000] for x in sounds.values()]),
    )

    def remix(rng, rate, samples):  # as the engine meets it: one hop at the end of a silent frame
        lead = batch.framing.past - batch.framing.hop
        return np.pad(stems, ((0, 0), (lead, samples - lead - stems.shape[1])))

    batch = Batch(preset, remix, LOW_RATE, streams=1, hops=100, chunks=1)
    batch.advance(np.random.default_rng(0))
    trainer = Trainer(preset, remix, Course(1, ()))
    masks = trainer.forward(trainer.parameters, batch.features, batch.log_powers, batch.state)[0]
    trained = batch.render(np.array(masks))[0, 0]
    compiled = rtsep.separate(stems.sum(axis=0), LOW_RATE, preset, live=True)[preset.sources[0]]
    assert np.std(masks) > 0.1
    assert si_sdr_db(compiled[: len(trained)], trained) > 60


def test_the_renderers_gradient_is_its_transpose(untrained, sounds):
    rng = np.random.default_rng(0)
    batch = Batch(untrained, ExampleRemix(untrained.sources, sounds, LOW_RATE), LOW_RATE, 2, 30, 1)
    batch.advance(rng)
    masks = rng.random(batch.log_powers.shape, np.float32)
    stems = batch.render(masks)
    assert np.sum(batch.mask_gradient(stems) * masks) == pytest.approx(np.sum(stems**2), rel=0.01)


def test_training_improves_and_resumes_from_a_checkpoint(untrained, sounds, truth, tmp_path):
    trial = ValidationMixture({name: truth[name] for name in sounds}, RATE)
    trainer, rng = trainer_for(untrained, sounds), np.random.default_rng(0)
    for _ in range(150):
        trainer.step(rng)
    assert trial.mean_db(trainer.preset()) > trial.mean_db(untrained) + 2

    trainer.trained_seconds = 5
    trainer.save(tmp_path / "checkpoint")
    resumed = trainer_for(untrained, sounds, seconds=5)
    preset = resumed.train(lambda _: pytest.fail("the course was over"), tmp_path / "checkpoint")
    assert resumed.steps == 150
    assert np.array_equal(preset.find(GruNetwork).last, trainer.preset().find(GruNetwork).last)


@pytest.mark.parametrize(("exponent", "kept"), [(0.25, True), (2, False)])
def test_a_tracker_is_kept_only_if_it_helps(sounds, untrained, monkeypatch, exponent, kept):
    """Training stands aside here, so that the outcome does not depend on the clock."""
    good = refining.with_tracker(rtsep.learn(sounds, LOW_RATE))
    monkeypatch.setattr(refining, "refine", lambda *_: good if kept else untrained)
    monkeypatch.setattr(sys.modules["rtsep.learning.learn"], "tune", lambda preset, *_: preset)
    settings = rtsep.Settings(mask_exponent=exponent)
    assert (
        bool(rtsep.learn(sounds, LOW_RATE, refine_seconds=1, settings=settings).find(GruNetwork))
        == kept
    )


def test_refining_can_be_cancelled(sounds):
    def cancel(stage, fraction):
        if stage == "Refining":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        rtsep.learn(sounds, LOW_RATE, refine_seconds=600, on_progress=cancel)


def test_without_the_extra_refining_says_how_to_install_it(sounds, monkeypatch):
    monkeypatch.setitem(sys.modules, "jax", None)
    with pytest.raises(rtsep.RtsepError, match=r"pip install \"\.\[train\]\""):
        rtsep.learn(sounds, LOW_RATE, refine_seconds=1)


def test_a_tracker_states_its_latency(untrained):
    with pytest.raises(rtsep.ParameterError, match="10 ms only"):
        rtsep.Separator(untrained, RATE, latency_ms=20)
