"""Calls, returns and the stack (PRM 10)."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from hsapy.abi.launch import Trap
from hsapy.compiler.hsail.brig import model
from hsapy.compiler.hsail.brig.model import Executable, Instruction
from hsapy.compiler.hsail.link.layout import STACK_ALIGNMENT, round_up
from hsapy.compiler.hsail.lower.branches import jump_away, switch_or_trap
from hsapy.compiler.hsail.lower.context import Context
from hsapy.compiler.hsail.lower.frames import Frame, Region
from hsapy.compiler.hsail.lower.handlers import translates
from hsapy.compiler.hsail.lower.places import Cells, Memory, cells_of, memory_at, place_of, reference_to
from hsapy.compiler.ir import Block, Builder, Value, Variable
from hsapy.compiler.ir import operations as op


@translates("call")
def _direct_call(t: Context, i: Instruction) -> None:
    (callee,), outputs, inputs = t.usage(t.frame.function).calls[i]
    _call(t, t.frame.region, callee, outputs, inputs)


@translates("scall", "icall")
def _chosen_call(t: Context, i: Instruction) -> None:
    b, (targets, outputs, inputs) = t.b, t.usage(t.frame.function).calls[i]
    blocks, after = {callee: b.new_block() for callee in dict.fromkeys(targets)}, b.new_block()
    index = chosen = t.read(i.operands[1], i.type.bits)
    if i.opcode == "icall":
        index = b.constant(32, len(targets))
        for number, callee in enumerate(targets):
            index = b.select(b.eq(chosen, b.symbol(t.finalized.slots[callee])), number, index)
    switch_or_trap(b, index, [blocks[callee] for callee in targets], chosen)
    for callee, block in blocks.items():
        b.start(block)
        _call(t, t.frame.region, callee, outputs, inputs)
        b.jump(after)
    b.start(after)


@translates("ret")
def _return(t: Context, i: Instruction) -> None:
    jump_away(t.b, t.frame.exit)


@translates("alloca")
def _allocate(t: Context, i: Instruction) -> None:
    b, (size,) = t.b, t.sources(i)
    start = _align(b, b.get(t.stack), i.align or 1)
    end = b.uadd_sat(start, size)
    b.trap(Trap.PRIVATE_OVERFLOW, b.ugt(end, b.launch("private_bytes")), [end])
    b.set(t.stack, _align(b, end, STACK_ALIGNMENT))
    t.write(i.operands[0], start)


def start_kernel(t: Context) -> None:
    if t.layout.has_stack:
        t.b.set(t.stack, t.layout.stack_start)
    _call(t, None, t.kernel, (), ())
    t.b.end()


@contextmanager
def function_body(t: Context) -> Iterator[None]:
    """Surrounds the translation of the current frame's instructions."""
    b, frame = t.b, t.frame
    first = len(b.kernel.blocks)
    body = b.new_block() if frame.recursive else frame.entry
    b.start(body)
    if not frame.recursive and t.usage(frame.function).allocates:
        b.set(frame.callers_stack, b.get(t.stack))
    yield
    b.jump(frame.exit)
    if frame.recursive:
        _push_frame(t, body, b.kernel.blocks[first:])


def finish(t: Context) -> None:
    """Build the ways out of functions, now that all their callers are known."""
    b = t.b
    for frame in t.frames:
        b.start(frame.exit)
        index = b.get(frame.return_index) if len(frame.returns) > 1 else b.constant(32, 0)
        if frame.recursive:
            _pop_frame(t, frame)
        elif t.usage(frame.function).allocates:
            b.set(t.stack, b.get(frame.callers_stack))
        b.switch(index, dict(enumerate(frame.returns[:-1])), frame.returns[-1])
    for region in t.regions:
        region.finish()


def _call(
    t: Context,
    region: Region | None,
    callee: Executable,
    outputs: Sequence[model.Variable],
    inputs: Sequence[model.Variable],
) -> None:
    b, shared = t.b, callee in t.graph.shared
    opened = Region(b) if shared and not region else None
    frame = _frame_for(t, callee, region or opened)
    by_reference = t.usage(callee).in_memory
    formals = callee.outputs + callee.inputs if callee is not t.kernel else ()
    results = []
    for number, (actual, formal) in enumerate(zip([*outputs, *inputs], formals, strict=True)):
        address = model.Address(actual, None, 0)
        if formal in by_reference:
            b.set(frame.port(reference_to(frame, formal)), memory_at(t, "arg", address).address())
            continue
        cells = Cells(b, [frame.port(cell) for cell in cells_of(frame, formal)])
        if number < len(outputs):
            results.append((cells, address))
        else:
            _copy(place_of(t, "arg", address), cells, cells.cells)
    if shared:
        b.set(frame.port(frame.return_index), len(frame.returns))
    frame.returns.append(b.new_block())
    b.jump(frame.entry)
    b.start(frame.returns[-1])
    for cells, address in results:
        _copy(cells, place_of(t, "arg", address), cells.cells)
    if opened:
        opened.leave()
        t.regions.append(opened)


def _frame_for(t: Context, callee: Executable, region: Region | None) -> Frame:
    """A new frame's body is translated later."""
    if region and callee in region.frames:
        return region.frames[callee]
    frame = Frame(t.b, callee, region, recursive=callee in t.graph.recursive)
    t.frames.append(frame)
    if region and callee in t.graph.shared:
        region.frames[callee] = frame
    return frame


def _copy(source: Memory | Cells, target: Memory | Cells, shape: Sequence[Variable]) -> None:
    for number, cell in enumerate(shape):
        offset = number * cell.bits // 8
        target.store(offset, source.load(offset, cell.bits))


def _push_frame(t: Context, body: Block, blocks: Sequence[Block]) -> None:
    """Save what an earlier call may still read: a variable that no block gets lives within blocks only."""
    b, frame = t.b, t.frame
    needed = {value.attribute for block in blocks for value in block.values if value.operation is op.GET}
    needed.update(frame.ports, [frame.callers_stack])
    frame.saved = sorted(filter(needed.__contains__, frame.variables.values()), key=lambda saved: -saved.bits)
    b.start(frame.entry)
    stack = Memory(b, "private", b.get(t.stack))
    for offset, variable in _slots(frame):
        stack.store(offset, b.resize(b.get(variable), max(variable.bits, 32)))
    area = t.layout.frames[frame.function]
    base = _align(b, stack.address(sum(map(_slot_bytes, frame.saved))), area.alignment)
    b.set(frame.callers_stack, stack.base)
    b.set(frame.base, base)
    b.set(t.stack, b.add(base, round_up(area.end, STACK_ALIGNMENT)))
    for variable, port in frame.ports.items():
        b.set(variable, b.get(port))
    b.jump(body)


def _pop_frame(t: Context, frame: Frame) -> None:
    b = t.b
    for variable, port in frame.ports.items():
        b.set(port, b.get(variable))
    stack = Memory(b, "private", b.get(frame.callers_stack))
    b.set(t.stack, stack.base)
    for offset, variable in _slots(frame):
        b.set(variable, b.resize(stack.load(offset, max(variable.bits, 32)), variable.bits))


def _slots(frame: Frame) -> Iterator[tuple[int, Variable]]:
    offset = 0
    for variable in frame.saved:
        yield offset, variable
        offset += _slot_bytes(variable)


def _slot_bytes(variable: Variable) -> int:
    return max(variable.bits, 32) // 8


def _align(b: Builder, address: Value, alignment: int) -> Value:
    return b.and_(b.add(address, alignment - 1), -alignment)
