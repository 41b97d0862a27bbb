"""Teaching in the real window, with learning in its real child process."""

import numpy as np
import pytest
import soundfile
from conftest import RATE
from PyQt5.QtCore import Qt
from window_user import user_at, write

import rtsep
from rtsep.gui.state import recording
from rtsep.gui.state.settings import Lesson, load_settings
from rtsep.preset.library import user_folder


@pytest.fixture
def user(qtbot, tmp_path, monkeypatch):
    monkeypatch.setattr(recording, "COUNTDOWN_SECONDS", 0.5)
    with user_at(qtbot, tmp_path) as user:
        yield user


@pytest.fixture
def files(examples, tmp_path):
    return {x: write(tmp_path / f"{x}.wav", audio[: 5 * RATE]) for x, audio in examples.items()}


def learn(user):
    teach = user.window.teach
    user.click(teach.learn)
    user.wait(lambda: not teach.job.running)
    return teach.result.text()


def test_a_take_and_a_dropped_file_become_the_playing_preset(user, files, monkeypatch):
    monkeypatch.setattr(recording, "TAKE_SECONDS", 3)
    window = user.open(preset="drums")
    host = user.play(files["guitar"])
    user.press("T")
    first, second = window.teach.cards
    assert not window.teach.learn.isEnabled()
    user.qtbot.keyClicks(first.name, "my guitar/1")
    user.click(first.record)
    assert first.note.text() == "Get ready" and not second.record.isEnabled()
    user.wait(lambda: not first.take)
    assert first.note.text() == "1 example"
    take = soundfile.read(first.lesson.examples[0])[0]
    assert len(take) >= 3 * RATE and take.std() == pytest.approx(0.05, rel=0.3)

    user.drop(second, files["flute"])
    user.wait(lambda: second.lesson.examples)
    result = learn(user)
    user.wait(lambda: host.controller.playing.preset.sources == ("my guitar/1", "flute"))
    assert window.session.host is host
    saved = rtsep.load_preset(window.header.preset.currentText())
    assert saved.scores_db["flute"] > 6
    assert f"flute: +{saved.scores_db['flute']:.1f} dB, good" in result


def test_a_sound_is_added_to_the_current_preset(user, files, trio_path):
    window = user.open(preset=str(trio_path), lessons=[Lesson("hum", [str(files["flute"])])])
    user.press("T")
    user.click(window.teach.extend)
    assert "Saved as “trio + hum”" in learn(user)
    assert [strip.source for strip in window.stage.strips] == ["flute", "guitar", "drums", "hum"]


def test_refining_shows_its_progress_and_can_be_cancelled(user, files):
    lessons = [Lesson(name, [str(files[name])]) for name in ("flute", "drums")]
    window = user.open(preset="drums", lessons=lessons)
    user.press("T")
    user.click(window.teach.refine)
    user.click(window.teach.learn)
    user.wait(lambda: window.teach.result.text() == "Refining…" or not window.teach.job.running)
    assert window.teach.progress.isVisible() and window.teach.learn.text() == "Cancel"
    assert "Cancelled" in learn(user)
    assert window.session.console.name == "drums" and not user_folder().exists()


def test_what_is_wrong_with_the_examples_is_said(user, tmp_path):
    window = user.open(preset="drums")
    user.press("T")
    card = window.teach.cards[0]
    for level, fault in [(0, "silence"), (0.003, "too quiet"), (1, "clipping")]:
        user.play(write(tmp_path / f"{level}.wav", level * np.tile([1.0, -1.0], RATE)))
        user.click(card.record)
        user.wait(lambda: card.take.seconds)
        user.click(card.record)
        assert fault in card.note.text()
    assert len(card.lesson.examples) == 2
    assert "Give every source a name" in learn(user)

    card.lesson.examples[:] = [str(tmp_path / "0.wav")]
    user.qtbot.keyClicks(card.name, "hush")
    assert "The example of 'hush' has 0.0 s of sound" in learn(user)
    (tmp_path / "text.wav").write_text("not audio at all")
    user.drop(card, tmp_path / "text.wav")
    user.wait(window.banner.isVisible)
    assert len(card.lesson.examples) == 1 and window.session.host


def test_closing_in_the_middle_of_a_take_keeps_it(user):
    window = user.open()
    user.press(Qt.Key_T)
    card = window.teach.cards[1]
    user.qtbot.keyClicks(card.name, "trio")
    user.click(card.record)  # which starts the audio too
    user.wait(lambda: card.take.seconds > 0.3)
    user.close()

    card = user.open(load_settings()).teach.cards[1]
    assert (card.name.text(), card.note.text()) == ("trio", "1 example")
    take = soundfile.read(card.lesson.examples[0])[0]
    assert len(take) > 0.3 * RATE and take.std() > 0.02


def test_seconds_of_the_live_mixture_become_the_playing_preset(user, truth, tmp_path, monkeypatch):
    monkeypatch.setattr(recording, "TAKE_SECONDS", 2)
    window = user.open(preset="drums", lessons=[Lesson("unfinished")])
    host = user.play(write(tmp_path / "trio.wav", sum(truth.values())))
    user.press("T")
    teach = window.teach
    user.click(teach.together)
    assert not (teach.learn.isEnabled() or teach.refine.isVisible() or teach.cards[0].isVisible())
    user.choose(teach.count, "3 sources")
    user.click(teach.mixture.record)
    assert not teach.alone.isEnabled()
    user.wait(lambda: not teach.mixture.take)

    result = learn(user)
    assert "Saved as “3 discovered”" in result and "no score" in result and "dB" not in result
    user.wait(
        lambda: host.controller.playing.preset.sources == ("source-1", "source-2", "source-3")
    )
    assert window.session.host is host
    user.click(teach.alone)
    assert teach.cards[0].isVisible() and not teach.learn.isEnabled()
    takes = teach.mixture.lesson.examples
    user.close()
    assert user.open(load_settings()).teach.mixture.lesson.examples == takes


def test_a_take_keeps_what_follows_a_reopened_stream(user, files):
    window = user.open(preset="drums")
    user.play(files["guitar"])
    user.press("T")
    card = window.teach.cards[0]
    user.click(card.record)
    take = card.take
    user.wait(lambda: take.seconds)
    user.play(files["flute"])
    user.let_pass(0.3)
    user.click(card.record)
    durations = [soundfile.info(path).duration for path in card.lesson.examples]
    assert len(durations) == 2 and sum(durations) == pytest.approx(take.seconds)


def test_the_first_screen_sets_keep_or_remove_and_learning_sets_the_faders(user, files):
    window = user.open(preset="drums", lessons=[Lesson("flute", [str(files["flute"])])])
    window.teach.begin(False, "flute")
    card = window.teach.cards[0]
    assert card.reject.isChecked() and not card.keep.isChecked()
    assert "flute: +" in learn(user)
    assert window.session.console.preset.faders_db == (-90, 0)
    user.click(card.keep)
    learn(user)
    assert window.session.console.preset.faders_db == (0, -90)
