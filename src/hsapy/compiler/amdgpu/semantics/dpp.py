"""Data-parallel primitives: a first source that comes from another lane."""

from hsapy.compiler.amdgpu.isa.instruction import Dpp
from hsapy.compiler.amdgpu.registers import Unsupported
from hsapy.compiler.amdgpu.wave import Wave
from hsapy.compiler.ir import Value

_FLIPS = {0x140: 15, 0x141: 7}  # row_mirror and row_half_mirror.


def lane_by_table(w: Wave, table: Value, group: int, entry_bits: int) -> Value:
    """In each `group` of lanes, the one that a lane's entry of `table` names."""
    lane = w.lane_id()
    entry = w.lshr(table, w.mul(w.and_(lane, group - 1), entry_bits))
    return w.or_(w.and_(lane, -group), w.and_(w.resize(entry, 32), group - 1))


def is_enabled(w: Wave, lane: Value) -> Value:
    """Whether EXEC has the lane that each lane names."""
    return w.ne(w.permute(w.resize(w.lanes(), 32), lane), 0)


def _source_lane(w: Wave, dpp: Dpp) -> tuple[Value, Value]:
    """The lane to read, and whether there is one."""
    lane, control, amount = w.lane_id(), dpp.control, dpp.control & 15
    if dpp.eight or control < 0x100:
        return lane_by_table(w, w.constant(32, control), *((8, 3) if dpp.eight else (4, 2))), w.true
    if control in _FLIPS:
        return w.xor(lane, _FLIPS[control]), w.true
    match control:
        case 0x130 | 0x134:  # wave_shl and wave_rol
            return w.add(lane, 1), w.true if control & 4 else w.ne(lane, 63)
        case 0x138 | 0x13C:  # wave_shr and wave_ror
            return w.sub(lane, 1), w.true if control & 4 else w.ne(lane, 0)
        case 0x142:  # row_bcast:15, the last lane of the row before
            return w.sub(w.and_(lane, -16), 1), w.uge(lane, 16)
        case 0x143:  # row_bcast:31
            return w.constant(32, 31), w.uge(lane, 32)
    match control >> 4:
        case 0x10:  # row_shl
            return w.add(lane, amount), w.ult(w.and_(lane, 15), 16 - amount)
        case 0x11:  # row_shr
            return w.sub(lane, amount), w.uge(w.and_(lane, 15), amount)
        case 0x12:  # row_ror
            return w.or_(w.and_(lane, -16), w.and_(w.sub(lane, amount), 15)), w.true
        case 0x15:  # row_share
            return w.or_(w.and_(lane, -16), amount), w.true
        case 0x16:  # row_xmask
            return w.xor(lane, amount), w.true
    raise Unsupported(f"DPP control {control:#x} is reserved")


def fetch(w: Wave, dpp: Dpp, register: int) -> tuple[Value, Value]:
    """The source, and the lanes that may write their result."""
    lane, present = _source_lane(w, dpp)
    if dpp.fetch_inactive:
        value = w.permute(w.whole_vector(register), lane)
    else:
        value = w.permute(w.vector(register), lane)
        present = w.both(present, is_enabled(w, lane))
    writers = sum(1 << i for i in range(64) if dpp.row_mask >> i // 16 & dpp.bank_mask >> i // 4 % 4 & 1)
    writes = w.lane_bit(w.constant(w.lane_count, writers))
    return (w.select(present, value, 0), writes) if dpp.zero_missing else (value, w.both(writes, present))
