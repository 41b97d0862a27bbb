"""The window installs its preset as a plugin."""

import numpy as np
from conftest import RATE
from plugins import assert_same, in_time, load, played
from PyQt5.QtWidgets import QMessageBox
from window_user import user as user

import rtsep
from rtsep.hosts.plugin import vst3


def test_it_starts_at_the_faders_and_replaces_nothing_unasked(user, mixture, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    window = user.open(preset="drums")
    window.session.console.toggle_mute("drums")
    window.stage.strips[1].fader.move_to(-6)
    window.menu.export_plugin.trigger()
    user.wait(lambda: not window.plugin.job.running)
    bundle, audio = vst3.user_folder() / "rtsep-drums.vst3", mixture[:RATE, None]
    assert bundle.is_relative_to(tmp_path) and str(bundle) in window.plugin.message.text()
    wanted = in_time(rtsep.load_preset("drums"), audio, [-np.inf, -6])
    assert_same(played(load(bundle), audio), wanted)

    for answer in (QMessageBox.No, QMessageBox.Yes):
        monkeypatch.setattr(QMessageBox, "exec", lambda _, answer=answer: answer)
        window.menu.export_plugin.trigger()
        assert window.plugin.job.running == (answer == QMessageBox.Yes)
    user.click(window.plugin.cancel)
    assert not window.plugin.job.running and not window.plugin.isVisible()


def test_a_method_is_refused(user):
    window = user.open(preset="2 by position (duet)")
    window.menu.export_plugin.trigger()
    assert "is no preset" in window.banner.message.text() and not window.plugin.job.running
