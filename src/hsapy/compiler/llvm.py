"""LLVM text in; machine code or assembly out. No other module imports llvmlite.

A target is a `cpu.host.Cpu`, or an NVIDIA architecture such as "sm_90". Intrinsics need no declaration and no
type suffix. Each pass is "O1", "O2" or "O3", or one of llvmlite's: "sroa", "instruction_combine", "simplify_cfg".
"""

import functools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import llvmlite.binding as llvm

from hsapy.compiler.cpu.link import Image, link
from hsapy.compiler.jobs import CompileError

# The triple, the processor and the features.
_CPUS = {
    "x86-64-v3": ("x86_64-unknown-linux-gnu", "x86-64-v3", ""),
    "x86-64-v4": ("x86_64-unknown-linux-gnu", "x86-64-v4", "-prefer-256-bit"),
    "aarch64": ("aarch64-unknown-linux-gnu", "generic", ""),
}


def compile_image(text: str, target: str, passes: Sequence[str] = (), *, effort: int = 2) -> Image:
    """The code may call nothing outside itself. `effort` is the code generator's, from 0 to 3."""
    machine = _machine(target, effort)
    with _optimised(text, machine, passes) as module:
        return link(machine.emit_object(module))


def assembly(text: str, target: str, passes: Sequence[str] = (), *, effort: int = 2) -> str:
    """For NVIDIA, PTX."""
    machine = _machine(target, effort)
    with _optimised(text, machine, passes) as module:
        return str(machine.emit_assembly(module))


def optimised_text(text: str, target: str, passes: Sequence[str]) -> str:
    with _optimised(text, _machine(target, 2), passes) as module:
        return str(module)


@functools.cache
def _start_llvm() -> None:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    # Given a bitcast to its operand's own type, this rewrite of LLVM 22 can turn an operand of a phi into poison.
    llvm.set_option("hsapy", "-cgp-optimize-phi-types=false")


@functools.cache
def _machine(target: str, effort: int) -> Any:
    _start_llvm()
    triple, processor, features = _CPUS.get(target, ("nvptx64-nvidia-cuda", target, ""))
    machine = llvm.Target.from_triple(triple).create_target_machine(
        processor, features, opt=effort, reloc="pic", codemodel="small"
    )
    machine.set_asm_verbosity(False)
    return machine


@contextmanager
def _optimised(text: str, machine: Any, passes: Sequence[str]) -> Iterator[Any]:
    header = f'target triple = "{machine.triple}" target datalayout = "{machine.target_data}" '
    with llvm.create_context() as context:  # Types and constants last as long as their context.
        try:
            module = llvm.parse_assembly(header + text, context)
        except RuntimeError as error:
            raise CompileError(f"internal error: {error}") from None
        with module:
            try:
                module.verify()
            except RuntimeError as error:
                raise CompileError(f"internal error: invalid LLVM code: {error}") from None
            for name in passes:
                _run_pass(name, module, machine)
            yield module


def _run_pass(name: str, module: Any, machine: Any) -> None:
    standard = name in ("O1", "O2", "O3")
    tuning = llvm.create_pipeline_tuning_options(speed_level=int(name[1]) if standard else 2)
    tuning.loop_vectorization = tuning.slp_vectorization = tuning.loop_interleaving = False
    with llvm.create_pass_builder(machine, tuning) as builder:
        manager = builder.getModulePassManager() if standard else llvm.create_new_module_pass_manager()
        if not standard:
            getattr(manager, f"add_{name}_pass")()
        manager.run(module, builder)
        llvm.NewPassManager._dispose(manager)  # llvmlite's own `close` resolves to a method that frees nothing.
