"""Chooses the lanes of a wave, for a kernel whose lanes do not communicate.

More lanes hide latency and share the scalar work; fewer keep values in registers and compile sooner.
"""

import math

from hsapy.compiler.cpu.optimised.layout import row_length
from hsapy.compiler.ir import Kernel
from hsapy.compiler.jobs import Shape

_LARGE = 600  # Varying operations.
_HUGE = 2000


def choose_lanes(kernel: Kernel, shape: Shape, vector_lanes: int) -> int:
    """`vector_lanes` words fit a register."""
    size = sum(not value.uniform for value in kernel.values())
    registers = 1 if size > _HUGE else 2 if size > _LARGE else 4
    lanes = registers * vector_lanes
    if row := row_length(shape):
        lanes = min(lanes, max(4 * row, vector_lanes))
    return min(lanes, widest(kernel, shape))


def widest(kernel: Kernel, shape: Shape) -> int:
    """Waves that the optimiser took to be full must stay so; and lanes beyond a small group are wasted."""
    items = math.prod(shape.group_size)
    if items % kernel.wave_size == 0:
        return min(items & -items, 64)
    return min(max(1 << (items - 1).bit_length(), 8), kernel.wave_size)
