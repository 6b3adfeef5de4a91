"""Writes out short loops whose number of turns is known, so that their indices become constants."""

from hsapy.compiler.ir import Block, Kernel, Value
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.numbers import ones
from hsapy.compiler.passes.editing import incoming, remove_dead
from hsapy.compiler.passes.flow import Flow, Loop
from hsapy.compiler.passes.variables import demote, promote

_MOST_TURNS = 33
_MOST_VALUES = 640  # In all copies of one loop.
_LARGEST_KERNEL = 4000


def unroll(kernel: Kernel) -> bool:
    """Whether there was such an innermost loop. Rewriting then decides the copies' branches, and drops the loop."""
    flow = Flow(kernel)
    outer = {loop.parent for loop in flow.loops}
    room, chosen = _LARGEST_KERNEL - kernel.size(), []
    for loop in flow.loops:
        values = [value for block in flow.members(loop) for value in block.values]
        if loop not in outer and not any(value.operation in (op.BARRIER, op.PAUSE) for value in values):
            turns = _count_turns(flow, loop, values)
            if turns and turns * len(values) <= min(_MOST_VALUES, room):
                room -= turns * len(values)
                chosen.append((loop, turns))
    if not chosen:
        return False
    demote(kernel)
    for loop, turns in reversed(chosen):  # A copy must already lead to the next loop's copies.
        _peel(kernel, flow, loop, turns)
    promote(kernel, Flow(kernel))
    remove_dead(kernel)
    return True


def _count_turns(flow: Flow, loop: Loop, values: list[Value]) -> int | None:
    """How often the header runs at most, found by running what depends only on constants."""
    sources = sorted(flow.predecessors[loop.header], key=flow.number.__getitem__)
    if len(sources) != 2 or len(flow.entries(loop)) > 1:
        return None
    source, latch = sources
    tests = [(block.condition, block.targets) for block in flow.members(loop) if flow.dominates(block, latch)]
    known: dict[Value, int] = {}
    for turn in range(1, _MOST_TURNS + 1):
        arriving = {phi: _number(incoming(phi, source), known) for phi in loop.header.phis}
        known = {phi: number for phi, number in arriving.items() if number is not None}
        for value in values if known else ():
            operands = [_number(arg, known) for arg in value.args]
            if value.operation.kind == "pure" and None not in operands:
                known[value] = value.operation.evaluate(value.args[-1].bits, value.bits, *operands) & ones(value.bits)
        if any(test in known and not flow.contains(loop, targets[not known[test]]) for test, targets in tests if test):
            return turn
        source = latch
    return None


def _number(value: Value, known: dict[Value, int]) -> int | None:
    return value.attribute if value.operation is op.CONSTANT else known.get(value)


def _peel(kernel: Kernel, flow: Flow, loop: Loop, turns: int) -> None:
    """Put copies of a demoted loop's body before it."""
    members, following = flow.members(loop), loop.header
    for _ in range(turns):
        copies = {block: _copy(block) for block in members}
        for copy in copies.values():
            copy.targets = [
                following if target is loop.header else copies.get(target, target) for target in copy.targets
            ]
        kernel.blocks += copies.values()
        following = copies[loop.header]
    for block in flow.predecessors[loop.header]:
        if block not in members:
            block.targets = [following if target is loop.header else target for target in block.targets]


def _copy(block: Block) -> Block:
    copy, values = Block(), dict[Value, Value]()
    for value in block.values:
        args = tuple([values.get(arg, arg) for arg in value.args])
        values[value] = Value(value.operation, value.bits, args, value.attribute, value.uniform, value.site)
    copy.values, copy.targets, copy.site = list(values.values()), block.targets, block.site
    copy.condition = block.condition and values.get(block.condition, block.condition)
    return copy
