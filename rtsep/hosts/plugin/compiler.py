"""The C compiler: the `export` extra's Zig for any system, or Linux's own for Linux."""

import os
import shlex
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

from rtsep.errors import OutputError
from rtsep.hosts.plugin.targets import THIS_SYSTEM, Target

_FLAGS = "-std=c11 -O2 -s -shared -fPIC -fvisibility=hidden"
_SYSTEM_FLAGS = {
    "linux": "-Wl,--no-undefined,-z,noexecstack",
    "windows": "",
    "macos": "-Wl,-undefined,error",
}
_NO_CONSOLE = getattr(subprocess, "CREATE_NO_WINDOW", 0)  # the window has none to lend on Windows
_EXTRA = 'in rtsep\'s folder, run: pip install ".[export]"'


def find_compiler(target: Target) -> list[str]:
    """The command, with its flags. `CC` chooses Linux's own."""
    flags = [*_FLAGS.split(), *_SYSTEM_FLAGS[target.system].split()]
    is_native = target.system == THIS_SYSTEM == "linux"
    chosen = shlex.split(os.environ.get("CC", "")) if is_native else []
    if not chosen and (zig := find_spec("ziglang")):
        program = Path(str(zig.origin)).with_name("zig")
        return [str(program), "cc", "-target", target.zig_triple, *flags]
    if not is_native:
        raise OutputError(f"Making this plugin needs the export extra; {_EXTRA}")
    command = chosen or ["cc"]
    if not shutil.which(command[0]):
        raise OutputError(
            f"Making a plugin needs a C compiler, and {command[0]!r} is missing. The export extra "
            f"has one; {_EXTRA}"
        )
    return [*command, *flags]


def compile_library(command: list[str], inputs: list[Path], folder: Path) -> bytes:
    """`folder` has the generated header, and takes whatever else the linker writes."""
    library = folder / "rtsep.library"
    result = subprocess.run(
        [*command, "-I.", *inputs, "-lm", "-o", library.name],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
        creationflags=_NO_CONSOLE,
    )
    if result.returncode:
        asides = "In file included", "warning"
        lines = (x for x in result.stderr.splitlines() if not x.startswith(asides))
        raise OutputError(
            f"The C compiler or its linker failed: {next(lines, 'no message').strip()}"
        )
    return library.read_bytes()
