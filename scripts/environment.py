"""Install rtsep into .venv, on any system. With --dev, also what the tests need."""

import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).absolute().parents[1]
# Where one of these has no wheel, pip's refusal is clearer than its attempt to compile.
WHEELS_ONLY = "av,llvmlite,numba,PyQt5,soxr"


def main(is_dev: bool) -> int:
    folder, wanted = ROOT / ".venv", (ROOT / "pyproject.toml").read_bytes()
    # The stamp holds what was asked for, so a second run costs nothing until that changes.
    stamp = folder / ("installed--dev" if is_dev else "installed")
    if stamp.exists() and stamp.read_bytes() == wanted:
        return 0
    print(f"Installing rtsep into {folder}", file=sys.stderr)
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    venv.create(folder, symlinks=sys.platform != "win32", with_pip=True)
    install = [str(python), "-m", "pip", "install", "--quiet", "--only-binary", WHEELS_ONLY]
    target = ".[dev]" if is_dev else ".[export]"
    if failure := subprocess.call([*install, "--editable", target], cwd=ROOT, stdout=sys.stderr):
        return failure
    stamp.write_bytes(wanted)
    return 0


if __name__ == "__main__":
    sys.exit(main("--dev" in sys.argv))
