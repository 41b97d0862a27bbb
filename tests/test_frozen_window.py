"""The window's settings, as an earlier release wrote them."""

import shutil

from test_frozen import FROZEN

from rtsep.engine.mixer import Faders
from rtsep.gui.state.settings import Input, Lesson, load_settings, settings_path


def test_the_first_releases_settings_open_whole():
    settings_path().parent.mkdir(parents=True)
    shutil.copy(FROZEN / "0.1.0/window.json", settings_path())
    settings = load_settings()
    assert (settings.input, settings.input_channels) == (Input("device", "USB microphone"), (0, 1))
    assert (settings.output, settings.preset) == ("Headphones", "speech")
    faders = Faders({"speech": 3, "noise": -20}, muted={"noise"}, soloed={"speech"})
    assert (settings.mixes["speech"].faders, settings.mixes["taught"].latency_ms) == (faders, 40)
    assert settings.lessons == [Lesson("flute", ["takes/flute.wav"]), Lesson("drums")]
    assert (settings.mixture.examples, settings.recordings) == (["takes/both.wav"], "recordings")
    assert settings.geometry
