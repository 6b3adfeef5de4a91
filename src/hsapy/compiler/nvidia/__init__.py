"""The NVIDIA back end: a lane is a thread, and a wave of 32 is a warp. `abi.cuda_launch` says how to launch it."""

import math

from hsapy.compiler import llvm
from hsapy.compiler.ir import Kernel
from hsapy.compiler.jobs import Binary, CompileError, Shape
from hsapy.compiler.nvidia.products import expand_products
from hsapy.compiler.nvidia.thread import Thread
from hsapy.compiler.passes.editing import remove_dead
from hsapy.compiler.passes.flow import Flow
from hsapy.compiler.passes.layout import lanes_communicate, lay_out, place_work_items
from hsapy.compiler.passes.optimise import fix_sizes, optimise, simplify
from hsapy.compiler.passes.pauses import insert_pauses
from hsapy.compiler.passes.uniformity import mark_uniform
from hsapy.compiler.passes.variables import promote

__all__ = ["compile_kernel", "llvm_text"]

WARP = 32
_PASSES = ("O3",)


def compile_kernel(kernel: Kernel, shape: Shape) -> Binary:
    """The kernel is used up. The image is PTX."""
    text, threads, parameter_bytes = _emit(kernel, shape)
    ptx = llvm.assembly(text, shape.architecture, _PASSES)
    return Binary("nvidia", ptx.encode(), 0, threads, 0, parameter_bytes, 0, tuple(kernel.sites))


def llvm_text(kernel: Kernel, shape: Shape) -> str:
    return llvm.optimised_text(_emit(kernel, shape)[0], shape.architecture, _PASSES)


def _emit(kernel: Kernel, shape: Shape) -> tuple[str, int, int]:
    """Lanes that communicate keep their masks and move as one. Others go their own ways, as waves of one lane."""
    if kernel.form == "lane" and not lanes_communicate(kernel):
        fix_sizes(kernel, shape)
        insert_pauses(kernel)
        promote(kernel, Flow(kernel))
        remove_dead(kernel)
    else:
        if kernel.wave_size == WARP:
            expand_products(kernel)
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
    workers = layout.waves * layout.lanes if together else math.prod(shape.group_size)
    threads = workers + -workers % WARP if shape.resident else workers
    thread = Thread(kernel, shape)
    return thread.text(workers, threads), threads, thread.parameter_bytes
