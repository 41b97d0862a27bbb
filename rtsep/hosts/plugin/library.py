"""Links the engine, a preset's states and a standard's glue into a shared library."""

import os
import shlex
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from rtsep.errors import OutputError
from rtsep.hosts.plugin.entry import plan_state
from rtsep.hosts.plugin.machine_code import PROCESSORS, object_code, symbol
from rtsep.hosts.plugin.packing import Pool
from rtsep.hosts.plugin.variants import MIXES
from rtsep.output import replacing
from rtsep.preset.model import Preset

RATES = (
    *(8000, 12000, 16000, 24000, 32000, 48000, 64000, 96000, 192000),
    *(11025, 22050, 44100, 88200, 176400),
)
_FLAGS = "-std=c11 -O2 -s -shared -fPIC -fvisibility=hidden -Wl,--no-undefined,-z,noexecstack"


def _literal(value: object) -> str:
    """As a C initialiser. Text is written in octal, so nothing in it can become code."""
    if isinstance(value, str):
        return '"' + "".join(f"\\{byte:03o}" for byte in value.encode(errors="replace")) + '"'
    if isinstance(value, list | tuple):
        return "{" + ", ".join(map(_literal, value)) + "}"
    return repr(int(value) if isinstance(value, bool) else value)


def _compiler() -> list[str]:
    if sys.platform != "linux":
        raise OutputError("Plugins are made on Linux, for Linux; here, use `rtsep pipe`.")
    command = shlex.split(os.environ.get("CC", "")) or ["cc"]
    if not shutil.which(command[0]):
        raise OutputError(
            f"Making a plugin needs a C compiler, and {command[0]!r} is missing; "
            "on Debian or Ubuntu: sudo apt install gcc libc6-dev"
        )
    return command


def _state_tables(preset: Preset, pool: Pool) -> dict[str, object]:
    states, spans = [], list[list[int]]()
    for rate, variant in product(RATES, MIXES):
        buffer, first = plan_state(preset, rate, variant.channels).buffer, len(spans)
        spans += pool.add(buffer)
        states.append((rate, variant.channels, len(buffer), first, len(spans)))
    return {"STATES": states, "SPANS": spans}


def _header(tables: dict[str, object]) -> str:
    choices = (
        "".join(f'__builtin_cpu_supports("{feature}") && ' for feature in features)
        + f"1 ? {symbol(processor)} : "
        for processor, features in PROCESSORS.items()
    )
    macros = {name: _literal(value) for name, value in tables.items()} | {
        "ENGINES": ", ".join(map(symbol, PROCESSORS)),
        "FASTEST_ENGINE": f"({''.join(choices)}NULL)",
    }
    return "".join(f"#define {name} {text}\n" for name, text in macros.items())


def link(preset: Preset, glue: str, tables: dict[str, object], path: Path, *, force: bool) -> None:
    """`glue` is a C file of this package, which gets each of `tables` as a macro."""
    command, pool = [*_compiler(), *_FLAGS.split()], Pool()
    with replacing(path, force=force) as temporary, TemporaryDirectory() as folder:
        Path(folder, "tables.h").write_text(_header(tables | _state_tables(preset, pool)))
        Path(folder, "pool.bin").write_bytes(bytes(pool))
        objects = {Path(folder, f"{x}.o").absolute(): object_code(x) for x in PROCESSORS}
        for object_path, code in objects.items():
            object_path.write_bytes(code)
        inputs = Path(__file__).absolute().with_name(glue), *objects
        result = subprocess.run(
            [*command, "-I.", *inputs, "-lm", "-o", temporary.absolute()],
            cwd=folder,
            capture_output=True,
            errors="replace",
        )
        if result.returncode:
            lines = (x for x in result.stderr.splitlines() if not x.startswith("In file included"))
            raise OutputError(
                f"The C compiler or its linker failed ({next(lines, 'no message').strip()}); "
                "on Debian or Ubuntu: sudo apt install gcc binutils libc6-dev"
            )
