"""Chooses the lanes of a wave, for a kernel whose lanes do not communicate.

More lanes hide latency and share the scalar work. Fewer keep values in registers, and compile sooner. Code that
mostly follows indices is quickest with one lane.
"""

import math

from hsapy.compiler.cpu.optimised.accesses.addresses import follows_data
from hsapy.compiler.cpu.optimised.accesses.walks import find_walks
from hsapy.compiler.cpu.optimised.machines import Machine
from hsapy.compiler.cpu.optimised.strides import Strides
from hsapy.compiler.ir import Access, Kernel, Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.jobs import Shape
from hsapy.compiler.passes.facts import Facts
from hsapy.compiler.passes.flow import Flow, Loop
from hsapy.compiler.passes.layout import lay_out, row_length

_MOST_VECTORS = 4000  # Machine instructions for all varying operations, beyond which LLVM gets slow.
_ACCESS_SIZE = 4  # In operations, with its rare path.
_TURNS = 16  # Taken for every loop.
_MOST_CHAINS = 8
_MOST_WALKERS = 16  # More lanes that each read a row of their own would evict each other's lines.
_BUSY_SHARE = 0.55  # Of the lanes in a divergent loop.

# Rough cycles for one work-item.
_SCALAR_OPERATION = 0.3
_SCALAR_BRANCH = 0.7
_SCALAR_SUSPENSION = 6
_VECTOR_OPERATION = 0.4  # For a register's worth.
_WALK = 0.5
_GATHER = 1.5
_LANE_BY_LANE = 2.2
_FILLING_ROWS = 4  # Lanes that each write a row of their own evict each other's lines, if the pitch is round.
_SLOW = {ar.FDIV: 10, ar.FSQRT: 14, ar.UDIV: 25, ar.SDIV: 25, ar.UREM: 25, ar.SREM: 25}  # As so many operations.


def widest(kernel: Kernel, shape: Shape) -> int:
    """Waves that the optimiser took to be full must stay so; and lanes beyond a small group are wasted."""
    items = math.prod(shape.group_size)
    if items % kernel.wave_size == 0:
        return min(items & -items, 64)
    return min(1 << (items - 1).bit_length(), kernel.wave_size)


def provisional_strides(kernel: Kernel, shape: Shape, machine: Machine) -> Strides:
    """For the most lanes that the shape suggests."""
    vector_lanes = machine.vector_words
    most = min(4 * vector_lanes, widest(kernel, shape), max(4 * (row_length(shape) or 64), vector_lanes))
    items = math.prod(shape.group_size)
    if items < 4 * most and items % most and items % (most // 2) == 0:
        most //= 2  # Rather than leave half a wave empty.
    Flow(kernel)
    return Strides(kernel, lay_out(shape, most), Facts(kernel.wave_size, shape.group_size))


def choose_lanes(kernel: Kernel, strides: Strides, machine: Machine) -> int:
    flow, most, vector_lanes, registers = Flow(kernel), strides.layout.lanes, machine.vector_words, machine.registers
    if most == 1 or _scalar_cost(flow) < _vector_cost(flow, strides, min(vector_lanes, most)):
        return 1
    size = sum(_size(value) for value in kernel.values() if not strides.likely(value))
    carried = max(
        (sum(_words(phi) for phi in loop.header.phis if not strides.exact(phi)) for loop in flow.loops), default=0
    )
    lanes = most if _pressure(flow, strides) <= registers else min(most, vector_lanes * _chains_wanted(flow, strides))
    for walk in find_walks(flow, strides):
        lanes = min(lanes, max(_MOST_WALKERS // _words(walk), vector_lanes))
    while lanes > vector_lanes and (
        lanes // vector_lanes * carried > 1.5 * registers or lanes // vector_lanes * size > _MOST_VECTORS
    ):
        lanes //= 2
    return lanes


def _pressure(flow: Flow, strides: Strides) -> int:
    """The most words of vectors that one block has computed and still needs."""
    most = 0
    for block in flow.blocks:
        live: set[Value] = set()
        defined, words = set(block.values), 0
        for value in reversed(block.values):
            words -= _words(value) * (value in live)
            fresh = {arg for arg in value.args if arg in defined and arg.bits > 1 and not strides.likely(arg)} - live
            live |= fresh
            words += sum(map(_words, fresh))
            most = max(most, words)
    return most


def _chains_wanted(flow: Flow, strides: Strides) -> int:
    """How many registers' worth of lanes keep the vector units busy. Spills cost less than waiting does."""
    waiting = working = 0.0
    for block in flow.blocks:
        ready, work = dict[Value, int](), 0
        for value in block.values:
            if not strides.likely(value) and value.operation.kind == "pure":
                ready[value] = max(ready.get(arg, 0) for arg in value.args) + _latency(value)
                work += _words(value)
        weight = _weight(flow.loop_of[block], strides)
        waiting += weight * max(ready.values(), default=0)
        working += weight * work * _VECTOR_OPERATION
    return 4 if waiting > 2 * working else 2 if waiting > working else 1


def _words(value: Value) -> int:
    return -(-value.bits // 32)


def _size(value: Value) -> int:
    return _ACCESS_SIZE if isinstance(value.attribute, Access) else _words(value)


def _scalar_cost(flow: Flow) -> float:
    turn_costs: dict[Loop | None, float] = {}
    for block in flow.blocks:
        cost = _SCALAR_BRANCH * bool(block.condition)
        for value in block.values:
            if value.operation in (op.BARRIER, op.PAUSE):
                cost += _SCALAR_SUSPENSION
            elif not value.uniform or flow.loop_of[block]:
                cost += _SCALAR_OPERATION * _SLOW.get(value.operation, 1)
        turn_costs[flow.loop_of[block]] = turn_costs.get(flow.loop_of[block], 0) + cost
    return sum(
        max(cost, _recurrence(flow, loop)) * _TURNS**loop.depth if loop else cost for loop, cost in turn_costs.items()
    )


def _vector_cost(flow: Flow, strides: Strides, vector_lanes: int) -> float:
    total, walks = 0.0, find_walks(flow, strides)
    for block in flow.blocks:
        cost = 0.0
        for value in block.values:
            if value in walks and value.args[-1].operation is not op.PHI:  # Lanes that leave early waste their window.
                cost += _WALK
            elif isinstance(value.attribute, Access) and (value.attribute.atomic or not strides.likely(value.args[0])):
                each = _GATHER if value.operation is op.LOAD and value.bits == 32 else _LANE_BY_LANE
                if follows_data(value.args[0]):
                    cost += each
                else:
                    cost += _FILLING_ROWS if _fills_rows(value, flow.loop_of[block]) else each / 2
            elif not strides.likely(value):
                cost += _VECTOR_OPERATION * _SLOW.get(value.operation, 1) * max(_words(value), 1) / vector_lanes
        total += cost * _weight(flow.loop_of[block], strides)
    return total


def _fills_rows(access: Value, loop: Loop | None) -> bool:
    return loop is not None and access.operation is op.STORE and access.attribute.space == "global"


def _recurrence(flow: Flow, loop: Loop) -> float:
    """The longest chain of latencies from one turn's value to the next turn's."""
    values, longest = [value for block in flow.members(loop) for value in (*block.phis, *block.values)], 0.0
    for phi in [phi for phi in loop.header.phis if not phi.uniform and phi.bits > 1][:_MOST_CHAINS]:
        ready = {phi: 0.0}
        for value in values:
            if value is not phi and (
                starts := [ready[arg] for arg in value.args[: -1 if value.operation.masked else None] if arg in ready]
            ):
                ready[value] = max(starts) + _latency(value)
        longest = max(longest, *(ready.get(arg, 0.0) for arg in phi.args))
    return longest


def _latency(value: Value) -> int:
    if value.operation is op.PHI or (value.bits == 1 and all(arg.bits == 1 for arg in value.args)):
        return 0
    return _SLOW.get(value.operation) or (5 if value.operation is op.LOAD else 4 if value.operation.makes_float else 1)


def _weight(loop: Loop | None, strides: Strides) -> float:
    weight = 1.0
    while loop:
        masks = [phi for phi in loop.header.phis if phi.bits == 1 and not strides.exact(phi)]
        weight *= _TURNS / _BUSY_SHARE if masks else _TURNS
        loop = loop.parent
    return weight
