"""Calls and returns (PRM 10)."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from hsapy.compiler.hsail.brig import model
from hsapy.compiler.hsail.brig.model import Executable, Instruction
from hsapy.compiler.hsail.lower import stack
from hsapy.compiler.hsail.lower.branches import jump_away, switch_or_trap
from hsapy.compiler.hsail.lower.context import Context
from hsapy.compiler.hsail.lower.frames import Frame, Region
from hsapy.compiler.hsail.lower.handlers import translates
from hsapy.compiler.hsail.lower.places import Cells, Memory, cells_of, memory_at, place_of, reference_to
from hsapy.compiler.ir import Variable


@translates("call")
def _direct_call(t: Context, i: Instruction) -> None:
    (callee,), outputs, inputs = t.usage(t.frame.function).calls[i]
    _call(t, callee, outputs, inputs)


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
        _call(t, callee, outputs, inputs)
        b.jump(after)
    b.start(after)


@translates("ret")
def _return(t: Context, i: Instruction) -> None:
    jump_away(t.b, t.frame.exit)


def start_kernel(t: Context) -> None:
    if t.layout.has_stack:
        t.b.set(t.stack, t.layout.stack_start)
    _transfer(t, _frame_for(t, t.kernel))
    t.b.end()


@contextmanager
def function_body(t: Context) -> Iterator[None]:
    """Surrounds the translation of the current frame's instructions."""
    b, frame = t.b, t.frame
    first = len(b.kernel.blocks)
    outputs = [cell for formal in frame.function.outputs for cell in _cells_by_value(t, frame, formal)]
    b.start(frame.entry)
    for variable, port in frame.ports.items():
        b.set(variable, b.undefined(variable.bits) if variable in outputs else b.get(port))
    stack.open_frame(t)
    yield
    b.jump(frame.exit)
    b.start(frame.exit)
    stack.close_frame(t)
    for cell in outputs if frame.recursive else ():
        b.set(frame.port(cell), b.get(cell))
    if frame.region and frame.shared:
        frame.region.go(b.get(frame.return_place))
    else:
        b.jump(frame.continuation)
    if frame.reentries:
        stack.save_registers(t, [frame.entry, frame.exit, *b.kernel.blocks[first:]])


def _call(t: Context, callee: Executable, outputs: Sequence[model.Variable], inputs: Sequence[model.Variable]) -> None:
    b, frame = t.b, _frame_for(t, callee)
    results = []
    for actual, formal in zip([*outputs, *inputs], callee.outputs + callee.inputs, strict=True):
        address = model.Address(actual, None, 0)
        cells = Cells(b, [frame.port(cell) for cell in _cells_by_value(t, frame, formal)])
        if not cells.cells:
            b.set(frame.port(reference_to(frame, formal)), memory_at(t, "arg", address).address())
        elif formal in callee.outputs:
            results.append((cells, address))
        else:
            _copy(place_of(t, "arg", address), cells, cells.cells)
    _transfer(t, frame)
    for cells, address in results:
        _copy(cells, place_of(t, "arg", address), cells.cells)


def _frame_for(t: Context, callee: Executable) -> Frame:
    """A new frame's body is translated later."""
    region, shared = t.frame.region, callee in t.graph.shared
    if region and callee in region.frames:
        return region.frames[callee]
    if shared and not region:
        t.regions.append(region := Region(t.b))
    t.frames.append(frame := Frame(t.b, callee, region, shared=shared, recursive=callee in t.graph.recursive))
    if region and shared:
        region.frames[callee] = frame
    return frame


def _transfer(t: Context, callee: Frame) -> None:
    """Go to the callee, and start the block that it returns to."""
    b, caller, region = t.b, t.frame, callee.region
    resumed = returned = region.after if region and not caller.region else b.new_block()
    caller.detours[b.block] = resumed
    may_reenter = caller.recursive and callee.recursive
    if may_reenter:
        returned = b.new_block()
        caller.detours[returned] = resumed
    if region and callee.shared:
        b.set(callee.port(callee.return_place), region.number(returned))
    else:
        callee.continuation = returned
    if may_reenter:
        caller.reentries.append((leaving := b.new_block(), returned, callee))
        b.jump(leaving)
    else:
        callee.enter()
    b.start(resumed)


def _cells_by_value(t: Context, frame: Frame, formal: model.Variable) -> list[Variable]:
    return [] if formal in t.usage(frame.function).in_memory else cells_of(frame, formal)


def _copy(source: Memory | Cells, target: Memory | Cells, shape: Sequence[Variable]) -> None:
    for number, cell in enumerate(shape):
        offset = number * cell.bits // 8
        target.store(offset, source.load(offset, cell.bits))
