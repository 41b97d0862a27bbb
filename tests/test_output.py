"""Nothing of the user's is lost, and nothing of a failed run is left."""

import os
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

import rtsep
from rtsep.cli.main import cli
from rtsep.output import replacing

NOISE = np.random.default_rng(0).uniform(-0.1, 0.1, (8000, 5))


@pytest.mark.parametrize(
    "arguments",
    [
        "align a.wav b.wav -o ./a.wav",
        "align a.wav link.wav -o b.wav",
        "learn x=a.wav y=b.wav -o ./b.wav",
        "learn x=. -o ./b.wav",
        "learn --from ./b.wav x=a.wav -o link.wav",
        "learn --discover 2 a.wav -o ./a.wav",
    ],
)
def test_not_even_force_replaces_an_input(arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "a.wav", "b.wav":
        soundfile.write(name, NOISE[:, 0], 8000)
    os.symlink("b.wav", "link.wav")
    with pytest.raises(rtsep.OutputError, match="is an input"):
        CliRunner().invoke(cli, [*arguments.split(), "--force"], catch_exceptions=False)


def test_align_writes_no_more_channels_than_can_be_separated(tmp_path):
    soundfile.write(path := str(tmp_path / "five.wav"), NOISE, 8000)
    result = CliRunner().invoke(cli, ["align", path, path, "-o", str(tmp_path / "ten.wav")])
    assert "10 channels" in str(result.exception)


def test_a_failure_leaves_no_folder_that_it_made(tmp_path):
    (mine := tmp_path / "mine").mkdir()
    with pytest.raises(KeyboardInterrupt), replacing(mine / "new/deep/a", force=False):
        raise KeyboardInterrupt
    assert list(tmp_path.rglob("*")) == [mine]


def test_the_next_run_removes_a_killed_runs_files_and_no_others(tmp_path):
    code = (
        "import os, pathlib; from rtsep.output import replacing\n"
        "with replacing(pathlib.Path('a'), force=False): os._exit(0)"
    )
    (tmp_path / ".download.part").touch()
    with replacing(tmp_path / "b", force=False):
        subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
        assert len(list(tmp_path.glob("*.part"))) == 3
        with replacing(tmp_path / "c", force=False):
            pass
    assert {path.name for path in tmp_path.iterdir()} == {".download.part", "b", "c"}


def test_a_transposed_array_gets_a_hint():
    with pytest.raises(rtsep.ParameterError, match="transpose"):
        rtsep.separate(NOISE.T, 8000, method="ica")
