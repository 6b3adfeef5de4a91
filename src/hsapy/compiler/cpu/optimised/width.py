"""Chooses the lanes of a wave, for a kernel whose lanes do not communicate.

More lanes hide latency and share the scalar work. Fewer keep values in registers, and compile sooner. Code that
mostly follows indices is quickest with one lane.
"""

import math

from hsapy.compiler.cpu.optimised.strides import Strides
from hsapy.compiler.ir import Access, Kernel, Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.jobs import Shape
from hsapy.compiler.passes.facts import Facts
from hsapy.compiler.passes.flow import Flow, Loop
from hsapy.compiler.passes.layout import lay_out, row_length

_MOST_VECTORS = 2400  # Machine instructions for all varying operations, beyond which LLVM gets slow.
_ACCESS_SIZE = 4  # In operations, with its rare path.
_TURNS = 16  # Taken for every loop.
_BUSY_SHARE = 0.55  # Of the lanes in a divergent loop.

# Rough cycles for one work-item.
_SCALAR_OPERATION = 0.3
_SCALAR_BRANCH = 0.7
_SCALAR_SUSPENSION = 6
_VECTOR_OPERATION = 0.4  # For a register's worth.
_LANE_BY_LANE = 2.2
_SLOW = {ar.FDIV: 10, ar.FSQRT: 14, ar.UDIV: 25, ar.SDIV: 25, ar.UREM: 25, ar.SREM: 25}  # As so many operations.


def widest(kernel: Kernel, shape: Shape) -> int:
    """Waves that the optimiser took to be full must stay so; and lanes beyond a small group are wasted."""
    items = math.prod(shape.group_size)
    if items % kernel.wave_size == 0:
        return min(items & -items, 64)
    return min(1 << (items - 1).bit_length(), kernel.wave_size)


def choose_lanes(kernel: Kernel, shape: Shape, vector_lanes: int, registers: int) -> int:
    """`vector_lanes` words fit a register."""
    most = min(4 * vector_lanes, widest(kernel, shape), max(4 * (row_length(shape) or 64), vector_lanes))
    flow = Flow(kernel)
    strides = Strides(kernel, lay_out(shape, most), Facts(kernel.wave_size, shape.group_size))
    if most == 1 or _scalar_cost(flow) < _vector_cost(flow, strides, min(vector_lanes, most)):
        return 1
    size = sum(_size(value) for value in kernel.values() if not strides.likely(value))
    carried = max(
        (sum(_words(phi) for phi in loop.header.phis if not strides.exact(phi)) for loop in flow.loops), default=0
    )
    lanes = most
    while lanes > vector_lanes and (
        lanes // vector_lanes * carried > 1.5 * registers or lanes // vector_lanes * size > _MOST_VECTORS
    ):
        lanes //= 2
    return lanes


def _words(value: Value) -> int:
    return -(-value.bits // 32)


def _size(value: Value) -> int:
    return _ACCESS_SIZE if isinstance(value.attribute, Access) else _words(value)


def _scalar_cost(flow: Flow) -> float:
    total = 0.0
    for block in flow.blocks:
        cost = _SCALAR_BRANCH * bool(block.condition)
        for value in block.values:
            if value.operation in (op.BARRIER, op.PAUSE):
                cost += _SCALAR_SUSPENSION
            elif not value.uniform or flow.loop_of[block]:
                cost += _SCALAR_OPERATION * _SLOW.get(value.operation, 1)
        total += cost * _TURNS ** (loop.depth if (loop := flow.loop_of[block]) else 0)
    return total


def _vector_cost(flow: Flow, strides: Strides, vector_lanes: int) -> float:
    total = 0.0
    for block in flow.blocks:
        cost = 0.0
        for value in block.values:
            if isinstance(value.attribute, Access) and (value.attribute.atomic or not strides.likely(value.args[0])):
                cost += _LANE_BY_LANE if _is_scattered(value.args[0]) else _LANE_BY_LANE / 2
            elif not strides.likely(value):
                cost += _VECTOR_OPERATION * _SLOW.get(value.operation, 1) * max(_words(value), 1) / vector_lanes
        total += cost * _weight(flow.loop_of[block], strides)
    return total


def _is_scattered(address: Value, depth: int = 12) -> bool:
    """Whether it follows data. An address that follows only ids often turns out to be a run."""
    if address.uniform or address.operation is op.LOCAL_ID:
        return False
    return address.operation.kind != "pure" or not depth or any(_is_scattered(arg, depth - 1) for arg in address.args)


def _weight(loop: Loop | None, strides: Strides) -> float:
    weight = 1.0
    while loop:
        masks = [phi for phi in loop.header.phis if phi.bits == 1 and not strides.exact(phi)]
        weight *= _TURNS / _BUSY_SHARE if masks else _TURNS
        loop = loop.parent
    return weight
