"""A file or a clip as the input, with no device and through a real JACK server."""

import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import soundfile
from conftest import RATE
from jack_server import studio, wait_until
from test_live import heard, lag

import rtsep
from rtsep.dsp.scores import si_sdr_db
from rtsep.hosts.player import Player
from rtsep.hosts.tracks import FileTrack, MemoryTrack


def listen(player):
    """A function that gives the input so far, as the stems' sum."""
    blocks = [np.zeros((0, player.track.channels), np.float32)]
    player.controller.add_listener(lambda _, stems: blocks.append(stems.sum(axis=0)))
    return lambda: np.concatenate(blocks)[player.controller.latency_samples :]


def test_a_file_loops_without_losing_a_sample(trio, mixture, tmp_path):
    stereo = np.outer(mixture[:12345], [1, -0.5]).astype(np.float32)
    soundfile.write(tmp_path / "loop.wav", stereo, 44100, "FLOAT")
    player = Player(trio, FileTrack(tmp_path / "loop.wav"))
    played = listen(player)
    with player:
        wait_until(lambda: len(played()) > 3 * len(stereo))
    assert np.allclose(played()[: 3 * len(stereo)], np.tile(stereo, (3, 1)), atol=1e-6)
    assert (player.controller.sample_rate, player.failure) == (44100, None)
    assert (player.status().dropouts, player.status().lost_seconds) == (0, 0)


@pytest.mark.parametrize("kind", ["clip", "wav", "flac"])
def test_seeking_lands_where_it_was_asked_and_leaves_no_gap(trio, tmp_path, kind):
    seconds = np.arange(100 * 8000, dtype=np.float32)[:, None] / 8000
    track = MemoryTrack(0.1 + seconds / 200, 8000)  # each sample tells the time
    if kind != "clip":
        soundfile.write(tmp_path / f"clock.{kind}", 0.1 + seconds / 200, 8000, "PCM_24")
        track = FileTrack(tmp_path / f"clock.{kind}")
    player = Player(trio, track, start_seconds=20)
    played = listen(player)
    with player:
        wait_until(lambda: len(played()))
        player.seek(70)
        wait_until(lambda: played()[-1] > 0.4 and player.position_seconds > 69)
        player.seek(1000)  # past the end, which starts over
        wait_until(lambda: played()[-1] < 0.15)
    times = (played()[:, 0] - 0.1) * 200
    landings = [times[0], *times[np.flatnonzero(np.abs(np.diff(times)) > 0.01) + 1]]
    assert landings[:2] == pytest.approx([20, 70], abs=0.6)  # a packet's length at this rate
    assert landings[-1] == pytest.approx(0, abs=0.01)
    assert (player.failure, player.status().dropouts) == (None, 0)


def test_a_long_file_is_not_read_into_memory(trio, tmp_path):
    soundfile.write(tmp_path / "long.flac", np.zeros(600 * RATE, np.int16), RATE)
    tracemalloc.start()
    with Player(trio, FileTrack(tmp_path / "long.flac"), start_seconds=300) as player:
        wait_until(lambda: player.position_seconds > 300.2)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert player.track.seconds == 600
    assert peak_bytes < 30e6  # decoded, it would take 115 MB


def test_bad_files_are_refused_and_a_vanished_one_ends_the_playing(trio, mixture, tmp_path):
    (tmp_path / "notes.wav").write_text("not audio at all")
    os.mkfifo(tmp_path / "pipe")
    for name, cause in [
        ("notes.wav", "not audio"),
        ("none.wav", "No such"),
        ("pipe", "not a file"),
    ]:
        with pytest.raises(rtsep.AudioError, match=cause):
            FileTrack(tmp_path / name)
    soundfile.write(tmp_path / "short.wav", mixture[:4800], RATE)
    with Player(trio, FileTrack(tmp_path / "short.wav")) as player:
        (tmp_path / "short.wav").unlink()
        wait_until(lambda: player.failure)
    assert "No such file" in str(player.failure)


PLAY = """
import sys, time, pathlib, rtsep
from rtsep.hosts.player import Player
from rtsep.hosts.devices.listing import find_device
from rtsep.hosts.tracks import FileTrack

track = FileTrack(pathlib.Path(sys.argv[1]))
with Player(rtsep.load_preset("drums"), track, find_device("spk", "output")) as player:
    while not player.failure:
        time.sleep(0.05)
print(player.failure)
"""


def test_a_file_is_heard_at_the_outputs_rate_until_the_output_is_lost(tmp_path):
    def chirp(rate):
        t = np.arange(2 * rate) / rate
        return 0.3 * np.sin(2 * np.pi * (200 * t + 900 * t**2))

    soundfile.write(tmp_path / "chirp.wav", chirp(22050), 22050, "FLOAT")
    with studio(np.zeros(1), tmp_path) as (env, server):
        arguments = [sys.executable, "-c", PLAY, tmp_path / "chirp.wav"]
        process = subprocess.Popen(arguments, env=os.environ | env, stdout=subprocess.PIPE)
        wait_until(lambda: process.poll() is not None or len(heard(tmp_path)) > RATE)
        server.terminate()
        assert b"Lost 'spk'" in process.communicate(timeout=60)[0]
    played, excerpt = heard(tmp_path), chirp(RATE)[RATE // 4 : RATE // 2]
    assert si_sdr_db(played[lag(played[:, 1], excerpt) :, 1][: len(excerpt)], excerpt) > 60
