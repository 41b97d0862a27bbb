"""Folders in, folders out, and running again."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile
from conftest import command
from media import SOUND, ffmpeg, separate, tree

import rtsep
from rtsep.engine.mixer import Faders
from rtsep.offline.files import Request
from rtsep.offline.options import SeparationOptions
from rtsep.offline.stem_folder import write_stems


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def take(name, frames=800):
    """Its length tells it from the others."""
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(name, np.random.default_rng(0).uniform(-0.1, 0.1, frames), 8000)


def lengths(folder):
    return {name: soundfile.info(Path(folder, name)).frames for name in tree(folder)}


def stamps(folder):
    return {name: Path(folder, name).stat().st_mtime_ns for name in tree(folder)}


@pytest.mark.parametrize(("options", "end"), [("", "/drums.wav"), ("--mix", ".wav")])
def test_the_tree_is_mirrored_and_a_rerun_does_only_what_is_missing(options, end):
    take("in/tue/take.wav", 2)
    separate(arguments := f"in --solo drums -o out {options}")
    before = stamps("out")
    take("in/mon/take.wav", 1)
    assert "tue/take.wav was done already" in separate(arguments)
    assert lengths("out") == {f"mon/take{end}": 1, f"tue/take{end}": 2}
    assert before.items() < stamps("out").items()

    os.rename("in", "moved")
    assert "2 files were done already" in separate(arguments.replace("in", "moved", 1))
    os.rename("moved", "in")
    take("in/mon/take.wav", 3)
    assert "already exists" in separate(arguments, status=1)
    assert "already exists" in separate(arguments, "--gain", "drums=1", status=1)
    separate(arguments, "--force")
    assert lengths("out") == {f"mon/take{end}": 3, f"tue/take{end}": 2}


def test_a_deleted_stem_is_written_again_and_an_edited_one_is_left():
    take("a.wav")
    separate("a.wav -o out")
    os.remove("out/a/drums.wav")
    take("out/a/rest.wav", 5)
    separate("a.wav -o out")
    assert lengths("out") == {"a/drums.wav": 800, "a/rest.wav": 5}
    assert "done already" in separate("a.wav -o out")


def test_a_newcomer_never_takes_another_inputs_name():
    take("in/take.wav", 1)
    separate("in --solo drums -o out")
    take("in/take.flac", 2)
    separate("in --solo drums -o out --force")
    separate("in/take.flac --solo drums -o out --force")
    assert lengths("out") == {"take/drums.wav": 1, "take-2/drums.wav": 2}


def test_video_and_linked_folders_are_found_and_the_rest_is_named(caplog):
    take("elsewhere/a.WAV")
    Path("in").mkdir()
    for name in "b.ts", "c.flv", "d.mpg":
        ffmpeg(f"{SOUND} -t 0.3 -ar 44100", f"in/{name}")
    shutil.copy("in/b.ts", "in/e.mts")
    for name in "._a.wav", "notes.txt":
        Path("in", name).touch()
    Path("in/link").symlink_to("../elsewhere")
    Path("elsewhere/up").symlink_to("..")
    separate("in --solo drums -o out")
    assert tree("out") == [f"{name}/drums.wav" for name in ("b", "c", "d", "e", "link/a")]
    assert caplog.messages == ["Left out what is not audio or video by its name: .txt."]


def test_results_inside_the_input_are_not_separated_again():
    take("in/a.wav")
    for options in 2 * ["-o in", "-o in/stems", "--mix -o in/clean"]:
        separate(f"in --solo drums {options}")
    assert tree("in") == ["a.wav", "a/drums.wav", "clean/a.wav", "stems/a/drums.wav"]
    separate("in/stems --solo rest -o again")
    assert tree("again") == ["a/drums/rest.wav"]


def test_a_stems_folder_holds_one_run_and_loses_nothing_of_the_users():
    take("a.wav")
    separate("a.wav -o out")
    take("out/a/my bounce.wav")
    assert "another run" in separate("a.wav -p speech -o out", status=1)
    separate("a.wav -p speech --format flac -o out --force")
    assert tree("out/a") == ["my bounce.wav", "noise.flac", "speech.flac"]
    take("out/a/noise.flac", 5)
    assert "noise.flac, which would pass" in separate("a.wav -o out --force", status=1)
    take("mine/a/vocals.wav")
    assert "vocals.wav, which would pass" in separate("a.wav -o mine --force", status=1)


def test_two_runs_at_once_do_not_share_a_stems_folder():
    def rival(fraction):
        take("out/vocals.wav")

    take("a.wav", 80000)
    request = Request(SeparationOptions(rtsep.load_preset("drums"), live=True))
    with pytest.raises(rtsep.OutputError, match="meanwhile"):
        write_stems(Path("a.wav"), Path("out"), request, on_progress=rival)
    assert tree("out") == ["vocals.wav"]


def test_a_source_that_a_method_does_not_find_is_named_with_the_file():
    soundfile.write("a.wav", np.random.default_rng(0).laplace(0, 0.05, (16000, 2)), 8000)
    request = Request(SeparationOptions(method="ica"), Faders({}, soloed={"source-3"}))
    with pytest.raises(rtsep.AudioError, match=r"a\.wav: There is no source 'source-3'"):
        write_stems(Path("a.wav"), Path("out"), request)


def test_no_stem_replaces_an_input():
    take("a.wav")
    take("a/drums.wav", 5)
    assert "is an input" in separate("a.wav a/drums.wav -o . --force", status=1)
    assert soundfile.info("a/drums.wav").frames == 5


def test_running_out_of_memory_stops_one_file_and_leaves_nothing(monkeypatch):
    def stems(self, audio, *arguments, real=SeparationOptions.stems):
        for block in real(self, audio, *arguments):
            yield block
            if audio.path.name == "big.wav":
                raise MemoryError

    monkeypatch.setattr(SeparationOptions, "stems", stems)
    take("in/deep/big.wav")
    take("in/small.wav")
    assert "big.wav: There is not enough memory" in separate("in -o out", status=1)
    assert os.listdir("out") == ["small"]


def test_a_closed_terminal_leaves_nothing():
    take("a.wav", 8000 * 600)
    hears_hangups = lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)  # noqa: E731
    arguments = command("separate", "a.wav", "-p", "drums", "-o", "out")
    with subprocess.Popen(arguments, preexec_fn=hears_hangups) as process:
        while process.poll() is None and not list(Path().glob("out/a/*.part")):
            time.sleep(0.01)
        process.send_signal(signal.SIGHUP)
    assert (process.returncode, os.listdir()) == (130, ["a.wav"])
