"""A preset's list of estimators: in the engine, in the file and on the display."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from conftest import RATE
from numpy.typing import NDArray
from test_frozen import FROZEN

import rtsep
from rtsep.engine.cascade import state_of
from rtsep.engine.display_tap import read_pictures
from rtsep.engine.pipeline import plan_engine, process
from rtsep.estimators.base import Estimator
from rtsep.estimators.duet import Duet
from rtsep.estimators.nmf.estimator import Nmf
from rtsep.preset import manifest


def stems_of(preset, mixture):
    return rtsep.Separator(preset, RATE).process(mixture[:RATE])


def test_one_kind_may_come_twice_and_each_adds_to_the_log_powers(trio, mixture, tmp_path):
    once = trio.with_settings(mask_exponent=2, kappa=0)
    twice = replace(once, estimators=2 * once.estimators).with_settings(mask_exponent=1)
    twice = rtsep.load_preset(twice.save(tmp_path / "twice.rtsep"))
    assert twice.stages.count("NMF") == 2
    assert np.allclose(stems_of(twice, mixture), stems_of(once, mixture), atol=1e-5)


def test_an_estimator_sees_only_what_came_before_it(mixture):
    preset = rtsep.load_preset(FROZEN / "0.1.0/refined.rtsep")
    nmf, network = preset.estimators
    priors = []
    for order in ((nmf, network), (network, nmf)):
        separator = rtsep.Separator(replace(preset, estimators=order), RATE)
        separator.process(mixture[:RATE])
        priors.append(state_of(separator.engine.cascade, order.index(network)).features[-1, :8])
    assert np.abs(priors[0] - 0.5).max() > 0.1
    assert np.allclose(priors[1], 0.5)


@pytest.mark.parametrize("order", [1, -1])
def test_the_display_shows_the_bases_wherever_they_are_in_the_list(mixture, order):
    preset = rtsep.load_preset(FROZEN / "0.1.0/refined.rtsep")
    preset = replace(preset, estimators=preset.estimators[::order])
    engine, block = plan_engine(preset, RATE, 1, picture_hops=127), mixture[:9600, None].copy()
    process(engine, block, np.empty((2, *block.shape), np.float32))
    pictures = read_pictures(engine.tap, preset, engine.stft.analysis_window)
    state = state_of(engine.cascade, preset.estimators.index(preset.find(Nmf)))
    assert np.array_equal(pictures.activity[-1], state.activations)


def test_lists_that_cannot_run_are_refused(trio):
    with pytest.raises(rtsep.ParameterError, match="number of estimators"):
        replace(trio, estimators=())
    with pytest.raises(rtsep.PresetError, match="cannot be combined"):
        replace(trio, estimators=(*trio.estimators, Duet()))


@dataclass(frozen=True, eq=False)
class Compound(Estimator):
    nmf: Nmf
    weights: dict[str, NDArray[np.float16]]
    names: tuple[str, ...]
    depth: int

    kind = "compound"
    check = plan = stages = lambda *_: []


def test_an_estimators_fields_are_stored_whatever_their_nesting(trio, tmp_path, monkeypatch):
    weights = {"layer.0.bias": np.arange(6, dtype=np.float16).reshape(2, 3)}
    stored = Compound(trio.find(Nmf), weights, ("a", "b.npy"), 3)
    path = trio.with_estimator(stored).save(tmp_path / "compound.rtsep")
    with pytest.raises(rtsep.PresetError, match="unknown estimator 'compound'; upgrade rtsep"):
        rtsep.load_preset(path)
    monkeypatch.setattr(manifest, "KINDS", (Nmf, Compound))
    loaded = rtsep.load_preset(path).find(Compound)
    assert (loaded.names, loaded.depth) == (stored.names, 3)
    assert np.array_equal(loaded.nmf.spectra, stored.nmf.spectra)
    np.testing.assert_array_equal(loaded.weights["layer.0.bias"], *weights.values(), strict=True)
