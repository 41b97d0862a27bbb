"""Recording in the real window, and mistakes that must not stop the sound."""

import numpy as np
import pytest
import soundfile
from conftest import RATE
from PyQt5.QtCore import Qt
from test_live import lag
from window_user import recorded, write
from window_user import tone as tone
from window_user import user as user


def test_presets_swap_under_a_recording_and_closing_loses_none_of_it(
    user, trio_path, mixture, tmp_path
):
    window = user.open(preset=str(trio_path))
    host = user.play(write(tmp_path / "song.wav", mixture))
    user.press("R")
    user.let_pass(0.5)
    user.choose(window.header.preset, "drums")
    assert [strip.source for strip in window.stage.strips] == ["drums", "rest"]
    user.wait(lambda: host.controller.playing.preset is window.session.console.preset)
    user.press("V")
    user.wait(lambda: window.stage.bases.exhibit.heights.any())
    user.wait(lambda: window.transport.recording.seconds > 1.2)
    recording = window.transport.recording
    assert window.session.host is host
    assert str(recording.folder) in window.status.message.text()
    user.close()

    (folder,) = user.folder.iterdir()
    assert {path.stem for path in folder.glob("*.wav")} == {"flute", "guitar", "drums"}
    first, second = recorded(folder), recorded(folder / "part-2")
    assert len(first) + len(second) == round(recording.seconds * RATE)
    looped = np.tile(mixture, 2 + len(first) // len(mixture))
    excerpt = first[1000:]
    assert np.allclose(looped[lag(looped, excerpt) :][: len(excerpt)], excerpt, atol=1e-6)


def test_a_change_of_input_goes_on_in_new_files(user, tone, tmp_path):
    window = user.open(preset="drums")
    user.play(tone)
    user.click(window.transport.record)
    recording = window.transport.recording
    user.wait(lambda: recording.seconds)
    soundfile.write(tmp_path / "stereo.wav", np.full((8000, 2), 0.25), 16000)
    user.play(tmp_path / "stereo.wav")
    user.let_pass(0.2)
    user.click(window.transport.record)
    parts = [soundfile.info(recording.folder / part / "rest.wav") for part in ("", "part-2")]
    assert [(part.samplerate, part.channels) for part in parts] == [(RATE, 1), (16000, 2)]
    assert sum(part.duration for part in parts) == pytest.approx(recording.seconds)


def test_mistakes_show_their_cause_and_leave_the_sound_alone(user, tone, tmp_path):
    window = user.open(preset="drums", recordings=str(tone))
    host = user.play(tone)
    for name, cause in [("<b>a.wav", "not audio"), ("b.rtsep", "damaged or not a preset")]:
        (tmp_path / name).write_text("not what it claims to be")
        user.drop(window, tmp_path / name)
        user.wait(window.banner.isVisible)
        assert cause in window.banner.message.text() and name in window.banner.message.text()
        user.press(Qt.Key_Escape)
        assert not window.banner.isVisible()
    user.press("R")
    user.wait(window.banner.isVisible)
    assert "Cannot write" in window.banner.message.text()
    assert not window.transport.record.isChecked()
    user.let_pass(0.1)
    assert (window.session.host, window.header.preset.currentText()) == (host, "drums")
    assert window.header.input.currentText() == "tone.wav"


def test_an_output_that_will_not_open_does_not_end_the_recording(user):
    window = user.open(output="Unplugged")
    user.press("R")
    recording = window.transport.recording
    user.wait(lambda: recording.seconds)
    window.session.set_monitoring(True)  # its button is disabled where there is no output at all
    user.wait(lambda: (recording.folder / "part-2").exists() and window.banner.isVisible())
    assert "'Unplugged' is not connected" in window.banner.message.text()
    assert window.transport.recording is recording and not window.header.monitor.isChecked()


def test_a_folder_that_cannot_be_looked_at_is_named(user, tmp_path):
    window = user.open(recordings=str(tmp_path / ("x" * 300)))
    user.press("R")
    user.wait(window.banner.isVisible)
    assert "File name too long" in window.banner.message.text()
    assert "bug" not in window.banner.message.text() and not window.transport.record.isChecked()


def test_a_fault_in_the_hosts_thread_ends_the_recording_openly(user):
    window = user.open()
    host = user.start()
    user.press("R")
    recording = window.transport.recording
    user.wait(lambda: recording.seconds)
    faults = [ZeroDivisionError()]

    def fail_once(*_):
        if faults:
            raise faults.pop()

    host.controller.add_listener(fail_once)
    user.wait(window.banner.isVisible)
    assert "ZeroDivisionError" in window.banner.message.text() and not window.transport.recording
    assert len(recorded(recording.folder)) == round(recording.seconds * RATE)
