"""The compile cache, from new processes: whatever its state, the answer is right."""

import ast
import os
import shutil
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import pytest

import rtsep
from rtsep.runtime.sources import kernel_sources

PROGRAM = """
import resource, sys
import numpy as np
from rtsep.dsp.functions import log
from rtsep.runtime.jit import kernel, on_first_compile
from rtsep.runtime.simd import splat, total

@kernel
def answer(x):
    return total(log(splat(x))) / 16

if "full" in sys.argv:
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
on_first_compile(lambda: print("compiled", end=" "))
print(round(answer(np.e**3), 3))
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    (tmp_path / "temp").mkdir()
    places = {"NUMBA_CACHE_DIR": tmp_path / "cache", "TMPDIR": tmp_path / "temp"}

    def run(*arguments):
        command = sys.executable, "-B", tmp_path / "program.py", *arguments
        return subprocess.check_output(command, env=os.environ | places, text=True).strip()

    return run


def test_a_full_disk_or_a_damaged_cache_costs_only_a_compile(run, tmp_path):
    assert [run("full"), run(), run()] == ["compiled 3.0", "compiled 3.0", "3.0"]
    (entry,) = tmp_path.glob("cache/rtsep/*/*")
    content = bytearray(entry.read_bytes())
    content[len(content) // 2] ^= 1
    entry.write_bytes(content)
    assert [run(), run()] == ["compiled 3.0", "3.0"]


def test_a_cache_that_cannot_be_made_moves_to_a_private_temporary_folder(run, tmp_path):
    (tmp_path / "cache").write_text("a file is in the way, even of root")
    assert [run(), run()] == ["compiled 3.0", "3.0"]
    (spare,) = (tmp_path / "temp").iterdir()
    assert spare.stat().st_mode & 0o077 == 0


def test_an_upgrade_runs_new_code_and_only_long_unused_versions_are_removed(run, tmp_path):
    shutil.copytree(Path(rtsep.__file__).parent, tmp_path / "rtsep")  # found before the real one
    assert run() == "compiled 3.0"
    (previous,) = (root := tmp_path / "cache/rtsep").iterdir()
    forgotten, foreign = root / "0123456789abcdef", root / "notes"
    for folder in (forgotten, foreign):
        folder.mkdir()
        os.utime(folder, (time.time() - 40 * 86400,) * 2)
    with (tmp_path / "rtsep/dsp/functions.py").open("a") as callee:
        callee.write("log = exp\n")
    assert float(run().removeprefix("compiled")) > 1e8
    assert [x.exists() for x in (previous, foreign, forgotten)] == [True, True, False]


def test_a_changed_limit_reaches_the_kernels_and_a_changed_command_costs_nothing(run, tmp_path):
    package = shutil.copytree(Path(rtsep.__file__).parent, tmp_path / "rtsep")
    (tmp_path / "program.py").write_text(
        PROGRAM.replace("total(log(splat(x))) / 16", "limits.LOUDEST_SAMPLE").replace(
            "import numpy as np", "import numpy as np\nfrom rtsep import limits"
        )
    )
    assert run() == "compiled 10000000000.0"
    with (package / "cli/main.py").open("a") as command:
        command.write("# changed\n")
    assert run() == "10000000000.0"
    with (package / "limits.py").open("a") as limits:
        limits.write("LOUDEST_SAMPLE = 5.0\n")
    assert run() == "compiled 5.0"


def test_the_key_follows_every_import_that_python_does():
    """It finds imports by a pattern, which another style of import could escape."""
    keyed = set(kernel_sources())
    for source in keyed:
        for node in ast.parse(source).body:
            if isinstance(node, ast.Import):
                assert not any(alias.name.startswith("rtsep") for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0
                if node.module.startswith("rtsep"):
                    assert Path(find_spec(node.module).origin).read_bytes() in keyed


ANNOUNCING = """
import numba
from rtsep.cli.terminal import announce_compiling

announce_compiling()
numba.njit(lambda: 1)()
"""


def test_compiling_is_announced_by_the_first_command_only(tmp_path):
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    arguments = sys.executable, "-c", ANNOUNCING
    said = [subprocess.check_output(arguments, env=env, stderr=subprocess.STDOUT) for _ in range(2)]
    assert said[0].startswith(b"Compiling") and not said[1]
