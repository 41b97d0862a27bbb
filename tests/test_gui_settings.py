"""What the window keeps between runs."""

import json

import pytest
from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import (
    QInputDialog,
)
from window_user import gains
from window_user import tone as tone
from window_user import user as user

import rtsep
from rtsep.gui.state import tasks
from rtsep.gui.state.console import DEFAULT_PRESET
from rtsep.gui.state.settings import WindowSettings, load_settings, settings_path
from rtsep.preset.library import named_presets, user_folder


def test_choices_are_remembered_and_saving_overwrites_nothing(user, tone, trio_path, monkeypatch):
    window = user.open()
    user.play(tone)
    user.drop(window, trio_path)
    window.stage.strips[1].fader.move_to(-12)
    user.choose(window.stage.master.latency, "40 ms")
    window.resize(950, 610)
    user.close()

    window = user.open(load_settings())
    assert window.height() == 610
    assert (window.header.input.currentText(), window.session.running) == ("tone.wav", False)
    assert window.header.preset.currentText() == "trio"
    assert window.stage.master.latency.currentText() == "40 ms"
    assert gains(user.start()) == pytest.approx([1, 10 ** (-12 / 20), 1])

    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: ("../mine", True))
    for _ in range(2):
        user.press("S", Qt.ControlModifier)
    assert sorted(path.stem for path in user_folder().iterdir()) == ["_._mine", "_._mine-2"]
    saved = rtsep.load_preset(window.header.preset.currentText())
    assert (saved.faders_db, saved.settings.latency_ms) == ((0, -12, 0), 40)


@pytest.mark.parametrize("content", [b"\xff\x00", b'{"preset": 3}', b"[" * 9999])
def test_damaged_settings_give_the_defaults_and_are_set_aside(content):
    settings_path().parent.mkdir(parents=True)
    settings_path().write_bytes(content)
    assert load_settings() == WindowSettings()
    assert settings_path().with_suffix(".damaged").read_bytes() == content


@pytest.mark.parametrize("preset", ["gone", "drums"])
def test_settings_that_no_longer_fit_are_passed_over(user, preset):
    stale = {
        "input": {"kind": "device", "name": "Unplugged"},
        "preset": preset,
        "mixes": {"drums": {"faders": {"gains_db": {"tuba": 99}}}},
        "geometry": "AAAA",
    }
    settings_path().parent.mkdir(parents=True)
    settings_path().write_text(json.dumps(stale))
    window = user.open(load_settings())
    console = window.session.console
    assert console.name == (DEFAULT_PRESET if preset == "gone" else "drums")
    assert tuple(console.faders.gains_db.values()) == console.preset.faders_db
    assert window.header.input.currentText() == "Unplugged (not connected)"
    user.press(Qt.Key_Space)
    user.wait(window.banner.isVisible)
    assert "'Unplugged' is not connected" in window.banner.message.text()


def test_a_saved_preset_never_hides_a_shipped_one(user, monkeypatch):
    shipped = named_presets()["drums"]
    window = user.open(preset="speech")
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: ("drums", True))
    user.press("S", Qt.ControlModifier)
    assert window.header.preset.currentText() == "drums-2"
    assert named_presets()["drums"] == shipped


def test_a_damaged_demo_preset_is_learned_again(user):
    user.open()
    path = tasks.demo_preset_path()
    path.write_bytes(path.read_bytes()[:-1000])
    window = user.open()
    assert window.session.console.preset.sources == ("flute", "guitar", "drums")
    assert window.banner.isHidden()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_saved_with_a_byte_order_mark_are_kept(encoding):
    settings_path().parent.mkdir(parents=True)
    settings_path().write_text('{"preset": "café"}', encoding)
    assert load_settings().preset == "café"
