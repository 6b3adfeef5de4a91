"""Registers that are picked at run time, by an index in M0."""

from hsapy.compiler.amdgpu.isa.instruction import AGPR, M0, VCC, VGPR
from hsapy.compiler.amdgpu.wave import Wave
from hsapy.compiler.ir import Value
from hsapy.compiler.ir.operations import CONSTANT

# While s_set_gpr_idx_on holds, the wave's mode has a bit from here for each source, and then for the destination.
INDEXED = 32


def _file_start(register: int) -> int:
    return next(start for start in (AGPR, VGPR, 0) if register >= start)


def _candidates(w: Wave, first: int, index: Value) -> list[tuple[int, Value]]:
    """Each register that `first + index` may be, and whether it is."""
    allocated = w.descriptor.vector_granules * w.generation.granule_words // w.lane_count
    count = (_file_start(first) + min(allocated, 256) if first >= VGPR else VCC) - first
    steps = [index.attribute] if index.operation is CONSTANT else range(count)
    return [(first + step, w.eq(index, step)) for step in steps if step < count]


def read_relative(w: Wave, first: int, index: Value) -> Value:
    """Out of range, it reads the file's first register."""
    value = w.read(_file_start(first))
    for register, chosen in _candidates(w, first, index):
        value = w.select(chosen, w.read(register), value)
    return value


def write_relative(w: Wave, first: int, index: Value, value: Value, writes: Value) -> None:
    """Out of range, nothing is written."""
    write = w.set_vector if first >= VGPR else w.set_scalar
    for register, chosen in _candidates(w, first, index):
        write(register, w.select(w.both(chosen, writes), value, w.read(register)))


def mode_index(w: Wave) -> Value:
    return w.field(w.scalar(M0), 0, 8)


def read_indexed(w: Wave, position: int, code: int, plain: Value) -> Value:
    """Source `position` under the indexing mode."""
    if code < VGPR or not w.mode >> INDEXED + position & 1:
        return plain
    low = read_relative(w, code, mode_index(w))
    return w.pack(low, read_relative(w, code + 1, mode_index(w))) if plain.bits == 64 else low
