"""The window writes the open file with its faders' mix."""

import numpy as np
import pytest
from conftest import RATE
from media import SOUND, VIDEO, ffmpeg, ffprobe
from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import QFileDialog
from window_user import user as user
from window_user import write

import rtsep
from rtsep.io.decoding import read_audio


@pytest.fixture
def export(user, monkeypatch):
    def press(name=None):
        """Takes the name that the dialog proposes, unless it is given one."""
        answer = lambda parent, title, proposed, kinds: (str(name or proposed), kinds)  # noqa: E731
        monkeypatch.setattr(QFileDialog, "getSaveFileName", answer)
        user.click(user.window.export.button)
        return user.window.export

    return press


def test_the_export_has_the_faders_and_replaces_nothing(user, export, mixture, tmp_path):
    window = user.open(preset="drums")
    assert not window.export.button.isVisible()
    user.play(write(tmp_path / "<b>song.wav", sound := 0.3 * mixture[:RATE]))
    (tmp_path / "<b>song (mix).wav").write_text("mine")
    user.press("1", Qt.AltModifier)
    window.stage.strips[1].fader.move_to(-6)
    bar = export()
    user.wait(lambda: not bar.job.running)
    assert bar.message.text() == f"Exported {(path := tmp_path / '<b>song (mix)-2.wav')}"
    rest = rtsep.separate(sound, RATE, rtsep.load_preset("drums"))["rest"]
    assert np.allclose(read_audio(path)[0][:, 0], rest * 10 ** (-6 / 20), atol=1e-6)

    export(tmp_path / "<b>song.wav")
    user.wait(lambda: "is an input" in window.banner.message.text())
    assert not bar.isVisible()


def test_a_name_with_no_extension_gets_the_videos(user, export, tmp_path):
    user.open(preset="drums")
    user.play(ffmpeg(f"{VIDEO} {SOUND} -t 0.5", tmp_path / "talk.mp4"))
    bar = export(tmp_path / "take 1.5")
    user.wait(lambda: not bar.job.running)
    kinds = [stream["codec_type"] for stream in ffprobe(tmp_path / "take 1.5.mp4")["streams"]]
    assert kinds == ["video", "audio"]


@pytest.mark.parametrize("how", ["cancel", "quit"])
def test_stopping_an_export_leaves_nothing(user, export, mixture, tmp_path, how):
    (folder := tmp_path / "out").mkdir()
    user.open(preset="drums")
    user.play(write(tmp_path / "long.wav", np.tile(mixture, 60)))
    bar = export(folder / "a.flac")
    user.wait(lambda: list(folder.iterdir()))
    user.click(bar.cancel) if how == "cancel" else user.close()
    assert not list(folder.iterdir())
