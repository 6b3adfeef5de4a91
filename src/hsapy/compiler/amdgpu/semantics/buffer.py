"""Accesses through a buffer resource: four scalar registers with a base, a stride and a size.

What is out of range reads as 0 and is not written.
"""

from hsapy.compiler.amdgpu.isa.instruction import Instruction
from hsapy.compiler.amdgpu.registers import Unsupported
from hsapy.compiler.amdgpu.semantics import access, memory
from hsapy.compiler.amdgpu.semantics.registry import handles_family
from hsapy.compiler.amdgpu.wave import SCRATCH_RESOURCE, Wave
from hsapy.compiler.ir import Space, Value

_STRUCTURED, _BY_INDEX, _UNCHECKED, _RAW = range(4)  # How the resource asks for its range to be checked.


class Resource:
    def __init__(self, w: Wave, first: int) -> None:
        low, high, self.records, self.settings = w.read_words(first, 4)
        self.base = w.pack(low, w.field(high, 0, 16))
        self.stride = w.field(high, 16, 14)
        self.swizzle = w.field(high, 30, 2)
        self.is_scratch = w.eq(high, SCRATCH_RESOURCE[1])


def _checked_place(w: Wave, space: Space, address: Value, start: int, room: Value, mask: Value) -> access.Place:
    """A lane may touch `room` bytes from `address`."""

    def place(step: int, size: int, one: access.Access) -> Value | None:
        inside = w.uge(room, max(start + step + size, 1))
        value = one(space, w.plus(address, start + step), w.both(inside, mask))
        return value and w.select(inside, value, 0)

    return place


@handles_family("s_buffer")
def _scalar(w: Wave, instruction: Instruction) -> None:
    resource, offset = Resource(w, instruction.sources[0]), w.and_(w.scalar(instruction.sources[2]), -4)
    room = w.usub_sat(w.mul(resource.records, w.umax(resource.stride, 1)), offset)
    address, space = w.add(resource.base, w.resize(offset, 64)), memory.scalar_space(w, instruction)
    mask = memory.scalar_mask(w, instruction)
    memory.scalar_transfer(w, instruction, _checked_place(w, space, address, instruction.offset & -4, room, mask))


def _room(w: Wave, resource: Resource, check: Value, index: Value, offset: Value, scalar_offset: Value) -> Value:
    """How many bytes from a lane's offset are in range."""
    raw = w.eq(check, _RAW)
    within_record = w.select(w.eq(check, _STRUCTURED), resource.stride, -1)
    limit = w.select(raw, w.usub_sat(resource.records, scalar_offset), within_record)
    any_index = w.or_(raw, w.and_(w.eq(check, _UNCHECKED), w.ne(resource.records, 0)))
    return w.select(w.ult(index, w.select(any_index, -1, resource.records)), w.usub_sat(limit, offset), 0)


def vector_place(w: Wave, instruction: Instruction, resource: Resource) -> access.Place:
    if "tfe" in instruction.flags:
        raise Unsupported("partly resident buffers are not supported")
    first, indexed, zero = instruction.sources[0], "idxen" in instruction.flags, w.constant(32, 0)
    offset = w.vector(first + indexed) if "offen" in instruction.flags else zero
    scalar_offset = w.read_uniform(instruction.sources[3])
    if not w.generation.scratch_in_buffers or not w.has_stack:
        return _global_place(w, instruction, resource, offset, scalar_offset, w.lanes())

    # The scalar offset counts the bytes of all lanes together.
    is_scratch = resource.is_scratch
    address = w.add(offset, w.lshr(w.add(w.low(resource.base), scalar_offset), 6))
    private = access.fixed_place(w, "private", address, instruction.offset, w.both(is_scratch, w.lanes()))
    if is_scratch is w.true and "atomic" not in instruction.opcode.meaning:
        return private
    other = _global_place(w, instruction, resource, offset, scalar_offset, w.both(w.not_(is_scratch), w.lanes()))
    if is_scratch is w.false or "atomic" in instruction.opcode.meaning:
        return other

    def either(step: int, size: int, one: access.Access) -> Value | None:
        a, b = private(step, size, one), other(step, size, one)
        return a and b and w.select(is_scratch, a, b)

    return either


def _global_place(
    w: Wave, instruction: Instruction, resource: Resource, offset: Value, scalar_offset: Value, mask: Value
) -> access.Place:
    w.refuse_if(w.and_(w.ne(resource.swizzle, 0), mask), "swizzled buffers are not supported")
    indexed, adds_lane = "idxen" in instruction.flags, w.ne(w.field(resource.settings, 23, 1), 0)
    index = w.select(adds_lane, w.lane_id(), 0)
    index = w.add(index, w.vector(instruction.sources[0])) if indexed else index
    if w.generation.range_check_in_resource:
        check = w.field(resource.settings, 28, 2)
    else:
        check = w.select(w.and_(w.true if indexed else adds_lane, w.ne(resource.stride, 0)), _BY_INDEX, _RAW)
    room = _room(w, resource, check, index, offset, scalar_offset)
    base = w.add(resource.base, w.resize(scalar_offset, 64))
    address = w.add(base, w.resize(w.add(w.mul(index, resource.stride), offset), 64))
    return _checked_place(w, "global", address, instruction.offset, room, mask)


@handles_family("buffer")
def _vector(w: Wave, instruction: Instruction) -> None:
    access.transfer(w, instruction, vector_place(w, instruction, Resource(w, instruction.sources[2])), words=True)
