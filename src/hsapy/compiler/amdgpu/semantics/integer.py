"""Vector moves, integer arithmetic and bit operations."""

from collections.abc import Callable
from functools import partial, reduce

from hsapy.compiler.amdgpu.isa.instruction import Instruction
from hsapy.compiler.amdgpu.registers import Later
from hsapy.compiler.amdgpu.semantics import bits
from hsapy.compiler.amdgpu.semantics.registry import Compute, handles
from hsapy.compiler.amdgpu.semantics.vector import carrying, lanewise
from hsapy.compiler.amdgpu.wave import Wave
from hsapy.compiler.ir import Value
from hsapy.compiler.ir.operations import CONSTANT


def _is_signed(w: Wave) -> bool:
    return w.instruction.opcode.result.startswith(("i", "tile"))


def clamping_add(w: Wave, a: Value, b: Value) -> Value:
    if not w.instruction.clamp:
        return w.add(a, b)
    return w.sadd_sat(a, b) if _is_signed(w) else w.uadd_sat(a, b)


def _subtract(w: Wave, a: Value, b: Value) -> Value:
    if not w.instruction.clamp:
        return w.sub(a, b)
    return w.ssub_sat(a, b) if _is_signed(w) else w.usub_sat(a, b)


def _multiply_add(w: Wave, a: Value, b: Value, c: Value | None = None) -> Value:
    result_bits, signed = (c or a).bits, _is_signed(w)
    working_bits = 64 if w.instruction.clamp else result_bits
    total = w.mul(w.resize(a, working_bits, signed=signed), w.resize(b, working_bits, signed=signed))
    if c:
        total = w.add(total, w.resize(c, working_bits, signed=signed))
    return bits.saturated(w, total, result_bits, signed=signed) if w.instruction.clamp else total


def _wide_multiply_add(w: Wave, a: Value, b: Value, c: Value) -> tuple[Value, Later]:
    """The second result is bit 64 of the exact sum."""
    signed = _is_signed(w)
    product = w.mul(w.resize(a, 64, signed=signed), w.resize(b, 64, signed=signed))
    if signed:
        return clamping_add(w, product, c), lambda: w.xor(w.carry(product, c), w.slt(w.xor(product, c), 0))
    return clamping_add(w, product, c), lambda: w.carry(product, c)


def _clamped(step: Callable[..., tuple[Value, Later]], limit: int, w: Wave, *sources: Value) -> tuple[Value, Later]:
    result, carry = step(w, *sources)
    return (w.select(carry(), limit, result) if w.instruction.clamp else result), carry


def _permute_bytes(w: Wave, high: Value, low: Value, selectors: Value) -> Value:
    """Selectors 0 to 7 take a byte, 8 to 11 spread a sign, 12 is zero and the rest are all ones."""

    def fixed(selector: int) -> Value:
        if selector >= 12:
            return w.constant(32, 0xFF * (selector > 12))
        if selector >= 8:
            return w.and_(w.field((low, high)[selector >> 1 & 1], 15 + 16 * (selector & 1), 1, signed=True), 0xFF)
        return w.field((low, high)[selector >> 2], 8 * (selector & 3), 8)

    def varying(selector: Value) -> Value:
        signs = join([fixed(8 + index) for index in range(4)])
        upper = w.select(w.ult(selector, 12), signs, w.select(w.eq(selector, 12), 0, -1))
        word = w.select(w.ult(selector, 8), w.select(w.ult(selector, 4), low, high), upper)
        return w.and_(w.lshr(word, w.shl(selector, 3)), 0xFF)

    def join(parts: list[Value]) -> Value:
        return reduce(w.or_, (w.shl(part, 8 * index) if index else part for index, part in enumerate(parts)))

    chosen = [w.field(selectors, 8 * index, 8) for index in range(4)]
    return join([fixed(each.attribute) if each.operation is CONSTANT else varying(each) for each in chosen])


def _average_bytes(w: Wave, a: Value, b: Value, rounding: Value) -> Value:
    differing = w.xor(a, b)
    floor = w.add(w.and_(a, b), w.and_(w.lshr(differing, 1), 0x7F7F7F7F))
    return w.add(floor, w.and_(w.and_(differing, rounding), 0x01010101))


def _distance(w: Wave, a: Value, b: Value, width: int, *, masked: bool = False) -> Value:
    """The sum of absolute differences. With `masked`, parts of `b` that are 0 do not count."""
    terms = []
    for offset in range(0, 32, width):
        x, y = w.field(a, offset, width), w.field(b, offset, width)
        term = w.sub(w.umax(x, y), w.umin(x, y))
        terms.append(w.select(w.eq(y, 0), 0, term) if masked else term)
    return reduce(w.add, terms)


def _sliding_distances(w: Wave, a: Value, b: Value, sums: list[Value]) -> list[Value]:
    masked = "mqsad" in w.instruction.opcode.meaning
    distances = (_distance(w, w.low(w.lshr(a, 8 * step)), b, 8, masked=masked) for step in range(4))
    return [clamping_add(w, w.resize(each, total.bits), total) for each, total in zip(distances, sums, strict=True)]


def _packed_sliding_distances(w: Wave, a: Value, b: Value, c: Value) -> Value:
    parts = _sliding_distances(w, a, b, [w.half(word, high) for word in (w.low(c), w.high(c)) for high in (0, 1)])
    return w.pack(w.pack(*parts[:2]), w.pack(*parts[2:]))


@handles("v_mqsad_u32_u8")
def _wide_sliding_distances(w: Wave, instruction: Instruction) -> None:
    a, b, c = instruction.sources
    w.set_vectors(instruction.destination, _sliding_distances(w, w.read(a, "b64"), w.read(b), w.read_words(c, 4)))


def _count_lower_lanes(first: int, w: Wave, mask: Value, base: Value) -> Value:
    """Of the 32 lanes from `first` on."""
    if first >= w.lane_count:
        return base
    below = w.lane_id() if w.lane_count == 32 else bits.bounded(w, w.sub(w.lane_id(), first), 0, 32)
    if mask is not w.constant(32, -1):
        below = w.popcount(w.and_(mask, w.resize(bits.low_ones(w, below, w.lane_count), 32)))
    return w.add(below, base)


def orderings(types: str, least: Compute, greatest: Compute) -> None:
    """The instructions that are made of a minimum and a maximum, but for the median."""
    lanewise(f"v_min_{types}", least)
    lanewise(f"v_max_{types}", greatest)
    lanewise(f"v_min3_{types}", lambda w, a, b, c: least(w, least(w, a, b), c))
    lanewise(f"v_max3_{types}", lambda w, a, b, c: greatest(w, greatest(w, a, b), c))
    lanewise(f"v_minmax_{types}", lambda w, a, b, c: greatest(w, least(w, a, b), c))
    lanewise(f"v_maxmin_{types}", lambda w, a, b, c: least(w, greatest(w, a, b), c))


lanewise("v_mov_b{16,32,64}", lambda w, a: a)
lanewise("v_cndmask_b{16,32}", lambda w, a, b, chosen: w.select(chosen, b, a))

lanewise("v_add_nc_{i,u}{16,32}", clamping_add)
lanewise("v_sub_nc_{i,u}{16,32}", _subtract)
lanewise("v_subrev_nc_u{16,32}", lambda w, a, b: _subtract(w, b, a))
lanewise("v_add3_u32", lambda w, a, b, c: w.add(w.add(a, b), c))
_add_carrying, _subtract_carrying = (
    partial(_clamped, bits.add_with_carry, -1),
    partial(_clamped, bits.subtract_with_borrow, 0),
)
carrying("v_add_co{,_ci}_u32", _add_carrying)
carrying("v_sub_co{,_ci}_u32", _subtract_carrying)
carrying("v_subrev_co{,_ci}_u32", lambda w, a, b, *borrow: _subtract_carrying(w, b, a, *borrow))

lanewise("v_mul_lo_u{16,32}", Wave.mul)
lanewise("v_mul_hi_u32{,_u24}", Wave.umulh)
lanewise("v_mul_hi_i32{,_i24}", Wave.smulh)
lanewise("v_{mul,mad}_{i32_i24,u32_u24} v_mad_{i16,u16,i32_i16,u32_u16}", _multiply_add)
carrying("v_mad_{u64_u32,i64_i32}", _wide_multiply_add)

orderings("i{16,32}", Wave.smin, Wave.smax)
orderings("u{16,32}", Wave.umin, Wave.umax)
lanewise("v_med3_i{16,32}", lambda w, a, b, c: w.smax(w.smin(a, b), w.smin(w.smax(a, b), c)))
lanewise("v_med3_u{16,32}", lambda w, a, b, c: w.umax(w.umin(a, b), w.umin(w.umax(a, b), c)))

lanewise("v_not_b{16,32}", Wave.not_)
lanewise("v_and_b{16,32}", Wave.and_)
lanewise("v_or_b{16,32}", Wave.or_)
lanewise("v_xor_b{16,32}", Wave.xor)
lanewise("v_xnor_b32", lambda w, a, b: w.not_(w.xor(a, b)))
lanewise("v_or3_b32", lambda w, a, b, c: w.or_(w.or_(a, b), c))
lanewise("v_xor3_b32", lambda w, a, b, c: w.xor(w.xor(a, b), c))
lanewise("v_and_or_b32", lambda w, a, b, c: w.or_(w.and_(a, b), c))
lanewise("v_xad_u32", lambda w, a, b, c: w.add(w.xor(a, b), c))

lanewise("v_lshlrev_b{16,32,64}", lambda w, count, a: w.shl(a, count))
lanewise("v_lshrrev_b{16,32,64}", lambda w, count, a: w.lshr(a, count))
lanewise("v_ashrrev_i{16,32,64}", lambda w, count, a: w.ashr(a, count))
lanewise("v_lshl_add_u32", lambda w, a, count, c: w.add(w.shl(a, count), c))
lanewise("v_lshl_add_u64", lambda w, a, count, c: w.add(w.shl(a, w.and_(count, 7)), c))
lanewise("v_lshl_or_b32", lambda w, a, count, c: w.or_(w.shl(a, count), c))
lanewise("v_add_lshl_u32", lambda w, a, b, count: w.shl(w.add(a, b), count))
lanewise("v_alignbit_b32", lambda w, high, low, count: w.funnel(high, low, w.resize(count, 32)))
lanewise("v_alignbyte_b32", lambda w, high, low, count: w.funnel(high, low, w.shl(w.resize(count, 32), 3)))

lanewise("v_bfe_u32", lambda w, a, offset, width: bits.extract(w, a, offset, w.and_(width, 31), signed=False))
lanewise("v_bfe_i32", lambda w, a, offset, width: bits.extract(w, a, offset, w.and_(width, 31), signed=True))
lanewise("v_bfi_b32", lambda w, mask, a, b: w.or_(w.and_(mask, a), w.and_(w.not_(mask), b)))
lanewise("v_bfm_b32", lambda w, width, offset: w.shl(bits.low_ones(w, width, 32), offset))
lanewise("v_bfrev_b32", Wave.reverse)
lanewise("v_perm_b32", _permute_bytes)
lanewise("v_clz_i32_u32", bits.leading_zeros)
lanewise("v_ctz_i32_b32", bits.trailing_zeros)
lanewise("v_cls_i32", bits.leading_signs)
lanewise("v_bcnt_u32_b32", lambda w, a, base: w.add(w.popcount(a), base))
lanewise("v_mbcnt_lo_u32_b32", partial(_count_lower_lanes, 0))
lanewise("v_mbcnt_hi_u32_b32", partial(_count_lower_lanes, 32))

lanewise("v_lerp_u8", _average_bytes)
lanewise("v_sad_u8", lambda w, a, b, c: clamping_add(w, _distance(w, a, b, 8), c))
lanewise("v_sad_u16", lambda w, a, b, c: clamping_add(w, _distance(w, a, b, 16), c))
lanewise("v_sad_u32", lambda w, a, b, c: clamping_add(w, _distance(w, a, b, 32), c))
lanewise("v_sad_hi_u8", lambda w, a, b, c: clamping_add(w, w.shl(_distance(w, a, b, 8), 16), c))
lanewise("v_msad_u8", lambda w, a, b, c: clamping_add(w, _distance(w, a, b, 8, masked=True), c))
lanewise("v_{qsad,mqsad}_pk_u16_u8", _packed_sliding_distances)
