"""The NVIDIA back end: a lane is a thread, and a wave of 32 is a warp. `abi.cuda_launch` says how to launch it."""

import math
from typing import NamedTuple

from hsapy.compiler import llvm
from hsapy.compiler.ir import Kernel
from hsapy.compiler.jobs import CompileError, Shape, Site
from hsapy.compiler.nvidia.thread import ENTRY, Thread
from hsapy.compiler.passes.editing import remove_dead
from hsapy.compiler.passes.flow import Flow
from hsapy.compiler.passes.layout import lanes_communicate, lay_out, place_work_items
from hsapy.compiler.passes.optimise import fix_sizes, optimise, simplify
from hsapy.compiler.passes.uniformity import mark_uniform
from hsapy.compiler.passes.variables import promote

__all__ = ["ENTRY", "Ptx", "compile_kernel", "llvm_text"]

WARP = 32
_PASSES = ("O3",)


class Ptx(NamedTuple):
    text: str  # Its kernel is called ENTRY.
    threads: int  # In a block.
    sites: tuple[Site, ...]


def compile_kernel(kernel: Kernel, shape: Shape, architecture: str, kernarg_bytes: int) -> Ptx:
    """For an architecture such as "sm_90", from sm_70 up. The kernel is used up."""
    text, threads = _emit(kernel, shape, kernarg_bytes)
    return Ptx(llvm.assembly(text, architecture, _PASSES), threads, tuple(kernel.sites))


def llvm_text(kernel: Kernel, shape: Shape, architecture: str, kernarg_bytes: int) -> str:
    return llvm.optimised_text(_emit(kernel, shape, kernarg_bytes)[0], architecture, _PASSES)


def _emit(kernel: Kernel, shape: Shape, kernarg_bytes: int) -> tuple[str, int]:
    """Lanes that communicate keep their masks and move as one. Others go their own ways, as waves of one lane."""
    if kernel.form == "lane" and not lanes_communicate(kernel):
        fix_sizes(kernel, shape)
        promote(kernel, Flow(kernel))
        remove_dead(kernel)
    else:
        kernel = optimise(kernel, shape)
    together = lanes_communicate(kernel)
    if together and kernel.wave_size != WARP:
        raise CompileError(f"kernel {kernel.name!r}: waves of {kernel.wave_size} lanes cannot run on an NVIDIA GPU")
    layout = lay_out(shape, WARP if together else 1)
    place_work_items(kernel, shape, layout)
    if kernel.form == "wave":
        mark_uniform(kernel)
        for _ in range(1 if together else 3):
            simplify(kernel, shape.group_size)
    threads = layout.waves * layout.lanes if together else math.prod(shape.group_size)
    return Thread(kernel, shape.private_bytes, kernarg_bytes).text(threads), threads
