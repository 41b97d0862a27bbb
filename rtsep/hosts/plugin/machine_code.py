"""The engine as object files that need neither Python nor the processor that made them."""

import platform
import zlib
from contextlib import suppress
from functools import cache

import numba
from llvmlite import binding as llvm

from rtsep.errors import OutputError
from rtsep.hosts.plugin import entry
from rtsep.output import replacing
from rtsep.runtime.cache import CACHE_FOLDER
from rtsep.runtime.jit import OPTIONS

# LLVM's name for a processor, and the features that tell it. The last is the baseline.
X86_LEVELS = {
    "x86-64-v4": ("avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"),
    "x86-64-v3": ("avx2", "bmi2", "fma"),
    "x86-64-v2": (),
}
PROCESSORS = X86_LEVELS if platform.machine() == "x86_64" else {"generic": ()}


def symbol(processor: str) -> str:
    return f"run_{processor.replace('-', '_')}"


@cache
def _engine_ir() -> tuple[str, str]:
    """LLVM's portable form of `entry.run` with all that it calls, and its name in there."""
    compiled = numba.cfunc(entry.SIGNATURE, **OPTIONS)(entry.run)  # the cache would lose the IR
    # The wrapper reports to Python, so the glue calls the function inside it.
    return compiled.inspect_llvm(), compiled.native_name.removeprefix("cfunc.")


def _emit(processor: str) -> bytes:
    text, name = _engine_ir()
    module = llvm.parse_assembly(text)
    for value in (*module.functions, *module.global_variables):
        if value.name == name:
            value.name, value.linkage, value.visibility = symbol(processor), "external", "hidden"
        elif not value.is_declaration:
            value.linkage = "internal"
    machine = llvm.Target.from_triple(module.triple).create_target_machine(
        cpu=processor, opt=3, reloc="pic", codemodel="small"
    )
    passes = llvm.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    return machine.emit_object(module)


def object_code(processor: str) -> bytes:
    """Made once for each version of the kernels, and again if zlib finds it damaged."""
    path = CACHE_FOLDER / f"plugin-{processor}"
    with suppress(OSError, zlib.error):
        return zlib.decompress(path.read_bytes())
    code = _emit(processor)
    with suppress(OutputError), replacing(path, force=True) as temporary:
        temporary.write_bytes(zlib.compress(code))
    return code
