import os
import subprocess
import sys

import numpy as np
import platformdirs
import pytest
from hypothesis import settings

import rtsep
from rtsep.evaluation.piece import synthesise

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

RATE = 48000


@pytest.fixture(scope="session")
def examples():
    return synthesise(10, RATE, seed=1)


@pytest.fixture(scope="session")
def truth():
    return synthesise(4, RATE, seed=2)


@pytest.fixture(scope="session")
def mixture(truth):
    mixture = np.sum(list(truth.values()), axis=0)
    mixture.flags.writeable = False
    return mixture


@pytest.fixture(scope="session")
def trio(examples):
    """Plain NMF, with the phase model on."""
    return rtsep.learn(examples, RATE, network=False).with_settings(kappa=0.5)


@pytest.fixture(scope="session")
def only_flute(examples):
    """The teachable network, shown one example."""
    return rtsep.learn({"flute": examples["flute"]}, RATE, keep=["flute"])


@pytest.fixture(scope="session")
def trio_path(trio, tmp_path_factory):
    return trio.save(tmp_path_factory.mktemp("presets") / "trio.rtsep")


def move_user_folders(monkeypatch, root):
    """By the variables that platformdirs reads on each system. Commands inherit them."""
    for variable, folder in {
        "XDG_DATA_HOME": "data",
        "XDG_CONFIG_HOME": "config",
        "XDG_MUSIC_DIR": "music",
        "WIN_PD_OVERRIDE_LOCAL_APPDATA": "data",
        "WIN_PD_OVERRIDE_APPDATA": "config",
        "WIN_PD_OVERRIDE_MYMUSIC": "music",
    }.items():
        monkeypatch.setenv(variable, str(root / folder))


@pytest.fixture(scope="session", autouse=True)
def shared_folders(tmp_path_factory):
    """Fixtures that outlast one test must not see the user's files either."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        # On Windows the compile cache would move too, and every command would compile anew.
        cache = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir()
        monkeypatch.setenv("NUMBA_CACHE_DIR", cache)
        move_user_folders(monkeypatch, tmp_path_factory.mktemp("user"))
        yield


@pytest.fixture(autouse=True)
def own_library(tmp_path, monkeypatch):
    """No test sees or changes the user's presets, settings or recordings, or another test's."""
    move_user_folders(monkeypatch, tmp_path)


def command(*arguments):
    return [sys.executable, "-m", "rtsep", *map(str, arguments)]


@pytest.fixture
def cli(tmp_path):
    """Runs the real command in `tmp_path`. With `error`, it must fail in one line that says so."""

    def run(*arguments, error=None, env=None):
        result = subprocess.run(
            command(*arguments),
            cwd=tmp_path,
            env=os.environ | (env or {}),
            capture_output=True,
            encoding="utf-8",
            timeout=240,
        )
        if error is None:
            assert result.returncode == 0, result.stderr
        else:
            lines = [
                line for line in result.stderr.splitlines() if not line.startswith("Compiling")
            ]
            assert result.returncode != 0
            assert len(lines) == 1, result.stderr
            assert error in lines[0]
        return result.stdout

    return run
