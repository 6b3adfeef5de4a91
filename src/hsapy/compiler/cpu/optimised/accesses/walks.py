"""Finds the loads with which each lane walks through its own stretch of memory, a little in each turn of a loop."""

from typing import NamedTuple

from hsapy.compiler.cpu.optimised.accesses.addresses import Indexed, find_index
from hsapy.compiler.cpu.optimised.strides import Strides
from hsapy.compiler.ir import Block, Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.numbers import signed
from hsapy.compiler.passes.flow import Flow, Loop
from hsapy.compiler.passes.rules.sums import split_constant

_LONGEST_STEP = 8  # Bytes.
_CLOSE = 16  # Lanes whose addresses are known to be no further apart share their loads anyway.


class Walk(NamedTuple):
    indexed: Indexed  # Of the address, less its constant.
    counter: Value | None  # The uniform term of the index that moves. If there is none, the scalar part moves.
    entries: list[Block]  # From which the loop is entered.
    stores: list[Value]  # In the loop, to global memory. Each has a pattern.


def find_walks(flow: Flow, strides: Strides) -> dict[Value, Walk]:
    walks, outer = {}, {loop.parent for loop in flow.loops}
    for loop in flow.loops:
        if loop in outer or len(flow.entries(loop)) > 1:
            continue
        values = [value for block in flow.members(loop) for value in block.values]
        effects = [value for value in values if value.operation.kind == "effect" and value.operation is not op.TRAP]
        if any(value.operation is not op.STORE or value.attribute.coherent for value in effects):
            continue
        stores = [value for value in effects if value.attribute.space == "global"]
        if not all(strides.likely(store.args[0]) for store in stores):
            continue
        steps = _steps(flow, loop)
        entries = [block for block in flow.predecessors[loop.header] if not flow.contains(loop, block)]
        loads = [value for value in values if value.operation is op.LOAD]
        for load in [] if any(load.attribute.coherent for load in loads) else loads:
            if found := _walk(load, strides, steps):
                walks[load] = Walk(*found, entries, stores)
    return walks


def _walk(load: Value, strides: Strides, steps: dict[Value, int | None]) -> tuple[Indexed, Value | None] | None:
    address, size = load.args[0], load.bits // 8
    pattern, step = strides.likely(address), steps.get(address, 0)
    if address.bits != 64 or (pattern and max(map(abs, pattern.offsets[:2])) <= _CLOSE):
        return None
    if not step or not 0 < step <= _LONGEST_STEP or step % size:
        return None
    indexed = find_index(split_constant(address)[0], strides)
    if indexed.varying not in steps:
        return indexed, None
    index = split_constant(indexed.varying)[0]
    if index.operation is not ar.ADD or index.bits != 32 or any(term in steps for term, _ in indexed.terms):
        return None
    fixed, counter = index.args
    return (indexed, counter) if fixed not in steps and strides.uniform(counter) and 0 < indexed.scale <= size else None


def _steps(flow: Flow, loop: Loop) -> dict[Value, int | None]:
    """For each value of the loop, what it seems to grow by in a turn; None if that is not a constant."""
    steps: dict[Value, int | None] = {}
    for block in flow.members(loop):
        for phi in block.phis:
            moves = [number for base, number in map(split_constant, phi.args) if base is phi]
            steps[phi] = signed(moves[0], phi.bits) if block is loop.header and len(moves) == 1 else None
        for value in block.values:
            parts = [step for arg in value.args if (step := steps.get(arg, 0)) is not None]
            steps[value] = None
            if len(parts) == len(value.args) and value.operation in (ar.ADD, ar.ZEXT, ar.SEXT, ar.TRUNC):
                steps[value] = sum(parts)
            elif parts and value.operation in (ar.SHL, ar.MUL) and value.args[1].operation is op.CONSTANT:
                scaled = value.operation.evaluate(value.bits, value.bits, 1, value.args[1].attribute)
                steps[value] = parts[0] * scaled if len(parts) == 2 else None
    return steps
