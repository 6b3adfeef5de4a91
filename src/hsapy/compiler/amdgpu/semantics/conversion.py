"""Vector conversions."""

from functools import partial

from hsapy.compiler.amdgpu.semantics import bits
from hsapy.compiler.amdgpu.semantics.floating import narrow, rounded
from hsapy.compiler.amdgpu.semantics.registry import Compute
from hsapy.compiler.amdgpu.semantics.vector import lanewise
from hsapy.compiler.amdgpu.wave import Wave
from hsapy.compiler.ir import Value
from hsapy.compiler.routines import rounding


def _to_float(width: int, *, signed: bool) -> Compute:
    nearest = partial(Wave.to_float, bits=width, signed=signed)
    exact = partial(rounding.from_integer, bits=width, signed=signed)
    return lambda w, a: rounded(w, width, nearest, exact, w.resize(a, 32, signed=signed))


def _byte_to_float(index: int, w: Wave, a: Value) -> Value:
    return w.to_float(w.field(a, 8 * index, 8), 32, signed=True)


def _round_half_up(w: Wave, a: Value) -> Value:
    below = w.floor(a)
    return w.to_integer(w.select(w.fge(w.fsub(a, below), 0.5), w.fadd(below, 1.0), below), 32, signed=True)


def to_normalised(w: Wave, a: Value, width: int = 16, *, signed: bool) -> Value:
    """[0, 1] or [-1, 1] spread over the integers of `width` bits, as 32 bits. A NaN gives 0."""
    most = (1 << width - signed) - 1
    scaled = w.to_integer(w.rint(w.fmul(w.fconvert(a, 64), float(most))), 32, signed=True)
    return bits.bounded(w, scaled, -most if signed else 0, most)


def _to_normalised_half(w: Wave, a: Value, *, signed: bool) -> Value:
    return w.low(to_normalised(w, a, signed=signed))


def _truncated_half(w: Wave, a: Value) -> Value:
    return w.flushed(rounding.direct(w, rounding.narrow(w, a, 16), "zero"), output=True)


def _insert_byte(w: Wave, a: Value, index: Value, word: Value) -> Value:
    byte, shift = w.resize(w.to_integer(a, 8, signed=False), 32), w.shl(index, 3)
    return w.or_(w.and_(word, w.not_(w.shl(w.constant(32, 0xFF), shift))), w.shl(byte, shift))


def _saturate_halves(w: Wave, a: Value) -> Value:
    return w.pack(*(bits.saturated(w, half, 8, signed=False) for half in (w.low(a), w.high(a))))


def _pairwise(convert: Compute) -> Compute:
    return lambda w, a, b: w.pack(convert(w, a), convert(w, b))


for _letter, _signed in (("i", True), ("u", False)):
    lanewise(f"v_cvt_f16_{_letter}16", _to_float(16, signed=_signed))
    lanewise(f"v_cvt_f32_{_letter}32", _to_float(32, signed=_signed))
    lanewise(f"v_cvt_f64_{_letter}32", partial(Wave.to_float, bits=64, signed=_signed))
    lanewise(f"v_cvt_{_letter}16_f16", partial(Wave.to_integer, bits=16, signed=_signed))
    lanewise(f"v_cvt_{_letter}32_f{{32,64}}", partial(Wave.to_integer, bits=32, signed=_signed))
    lanewise(f"v_cvt_{_letter}32_{_letter}16", partial(Wave.resize, bits=32, signed=_signed))
    lanewise(f"v_cvt_norm_{_letter}16_f16", partial(_to_normalised_half, signed=_signed))
    lanewise(f"v_cvt_pk_norm_{_letter}16_f{{16,32}}", _pairwise(partial(_to_normalised_half, signed=_signed)))
    lanewise(f"v_cvt_pk_{_letter}16_f32", _pairwise(partial(Wave.to_integer, bits=16, signed=_signed)))
for _index in range(4):
    lanewise(f"v_cvt_f32_ubyte{_index}", partial(_byte_to_float, _index))

lanewise("v_cvt_f16_f32", partial(narrow, bits=16))
lanewise("v_cvt_f32_f64", partial(narrow, bits=32))
lanewise("v_cvt_f32_f16", partial(Wave.fconvert, bits=32))
lanewise("v_cvt_f64_f32", partial(Wave.fconvert, bits=64))
lanewise("v_cvt_nearest_i32_f32", _round_half_up)
lanewise("v_cvt_floor_i32_f32", lambda w, a: w.to_integer(w.floor(a), 32, signed=True))
lanewise("v_cvt_off_f32_i4", lambda w, a: w.fmul(w.to_float(w.field(a, 0, 4, signed=True), 32, signed=True), 0.0625))
lanewise("v_cvt_pk_rtz_f16_f32", _pairwise(_truncated_half))
lanewise("v_cvt_pk_u16_u32", _pairwise(lambda w, a: w.low(w.umin(a, 0xFFFF))))
lanewise("v_cvt_pk_i16_i32", _pairwise(partial(bits.saturated, bits=16, signed=True)))
lanewise("v_cvt_pk{,accum}_u8_f32", _insert_byte)
lanewise("v_sat_pk_u8_i16", _saturate_halves)
lanewise("v_pack_b32_f16", Wave.pack)
