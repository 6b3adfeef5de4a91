"""The stack in private memory: allocations, the variables of recursive functions, and their registers during a call.

It grows upward, and the IR traps at an access past its end.
"""

from collections import defaultdict
from collections.abc import Sequence

from hsapy.abi.launch import Trap
from hsapy.compiler.hsail.brig.model import Instruction
from hsapy.compiler.hsail.link.layout import STACK_ALIGNMENT, round_up
from hsapy.compiler.hsail.lower.context import Context
from hsapy.compiler.hsail.lower.handlers import translates
from hsapy.compiler.hsail.lower.places import Memory
from hsapy.compiler.ir import Block, Builder, Value, Variable
from hsapy.compiler.ir import operations as op


@translates("alloca")
def _allocate(t: Context, i: Instruction) -> None:
    b, (size,) = t.b, t.sources(i)
    start = _align(b, b.get(t.stack), i.align or 1)
    end = b.uadd_sat(start, size)
    b.trap(Trap.PRIVATE_OVERFLOW, b.ugt(end, b.launch("private_bytes")), [end])
    b.set(t.stack, _align(b, end, STACK_ALIGNMENT))
    t.write(i.operands[0], start)


def open_frame(t: Context) -> None:
    b, frame = t.b, t.frame
    if _takes_stack(t):
        b.set(frame.callers_stack, b.get(t.stack))
    if frame.recursive and (area := t.layout.frames[frame.function]).end:
        b.set(frame.base, _align(b, b.get(t.stack), area.alignment))
        b.set(t.stack, b.add(b.get(frame.base), round_up(area.end, STACK_ALIGNMENT)))


def close_frame(t: Context) -> None:
    if _takes_stack(t):
        t.b.set(t.stack, t.b.get(t.frame.callers_stack))


def save_registers(t: Context, blocks: Sequence[Block]) -> None:
    """Fill in the blocks around each call that may come back to the current function, which has these blocks."""
    b, frame = t.b, t.frame
    live = _live_variables(blocks, frame.detours)
    for before, after, callee in frame.reentries:
        resumed = frame.detours[after]
        offsets, size = _slots([variable for variable in frame.variables.values() if variable in live[resumed]])
        b.start(before)
        stack = Memory(b, "private", b.get(t.stack))
        for variable, offset in offsets.items():
            stack.store(offset, b.resize(b.get(variable), max(variable.bits, 32)))
        b.set(t.stack, stack.address(size))
        callee.enter()
        b.start(after)
        stack = Memory(b, "private", b.sub(b.get(t.stack), size))
        b.set(t.stack, stack.base)
        for variable, offset in offsets.items():
            b.set(variable, b.resize(stack.load(offset, max(variable.bits, 32)), variable.bits))
        b.jump(resumed)


def _takes_stack(t: Context) -> bool:
    function = t.frame.function
    return t.usage(function).allocates or (t.frame.recursive and t.layout.frames[function].end > 0)


def _slots(variables: Sequence[Variable]) -> tuple[dict[Variable, int], int]:
    offsets, end = {}, 0
    for variable in sorted(variables, key=lambda variable: -variable.bits):
        offsets[variable] = end
        end += max(variable.bits, 32) // 8
    return offsets, round_up(end, STACK_ALIGNMENT)


def _live_variables(blocks: Sequence[Block], detours: dict[Block, Block]) -> dict[Block, set[Variable]]:
    """At the start of each block."""
    sources: dict[Block, list[Block]] = defaultdict(list)
    for block in blocks:
        for target in [detours[block]] if block in detours else block.targets:
            sources[target].append(block)
    written = {block: {value.attribute for value in block.values if value.operation is op.SET} for block in blocks}
    waiting = [(block, value.attribute) for block in blocks for value in block.values if value.operation is op.GET]
    live: dict[Block, set[Variable]] = defaultdict(set)
    while waiting:
        block, variable = waiting.pop()
        if variable not in live[block]:
            live[block].add(variable)
            waiting += [(source, variable) for source in sources[block] if variable not in written[source]]
    return live


def _align(b: Builder, address: Value, alignment: int) -> Value:
    return b.and_(b.add(address, alignment - 1), -alignment)
