"""The engine as object files that need neither Python nor the machine that made them."""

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


def symbol(processor: str) -> str:
    return f"run_{processor.replace('-', '_')}"


@cache
def _engine_ir() -> tuple[str, str]:
    """LLVM's portable form of `entry.run` with all that it calls, and its name in there."""
    compiled = numba.cfunc(entry.SIGNATURE, **OPTIONS)(entry.run)  # the cache would lose the IR
    # The wrapper reports to Python, so the glue calls the function inside it.
    return compiled.inspect_llvm(), compiled.native_name.removeprefix("cfunc.")


def _emit(triple: str, processor: str) -> bytes:
    text, name = _engine_ir()
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple(triple).create_target_machine(
        cpu=processor, opt=3, reloc="pic", codemodel="small"
    )
    module = llvm.parse_assembly(text)
    module.triple, module.data_layout = triple, str(machine.target_data)
    for value in (*module.functions, *module.global_variables):
        if value.name == name:
            value.name, value.linkage, value.visibility = symbol(processor), "external", "hidden"
        elif not value.is_declaration:
            value.linkage = "internal"
    passes = llvm.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    return machine.emit_object(module)


def object_code(triple: str, processor: str) -> bytes:
    """Made once for each version of the kernels, and again if zlib finds it damaged."""
    path = CACHE_FOLDER / f"plugin-{triple}-{processor}"
    with suppress(OSError, zlib.error):
        return zlib.decompress(path.read_bytes())
    code = _emit(triple, processor)
    with suppress(OutputError), replacing(path, force=True) as temporary:
        temporary.write_bytes(zlib.compress(code))
    return code
