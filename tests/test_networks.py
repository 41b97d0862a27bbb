"""The compiled networks against the PyTorch ones that train them."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import rtsep
from rtsep.dsp.windows import Framing
from rtsep.engine.aligned import aligned_stems
from rtsep.engine.pipeline import plan_framing
from rtsep.estimators.lstm.estimator import LstmNetwork
from rtsep.estimators.lstm.shapes import BANDS_HZ, OWN_ROWS, Size, lstm_shapes
from rtsep.estimators.taught.estimator import TaughtNetwork, TaughtSound
from rtsep.learning.describing import describe
from rtsep.learning.training.analysis import Analysis
from rtsep.learning.training.compiled import CompiledAnalysis
from rtsep.learning.training.evidence import initial_taught_weights
from rtsep.learning.training.loss import Loss
from rtsep.learning.training.network import initial_states, initial_weights, to_halves
from rtsep.learning.training.trainer import Lesson, Remixes, Trainer, TrainingConfig
from rtsep.offline.two_pass.two_way import TwoWay


def sounds(rate, seconds):
    """A gliding buzz, bursts of noise and a pulsing tone, each over some hiss."""
    rng, t = np.random.default_rng(0), np.arange(round(seconds * rate)) / rate
    turns = 170 * t + 8 * np.sin(3 * t)
    buzz = sum(np.sin(2 * np.pi * k * turns) / k for k in range(1, 15))
    bursts = rng.standard_normal(len(t)) * (np.sin(11 * t) > 0.2)
    tone = np.sin(2 * np.pi * 900 * t) * (1 + np.sin(7 * t))
    return (np.stack([buzz, bursts, tone]) + 0.02 * rng.standard_normal((3, len(t)))).astype("f")


def randomised(weights):
    """So that every layer, bias and slope has a part in the masks."""
    torch.manual_seed(1)
    for name, x in weights.items():
        if name.endswith(("_bias", "_costs")) or name == "output":
            x += 0.1 * torch.randn_like(x)
    return {name: x.half().float() for name, x in weights.items()}


def trained_path(weights, remixes, framing, two_way=False):
    """The first stream's estimates, on the scale of its stems."""
    config = TrainingConfig((framing,), Loss(1, 0), streams=1, chunk_seconds=1, chunks=1)
    trainer = Trainer(weights, lambda *_: remixes, config)
    batch = trainer.batch(lambda *_: remixes, framing)
    states = initial_states(weights, len(remixes.stems))
    with torch.no_grad():
        estimates = batch.separate(weights, slice(0, None), states, two_way, fast=False).estimates
    return (estimates[0] * remixes.stems[0].sum(0).square().mean().sqrt()).numpy()


def engine_path(preset, mixture, rate):
    """Training leaves out the engine's removal of DC, so that is switched off."""
    separator = rtsep.Separator(preset, rate)
    separator.engine.stft.dc_step = 0.0
    return np.concatenate(list(aligned_stems(separator, [mixture[:, None]])), axis=1)[..., 0]


def agreement_db(ours, theirs):
    ours = np.array(ours)[: len(theirs), : theirs.shape[1]]
    return 10 * np.log10(np.var(theirs) / np.var(ours - theirs))


@pytest.mark.parametrize(("rate", "latency_ms", "sources"), [(48000, 10, 2), (16000, 25, 3)])
def test_the_compiled_lstm_network_is_the_one_that_trains(rate, latency_ms, sources):
    settings = rtsep.Settings(latency_ms=latency_ms, window_ms=32, smoothing_ms=0, mask_floor=0)
    weights = randomised(initial_weights(lstm_shapes(Size(OWN_ROWS, sources - 1, 3, 64))))
    stems, names = sounds(rate, 1)[:sources], tuple("abc"[:sources])
    preset = rtsep.Preset(
        names, (0.0,) * sources, settings, BANDS_HZ, (LstmNetwork(to_halves(weights)),)
    )
    theirs = trained_path(weights, Remixes(torch.tensor(stems)[None]), plan_framing(settings, rate))
    ours = engine_path(preset, stems.sum(axis=0), rate)
    assert agreement_db(ours, theirs) > 45
    assert agreement_db([stems.sum(axis=0) / sources] * sources, theirs) < 20  # the masks do act


@pytest.mark.parametrize(("rate", "latency_ms"), [(48000, 10), (16000, 40)])
def test_a_gpu_and_a_processor_analyse_synthesise_and_find_gradients_alike(rate, latency_ms):
    framing = plan_framing(rtsep.Settings(window_ms=40, latency_ms=latency_ms), rate)
    audio = torch.tensor(sounds(rate, 1))[:, : 60 * framing.hop]

    def results(analysis):
        torch.manual_seed(0)
        masks = torch.rand(3, 2, 40, len(BANDS_HZ), requires_grad=True)
        spectra, *heard = analysis.hear(audio)
        stems = analysis.synthesise(spectra[:, 20:], masks)
        gradients = torch.autograd.grad(stems, masks, torch.randn(stems.shape))
        return *heard, analysis.true_power(audio[None]), stems, *gradients

    both = (results(kind(framing, 60)) for kind in (Analysis, CompiledAnalysis))
    for parallel, compiled in zip(*both, strict=True):
        assert compiled.shape == parallel.shape
        assert (compiled - parallel).norm() < 3e-3 * compiled.norm()


def test_the_compiled_two_way_network_is_the_one_that_trains():
    framing = Framing.of(16000, latency_ms=40, window_ms=40, completion_ms=0)
    weights, stems = (
        randomised(initial_weights(lstm_shapes(Size(OWN_ROWS, 1, 4, 48)))),
        sounds(16000, 1),
    )
    remixes = Remixes(torch.tensor(stems[None, :2]))
    theirs = trained_path(weights, remixes, framing, two_way=True)[:, :8000]  # the ends differ
    ours = TwoWay(to_halves(weights), 0, 16000)(stems[:2].sum(axis=0)[:, None])[..., 0]
    assert agreement_db(ours, theirs) > 35
    assert agreement_db(ours, trained_path(weights, remixes, framing)[:, :8000]) < 28


@pytest.mark.parametrize(("rate", "taught"), [(32000, 1), (16000, 3)])
def test_the_compiled_teachable_network_is_the_one_that_trains(rate, taught):
    settings = rtsep.Settings(window_ms=53, smoothing_ms=0, mask_floor=0)
    framing, examples = plan_framing(settings, rate), sounds(rate, 12)
    weights, stems = randomised(initial_taught_weights(3, 32)), examples[:, 3 * rate : 4 * rate]
    weights["output_bias"][:8] = -4  # modest claims, which never need scaling down to sum to one
    others = torch.tensor([[1, 2], [0, 2], [0, 1]])
    lesson = Lesson(torch.tensor(examples), torch.arange(3), others, torch.full((3, 2), taught > 1))
    pair = torch.tensor(np.stack([stems[0], stems[1:].sum(axis=0)])).expand(3, -1, -1)
    theirs = trained_path(weights, Remixes(pair, lesson), framing)

    described = [describe(to_halves(weights), x, framing) for x in examples[:taught]]
    network = TaughtNetwork(
        to_halves(weights),
        tuple(TaughtSound(min(i, 1), 0, *x) for i, x in enumerate(described)),
        (1,),
    )
    preset = rtsep.Preset(("a", "b"), (0.0, 0.0), settings, BANDS_HZ, (network,))
    ours = engine_path(preset, stems.sum(axis=0), rate)
    assert agreement_db(ours, theirs) > 45


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x: replace(x, heirs=(5,)), "heir"),
        (lambda x: replace(x, sounds=()), "taught sounds"),
        (lambda x: replace(x, sounds=(replace(x.sounds[0], source=2),)), "belong to a source"),
        (lambda x: replace(x, sounds=(replace(x.sounds[0], holder=1),)), "belong to a source"),
        (lambda x: replace(x, weights=x.weights | {"mix": x.weights["mix"][:2]}), "mix must have"),
        (lambda x: replace(x, weights={"mix": x.weights["mix"]}), "blocks"),
        (
            lambda x: replace(x, weights=x.weights | {"encoder": x.weights["encoder"] * np.nan}),
            "numbers",
        ),
    ],
)
def test_a_network_that_the_kernels_would_misread_is_refused(only_flute, change, message):
    with pytest.raises(rtsep.RtsepError, match=message):
        replace(only_flute, estimators=(change(only_flute.estimators[0]),))
