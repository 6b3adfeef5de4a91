"""Scalar loads, and the global, flat and scratch instructions."""

from hsapy.compiler.amdgpu.isa.instruction import NULL, Instruction
from hsapy.compiler.amdgpu.semantics import access
from hsapy.compiler.amdgpu.semantics.registry import handles_family
from hsapy.compiler.amdgpu.wave import Wave
from hsapy.compiler.ir import Space, Value
from hsapy.compiler.routines.flat import access_flat


def scalar_mask(w: Wave, instruction: Instruction) -> Value:
    """One lane stands for the wave in a store or an atomic."""
    return w.true if "_load_" in instruction.opcode.meaning else w.eq(w.lane_id(), 0)


def scalar_transfer(w: Wave, instruction: Instruction, place: access.Place) -> None:
    if "_load_" not in instruction.opcode.meaning:
        access.transfer(w, instruction, place)
        return
    bits, coherent, register = access.data_of(instruction.opcode).bits, instruction.coherent, instruction.destination
    for value in access.load_values(w, place, bits, coherent=coherent, words=not coherent):
        w.set_scalar(register, value)
        register += value.bits // 32 * (register != NULL)


def scalar_space(w: Wave, instruction: Instruction) -> Space:
    """The scalar cache sees no write of the dispatch, unless the program empties or bypasses it."""
    cached = "_load_" in instruction.opcode.meaning and not instruction.coherent and not w.empties_scalar_cache
    return "constant" if cached else "global"


@handles_family("s_load s_store s_atomic")
def _scalar(w: Wave, instruction: Instruction) -> None:
    base, _, extra = instruction.sources
    address = w.scalar_pair(base)
    if extra != NULL:
        address = w.add(address, w.resize(w.and_(w.scalar(extra), -4), 64))
    place = access.fixed_place(
        w, scalar_space(w, instruction), w.and_(address, -4), instruction.offset & -4, scalar_mask(w, instruction)
    )
    scalar_transfer(w, instruction, place)


@handles_family("global")
def _global(w: Wave, instruction: Instruction) -> None:
    vector, _, base = instruction.sources
    if base == NULL and vector != NULL:
        address = w.read(vector, "b64")
    else:
        address = w.add(
            w.scalar_pair(base), w.resize(w.shl(w.lane_id(), 2) if vector == NULL else w.vector(vector), 64)
        )
    access.transfer(w, instruction, access.fixed_place(w, "global", address, instruction.offset, w.lanes()))


@handles_family("scratch")
def _scratch(w: Wave, instruction: Instruction) -> None:
    vector, _, base = instruction.sources
    address = w.read(base if vector == NULL else vector)
    if NULL not in (vector, base):
        address = w.add(address, w.scalar(base))
    place = access.fixed_place(w, "private", address, instruction.offset, w.lanes())
    access.transfer(w, instruction, place, words=True)


@handles_family("flat")
def _flat(w: Wave, instruction: Instruction) -> None:
    address, mask = w.read(instruction.sources[0], "b64"), w.lanes()
    spaces = [space for space in w.flat_spaces if space != "private" or "atomic" not in instruction.opcode.meaning]

    def place(step: int, _size: int, one: access.Access) -> Value | None:
        offset = instruction.offset + step  # The space is chosen before the offset is added.
        return access_flat(w, address, mask, lambda space, at, lanes: one(space, w.plus(at, offset), lanes), spaces)

    access.transfer(w, instruction, place)
