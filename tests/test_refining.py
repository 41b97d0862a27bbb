"""`learn(refine_seconds=...)` as a user runs it, with nothing standing in for the training."""

import numpy as np
import soxr
from conftest import RATE

import rtsep
from rtsep.dsp.scores import improvement_db

LOW_RATE = 16000
NAMES = ("flute", "guitar")


def test_a_short_refinement_gives_a_preset_that_separates(examples, truth, tmp_path):
    """How far it gets depends on the machine, and so does whether its network is kept."""
    sounds = {name: soxr.resample(examples[name], RATE, LOW_RATE) for name in NAMES}
    progress = []
    refined = rtsep.learn(
        sounds, LOW_RATE, refine_seconds=3, on_progress=lambda *told: progress.append(told)
    )
    assert "Refining" in dict(progress)

    def gain_db(preset):
        mixture = sum(truth[name] for name in NAMES)
        stems = rtsep.separate(mixture, RATE, preset, live=True)
        return np.mean([improvement_db(stems[name], truth[name], mixture) for name in NAMES])

    saved = rtsep.load_preset(refined.save(tmp_path / "refined.rtsep"))
    assert saved.stages == refined.stages
    assert gain_db(saved) > max(6, gain_db(rtsep.learn(sounds, LOW_RATE)) - 1.5)
