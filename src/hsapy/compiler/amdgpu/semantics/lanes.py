"""Moves between lanes, and between registers that M0 picks."""

from collections.abc import Callable
from functools import partial

from hsapy.compiler.amdgpu.isa.instruction import M0, Instruction
from hsapy.compiler.amdgpu.semantics import dpp, floating
from hsapy.compiler.amdgpu.semantics.indexing import INDEXED, read_relative, write_relative
from hsapy.compiler.amdgpu.semantics.registry import handles
from hsapy.compiler.amdgpu.semantics.vector import modified, read_sources, write_bits, write_result
from hsapy.compiler.amdgpu.wave import ROUNDING, Wave
from hsapy.compiler.ir import Value


@handles("v_readfirstlane_b32")
def _read_first_lane(w: Wave, instruction: Instruction) -> None:
    w.set_scalar(instruction.destination, w.first_lane(w.read_whole(instruction.sources[0]), w.lanes()))


@handles("v_readlane_b32")
def _read_lane(w: Wave, instruction: Instruction) -> None:
    source, lane = instruction.sources
    w.set_scalar(instruction.destination, w.read_lane(w.read_whole(source), w.read_uniform(lane)))


@handles("v_writelane_b32")
def _write_lane(w: Wave, instruction: Instruction) -> None:
    value, lane = map(w.read_uniform, instruction.sources)
    w.set_whole_vector(instruction.destination, w.write_lane(w.whole_vector(instruction.destination), lane, value))


@handles("v_permlane{,x}16_b32")
def _permute_rows(w: Wave, instruction: Instruction) -> None:
    source, *table = instruction.sources
    lane = dpp.lane_by_table(w, w.pack(*map(w.read, table)), 16, 4)
    if "x16" in instruction.opcode.meaning:
        lane = w.xor(lane, 16)
    value, writes = w.permute(w.read_whole(source), lane), w.true
    fetches_inactive, zero_missing = instruction.op_sel & 1, instruction.op_sel & 2
    if not fetches_inactive:
        present = dpp.is_enabled(w, lane)
        value, writes = (w.select(present, value, 0), w.true) if zero_missing else (value, present)
    write_bits(w, instruction, value, writes)


@handles("v_permlane64_b32")
def _swap_wave_halves(w: Wave, instruction: Instruction) -> None:
    if w.lane_count == 64:
        w.set_vector(instruction.destination, w.permute(w.read_whole(instruction.sources[0]), w.xor(w.lane_id(), 32)))


def _gather(w: Wave, instruction: Instruction, source: int, lane: Value) -> None:
    """A disabled lane gives 0."""
    w.set_vector(instruction.destination, w.permute(w.select(w.lanes(), w.vector(source), 0), lane))


def _addressed_lane(w: Wave, instruction: Instruction) -> Value:
    lane, reach = w.lshr(w.plus(w.vector(instruction.sources[0]), instruction.offset), 2), w.generation.permute_lanes
    return lane if reach == w.lane_count else w.or_(w.and_(lane, reach - 1), w.and_(w.lane_id(), -reach))


@handles("ds_bpermute_b32")
def _pull(w: Wave, instruction: Instruction) -> None:
    _gather(w, instruction, instruction.sources[1], _addressed_lane(w, instruction))


@handles("ds_permute_b32")
def _push(w: Wave, instruction: Instruction) -> None:
    """Of several senders the highest wins, and a lane with none gets 0."""
    receivers = w.select(w.lanes(), w.and_(_addressed_lane(w, instruction), w.lane_count - 1), -1)
    data, result = w.vector(instruction.sources[1]), w.constant(32, 0)
    for sender in range(w.lane_count):
        result = w.select(w.eq(w.read_lane(receivers, sender), w.lane_id()), w.read_lane(data, sender), result)
    w.set_vector(instruction.destination, result)


@handles("ds_swizzle_b32")
def _swizzle(w: Wave, instruction: Instruction) -> None:
    pattern, own = instruction.offset, w.lane_id()
    kept = pattern & 31
    if pattern >= 0xE000:  # For an FFT.
        lane = w.or_(w.lshr(w.lshr(w.reverse(own), 27), kept.bit_count()), w.and_(own, kept))
    elif pattern >= 0xC000:  # A rotation.
        step = (pattern >> 5 & 31) * (-1 if pattern >> 10 & 1 else 1)
        lane = w.or_(w.and_(own, kept), w.and_(w.add(own, step), 31 & ~kept))
    elif pattern >= 0x8000:
        lane = dpp.lane_by_table(w, w.constant(32, pattern), 4, 2)
    else:
        lane = w.xor(w.or_(w.and_(own, kept), pattern >> 5 & 31), pattern >> 10 & 31)
    _gather(w, instruction, instruction.sources[0], w.or_(lane, w.and_(own, 32)))


@handles("v_interp_p{10,2}{,_f16,_rtz_f16}_f32")
def _interpolate(w: Wave, instruction: Instruction) -> None:
    """A plane's parameters are in the lanes of each quad: its origin, and then its two slopes."""
    meaning = instruction.opcode.meaning
    (slope, weight, total), quad = map(w.read_whole, instruction.sources), w.and_(w.lane_id(), -4)
    first_step = "p10" in meaning
    words = [
        w.permute(slope, w.add(quad, 1 if first_step else 2)),
        weight,
        w.permute(total, quad) if first_step else total,
    ]
    sources = [w.fconvert(value, 32) for value in modified(w, instruction, words)]
    mode, w.mode = w.mode, w.mode | ROUNDING * ("rtz" in meaning)
    result = floating.fma(w, *sources)
    write_result(
        w, instruction, floating.narrow(w, result, 16) if instruction.opcode.result == "f16" else result, w.true
    )
    w.mode = mode


@handles("v_swap_b32")
def _swap(w: Wave, instruction: Instruction) -> None:
    first, second = instruction.destination, instruction.sources[0]
    values = w.read(second), w.read(first)
    w.set_vector(first, values[0])
    w.set_vector(second, values[1])


@handles("v_swap_b16")
def _swap_halves(w: Wave, instruction: Instruction) -> None:
    first, second = (instruction.destination, instruction.op_sel >> 3), (instruction.sources[0], instruction.op_sel & 1)
    values = [w.half(w.read(register), high) for register, high in (second, first)]
    w.set_half(*first, values[0])
    w.set_half(*second, values[1])


def _split_indices(w: Wave) -> tuple[Value, Value]:
    return w.field(w.scalar(M0), 0, 10), w.field(w.scalar(M0), 16, 10)


def _move_relative(indices: Callable[[Wave], tuple[Value | None, Value | None]], w: Wave, each: Instruction) -> None:
    source_index, destination_index = indices(w)
    count, writes = 1 + (each.opcode.result == "b64"), w.true
    if source_index:
        values = [read_relative(w, each.sources[0] + part, source_index) for part in range(count)]
    else:
        (value,), writes = read_sources(w, each)
        values = w.words_of(value)
    for register, value in enumerate(values, each.destination):
        write_relative(w, register, destination_index or w.constant(32, 0), value, writes)


handles("{s,v}_movrels_b{32,64}")(partial(_move_relative, lambda w: (w.scalar(M0), None)))
handles("{s,v}_movreld_b{32,64}")(partial(_move_relative, lambda w: (None, w.scalar(M0))))
handles("v_movrelsd_b32")(partial(_move_relative, lambda w: (w.scalar(M0), w.scalar(M0))))
handles("{s,v}_movrelsd_2_b32")(partial(_move_relative, _split_indices))


@handles("v_swaprel_b32")
def _swap_relative(w: Wave, instruction: Instruction) -> None:
    places = list(zip((instruction.sources[0], instruction.destination), _split_indices(w), strict=True))
    values = [read_relative(w, *place) for place in places]
    for place, value in zip(places, reversed(values), strict=True):
        write_relative(w, *place, value, w.true)


@handles("s_set_gpr_idx_{on,off,mode,idx}")
def _set_indexing(w: Wave, instruction: Instruction) -> None:
    action = instruction.opcode.meaning.rpartition("_")[2]
    if action in ("on", "idx"):
        w.set_scalar(M0, w.or_(w.and_(w.scalar(M0), ~0xFF), w.and_(w.read(instruction.sources[0]), 0xFF)))
    if action in ("on", "mode"):
        w.set_scalar(M0, w.or_(w.and_(w.scalar(M0), ~0xF000), (instruction.immediate & 15) << 12))
    if action in ("on", "off") or (action == "mode" and w.mode >> INDEXED):
        w.mode = w.mode % (1 << INDEXED) | (instruction.immediate & 15) * (action != "off") << INDEXED
