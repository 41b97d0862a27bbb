"""Live methods in the real window."""

import numpy as np
import pytest
from window_user import user as user
from window_user import write


def test_a_method_splits_the_demo_and_the_field_shows_where_its_sources_sit(user):
    window = user.open()
    field = window.stage.master.field
    user.start()
    user.let_pass(1)
    user.wait(lambda: field.isVisible() and all(field.positions.values()))
    flute, guitar, drums = (position.pan for position in field.positions.values())
    assert flute < -0.2 < drums < 0.2 < guitar

    user.press("V")
    user.choose(window.header.preset, "3 by place in stereo")
    assert not window.views.bases.isEnabled() and window.stage.spectrogram.isVisible()
    user.wait(lambda: field.positions.get("source-3"))
    user.let_pass(1.5)
    pans = sorted(position.pan for position in field.positions.values())
    assert pans == pytest.approx([-5 / 9, 0, 5 / 9], abs=0.15)
    assert all(lane.history.max() > lane.history.min() for lane in window.stage.lanes)
    assert window.banner.isHidden()


def test_a_method_names_a_mono_input_and_identical_channels(user, mixture, tmp_path):
    window, method = user.open(preset="drums"), "2 talkers at two microphones"
    host = user.play(write(tmp_path / "mono.wav", mixture))
    user.choose(window.header.preset, method)
    assert "is mono" in window.banner.message.text()
    assert (window.header.preset.currentText(), window.session.host) == ("drums", host)
    assert window.stage.master.field.isHidden()

    user.play(write(tmp_path / "twice.wav", np.outer(mixture, [1, 1])))
    user.choose(window.header.preset, method)
    user.wait(lambda: window.banner.isVisible() and "same signal" in window.banner.message.text())
    user.drop(window, tmp_path / "mono.wav")
    user.wait(lambda: "is mono" in window.banner.message.text() and not window.session.running)
    assert not window.transport.place.text()
    user.choose(window.header.preset, "drums")
    assert window.banner.isHidden()
