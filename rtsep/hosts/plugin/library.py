"""Links the engine, a preset's states and a standard's glue into a shared library."""

import struct
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from rtsep.hosts.plugin import entry
from rtsep.hosts.plugin.compiler import compile_library, find_compiler
from rtsep.hosts.plugin.machine_code import object_code, symbol
from rtsep.hosts.plugin.packing import Pool
from rtsep.hosts.plugin.targets import System, Target, targets_of
from rtsep.preset.model import Preset
from rtsep.runtime.structs import LINE_BYTES

RATES = (
    *(8000, 12000, 16000, 24000, 32000, 48000, 64000, 96000, 192000),
    *(11025, 22050, 44100, 88200, 176400),
)
_CONSTANTS = {
    "LINE_BYTES": LINE_BYTES,
    "SIDES": entry.SIDES,
    "INPUT_SLOT": entry.INPUT_SLOT,
    "MIX_SLOT": entry.MIX_SLOT,
    "GAIN_SLOT": entry.GAIN_SLOT,
    "LATENCY_SLOT": entry.LATENCY_SLOT,
}
_OCTAL = [f"\\{byte:03o}" for byte in range(256)]
_FAT_MAGIC, _PAGE_BITS = 0xCAFEBABE, 14


def _literal(value: object) -> str:
    """As a C initialiser. Text is written in octal, so nothing in it can become code."""
    if isinstance(value, str):
        value = value.encode(errors="replace")
    if isinstance(value, bytes):
        return '"' + "".join(map(_OCTAL.__getitem__, value)) + '"'
    if isinstance(value, list | tuple):
        return "{" + ", ".join(map(_literal, value)) + "}"
    return repr(value)


def _state_tables(preset: Preset) -> dict[str, object]:
    states, spans, pool = [], list[list[int]](), Pool()
    for rate, channels in product(RATES, (1, 2)):
        state, first = entry.plan_state(preset, rate, channels), len(spans)
        spans += pool.add(state.buffer)
        latency = int(state.latency_samples)
        states.append((rate, channels, latency, len(state.buffer), first, len(spans)))
    return {"STATES": states, "SPANS": spans, "POOL": bytes(pool)}


def _engine_macros(target: Target) -> dict[str, str]:
    *newer, (baseline, _) = target.processors.items()
    choices = "".join(f"processor_level() >= {level} ? {symbol(x)} : " for x, level in newer)
    return {
        "ENGINES": ", ".join(map(symbol, target.processors)),
        "FASTEST_ENGINE": f"({choices}{symbol(baseline)})",
    }


def _link(command: list[str], target: Target, glue: str, macros: dict[str, str]) -> bytes:
    with TemporaryDirectory() as name:
        folder, inputs = Path(name), [Path(__file__).absolute().with_name(glue)]
        lines = (f"#define {key} {text}\n" for key, text in macros.items())
        (folder / "tables.h").write_text("".join(lines))
        for processor in target.processors:
            inputs.append(Path(f"{processor}.o"))
            (folder / inputs[-1]).write_bytes(object_code(target.llvm_triple, processor))
        return compile_library(command, inputs, folder)


def _universal(libraries: list[bytes]) -> bytes:
    """Mach-O's container for several architectures: a big-endian index, then each on a new page."""
    index, body = struct.pack(">2I", _FAT_MAGIC, len(libraries)), bytes(1 << _PAGE_BITS)
    for library in libraries:
        body += bytes(-len(body) % (1 << _PAGE_BITS))
        processor = struct.unpack_from("<2I", library, 4)  # its type and subtype
        index += struct.pack(">5I", *processor, len(body), len(library), _PAGE_BITS)
        body += library
    return index + body[len(index) :]


def link(preset: Preset, glue: str, tables: dict[str, object], system: System) -> bytes:
    """`glue` is a C file of this package, which gets each of `tables` as a macro."""
    commands = {target: find_compiler(target) for target in targets_of(system)}
    tables = tables | _CONSTANTS | _state_tables(preset)
    macros = {name: _literal(value) for name, value in tables.items()}
    libraries = [
        _link(command, target, glue, macros | _engine_macros(target))
        for target, command in commands.items()
    ]
    return _universal(libraries) if system == "macos" else libraries[0]
