"""The scalar ALU."""

from collections.abc import Callable
from functools import partial

from hsapy.compiler.amdgpu.isa.instruction import EXEC, Instruction
from hsapy.compiler.amdgpu.registers import Later
from hsapy.compiler.amdgpu.semantics import bits
from hsapy.compiler.amdgpu.semantics.registry import Compute, handles
from hsapy.compiler.amdgpu.wave import Wave
from hsapy.compiler.ir import Value


def _sources(w: Wave, instruction: Instruction) -> list[Value]:
    return list(map(w.read, instruction.sources, instruction.opcode.types, strict=False))


def scalar(patterns: str, compute: Compute, *, tests: bool = False) -> None:
    """With `tests`, SCC says whether the result is not 0."""

    @handles(patterns)
    def handle(w: Wave, instruction: Instruction) -> None:
        result = compute(w, *_sources(w, instruction))
        w.set_scalar(instruction.destination, result)
        if tests:
            w.set_scc(lambda: w.ne(result, 0))


def flagging(patterns: str, compute: Callable[..., tuple[Value, Later]]) -> None:
    """`compute` gives SCC too."""

    @handles(patterns)
    def handle(w: Wave, instruction: Instruction) -> None:
        result, flag = compute(w, *_sources(w, instruction))
        w.set_scalar(instruction.destination, result)
        w.set_scc(flag)


def condition(patterns: str, compute: Compute) -> None:
    @handles(patterns)
    def handle(w: Wave, instruction: Instruction) -> None:
        w.set_scc(partial(compute, w, *_sources(w, instruction)))


def _logic(name: str, compute: Compute) -> None:
    scalar(f"s_{name}_b{{32,64}}", compute, tests=True)

    @handles(f"s_{name}_{{saveexec,wrexec}}_b{{32,64}}")
    def handle(w: Wave, instruction: Instruction) -> None:
        old = w.read(EXEC, instruction.opcode.result)
        new = compute(w, *_sources(w, instruction), old)
        w.set_scalar(EXEC, new)
        w.set_scalar(instruction.destination, old if "saveexec" in instruction.opcode.meaning else new)
        w.set_scc(lambda: w.ne(new, 0))


def _signed_add(w: Wave, a: Value, b: Value) -> tuple[Value, Later]:
    total = w.add(a, b)
    return total, lambda: w.slt(w.and_(w.xor(a, total), w.xor(b, total)), 0)


def _signed_subtract(w: Wave, a: Value, b: Value) -> tuple[Value, Later]:
    difference = w.sub(a, b)
    return difference, lambda: w.slt(w.and_(w.xor(a, b), w.xor(a, difference)), 0)


def _shift_add(count: int, w: Wave, a: Value, b: Value) -> tuple[Value, Later]:
    shifted = w.shl(a, count)
    return w.add(shifted, b), lambda: w.or_(w.ne(w.lshr(a, 32 - count), 0), w.carry(shifted, b))


def _extract(w: Wave, a: Value, place: Value, *, signed: bool) -> Value:
    width = w.field(place, 16, 7)
    narrow = w.ult(width, a.bits)
    part = bits.extract(w, a, place, width, signed=signed)
    return part if narrow is w.true else w.select(narrow, part, w.ashr(a, place) if signed else w.lshr(a, place))


def _bit(w: Wave, position: Value, like: Value) -> Value:
    return w.shl(w.constant(like.bits, 1), position)


def _quads(w: Wave, a: Value) -> Value:
    """The lowest bit of each four, set if any of the four is."""
    pairs = w.or_(a, w.lshr(a, 2))
    return w.and_(w.or_(pairs, w.lshr(pairs, 1)), 0x1111_1111_1111_1111)


def _quad_mask(w: Wave, a: Value) -> Value:
    gathered = _quads(w, a)
    for shift, kept in ((3, 0x0303_0303_0303_0303), (6, 0x000F_000F_000F_000F), (12, 0xFF_0000_00FF), (24, 0xFFFF)):
        gathered = w.and_(w.or_(gathered, w.lshr(gathered, shift)), kept)
    return gathered


def _replicate(w: Wave, a: Value) -> Value:
    spread = w.resize(a, 64)
    for shift in (16, 8, 4, 2, 1):
        spread = w.and_(w.or_(spread, w.shl(spread, shift)), (1 << 64) // ((1 << shift) + 1))
    return w.mul(spread, 3)


scalar("s_mov_b{32,64} s_movk_i32", lambda w, a: a)
scalar("s_{cselect,cmov}_b{32,64} s_cmovk_i32", lambda w, a, b: w.select(w.scc(), a, b))
scalar("s_getpc_b64", lambda w: w.code_address(w.address + 4))
scalar("s_sext_i32_i8", lambda w, a: w.field(a, 0, 8, signed=True))
scalar("s_sext_i32_i16", lambda w, a: w.field(a, 0, 16, signed=True))
scalar("s_pack_ll_b32_b16", lambda w, a, b: w.pack(w.low(a), w.low(b)))
scalar("s_pack_lh_b32_b16", lambda w, a, b: w.pack(w.low(a), w.high(b)))
scalar("s_pack_hl_b32_b16", lambda w, a, b: w.pack(w.high(a), w.low(b)))
scalar("s_pack_hh_b32_b16", lambda w, a, b: w.pack(w.high(a), w.high(b)))

flagging("s_add_u32", bits.add_with_carry)
flagging("s_sub_u32", bits.subtract_with_borrow)
flagging("s_addc_u32", lambda w, a, b: bits.add_with_carry(w, a, b, w.scc()))
flagging("s_subb_u32", lambda w, a, b: bits.subtract_with_borrow(w, a, b, w.scc()))
flagging("s_add_i32 s_addk_i32", _signed_add)
flagging("s_sub_i32", _signed_subtract)
for _count in range(1, 5):
    flagging(f"s_lshl{_count}_add_u32", partial(_shift_add, _count))
flagging("s_min_i32", lambda w, a, b: (w.smin(a, b), lambda: w.slt(a, b)))
flagging("s_min_u32", lambda w, a, b: (w.umin(a, b), lambda: w.ult(a, b)))
flagging("s_max_i32", lambda w, a, b: (w.smax(a, b), lambda: w.sge(a, b)))
flagging("s_max_u32", lambda w, a, b: (w.umax(a, b), lambda: w.uge(a, b)))
scalar("s_mul_i32 s_mulk_i32", Wave.mul)
scalar("s_mul_hi_u32", Wave.umulh)
scalar("s_mul_hi_i32", Wave.smulh)
scalar("s_abs_i32", bits.absolute, tests=True)
scalar("s_absdiff_i32", lambda w, a, b: bits.absolute(w, w.sub(a, b)), tests=True)

_logic("and", Wave.and_)
_logic("or", Wave.or_)
_logic("xor", Wave.xor)
_logic("nand", lambda w, a, b: w.not_(w.and_(a, b)))
_logic("nor", lambda w, a, b: w.not_(w.or_(a, b)))
_logic("xnor", lambda w, a, b: w.not_(w.xor(a, b)))
_logic("and_not0", lambda w, a, b: w.and_(w.not_(a), b))
_logic("and_not1", lambda w, a, b: w.and_(a, w.not_(b)))
_logic("or_not0", lambda w, a, b: w.or_(w.not_(a), b))
_logic("or_not1", lambda w, a, b: w.or_(a, w.not_(b)))
scalar("s_not_b{32,64}", Wave.not_, tests=True)
scalar("s_lshl_b{32,64}", Wave.shl, tests=True)
scalar("s_lshr_b{32,64}", Wave.lshr, tests=True)
scalar("s_ashr_i{32,64}", Wave.ashr, tests=True)

scalar("s_bfe_u{32,64}", partial(_extract, signed=False), tests=True)
scalar("s_bfe_i{32,64}", partial(_extract, signed=True), tests=True)
scalar("s_bfm_b32", lambda w, width, offset: w.shl(bits.low_ones(w, width, 32), offset))
scalar("s_bfm_b64", lambda w, width, offset: w.shl(bits.low_ones(w, width, 64), offset))
scalar("s_bitset0_b{32,64}", lambda w, position, old: w.and_(old, w.not_(_bit(w, position, old))))
scalar("s_bitset1_b{32,64}", lambda w, position, old: w.or_(old, _bit(w, position, old)))
scalar("s_brev_b{32,64}", Wave.reverse)
scalar("s_bitreplicate_b64_b32", _replicate)
scalar("s_ctz_i32_b{32,64}", bits.trailing_zeros)
scalar("s_ff0_i32_b{32,64}", lambda w, a: bits.trailing_zeros(w, w.not_(a)))
scalar("s_clz_i32_u{32,64}", bits.leading_zeros)
scalar("s_cls_i32{,_i64}", bits.leading_signs)
scalar("s_bcnt0_i32_b{32,64}", lambda w, a: w.resize(w.popcount(w.not_(a)), 32), tests=True)
scalar("s_bcnt1_i32_b{32,64}", lambda w, a: w.resize(w.popcount(a), 32), tests=True)
scalar("s_quadmask_b{32,64}", _quad_mask, tests=True)
scalar("s_wqm_b{32,64}", lambda w, a: w.mul(_quads(w, a), 15), tests=True)

condition("s_bitcmp0_b{32,64}", lambda w, a, position: w.eq(w.and_(a, _bit(w, position, a)), 0))
condition("s_bitcmp1_b{32,64}", lambda w, a, position: w.ne(w.and_(a, _bit(w, position, a)), 0))
