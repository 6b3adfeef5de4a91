"""What each arithmetic instruction gives, after AMD's manuals, by the names that the assembler knows.

A model takes the sources as numbers: ints by their type's sign, exact `mpfr` values for floats, lists for packed
types. It gives a number, or a number and a flag (the carry, or SCC). `bits` is the width of the first source.
"""

import math
import operator
from functools import reduce

import gmpy2
import ml_dtypes
import numpy as np
from gmpy2 import is_finite, is_nan, mpfr

from hsapy.compiler.amdgpu.isa.table import expand

MODELS = {}
ULPS = {}  # For the approximate instructions.


def model(patterns, function, ulps=0):
    for pattern in patterns.split():
        for name in expand(pattern):
            MODELS[name], ULPS[name] = function, ulps


def signed(value, bits=32):
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def parts(value, width, count=None, sign=False):
    fields = [value >> width * index & (1 << width) - 1 for index in range(count or 32 // width)]
    return [signed(field, width) for field in fields] if sign else fields


def join(fields, width):
    return sum((field & (1 << width) - 1) << width * index for index, field in enumerate(fields))


def clamp(value, low, high):
    return min(max(value, low), high)


def binary(value, bits):
    return f"{value % (1 << bits):0{bits}b}"


def leading_signs(a, bits):
    digits = binary(a, bits)
    return digits.find("1" if digits[0] == "0" else "0")


def bit_field(a, offset, width, sign):
    field = a >> offset & (1 << width) - 1
    return signed(field, width) if sign and width else field


def tested(function):
    """SCC says whether the result is not 0."""
    return lambda *sources, bits: (result := function(*sources, bits=bits), result % (1 << bits) != 0)


def carrying(total):
    return total, not 0 <= total < 1 << 32


def overflowing(total):
    return total, total != signed(total)


# Scalar and vector integers

LOGIC = {
    "and": operator.and_, "or": operator.or_, "xor": operator.xor,
    "nand": lambda a, b: ~(a & b), "nor": lambda a, b: ~(a | b), "xnor": lambda a, b: ~(a ^ b),
    "{and_not1,andn2}": lambda a, b: a & ~b, "{or_not1,orn2}": lambda a, b: a | ~b,
    "{and_not0,andn1}": lambda a, b: ~a & b, "{or_not0,orn1}": lambda a, b: ~a | b,
}  # fmt: skip
for name, logic in LOGIC.items():
    model(f"s_{name}_b{{32,64}}", tested(lambda a, b, bits, logic=logic: logic(a, b)))
    model(f"v_{name}_b{{16,32}}", logic)
model("{s,v}_mov_b{16,32,64} s_movk_i32 v_cvt_{i32_i16,u32_u16} s_sext_i32_i{8,16}", lambda a: a)
model("s_{cselect,cmov}_b{32,64} s_cmovk_i32", lambda a, b, scc: a if scc else b)
model("v_cndmask_b{16,32}", lambda a, b, chosen: b if chosen else a)
model("s_not_b{32,64}", tested(lambda a, bits: ~a))
model("v_not_b{16,32}", operator.invert)
model("s_add_u32 v_add_co_u32", lambda a, b: carrying(a + b))
model("s_sub_u32 v_sub_co_u32", lambda a, b: carrying(a - b))
model("v_subrev_co_u32", lambda a, b: carrying(b - a))
model("s_addc_u32", lambda a, b, scc: carrying(a + b + scc))
model("s_subb_u32", lambda a, b, scc: carrying(a - b - scc))
model("v_{add_co_ci,addc_co}_u32", lambda a, b, c: carrying(a + b + c))
model("v_{sub_co_ci,subb_co}_u32", lambda a, b, c: carrying(a - b - c))
model("v_{subrev_co_ci,subbrev_co}_u32", lambda a, b, c: carrying(b - a - c))
model("s_add{,k}_i32", lambda a, b: overflowing(a + b))
model("s_sub_i32", lambda a, b: overflowing(a - b))
for count in range(1, 5):
    model(f"s_lshl{count}_add_u32", lambda a, b, count=count: carrying((a << count) + b))
model("v_add{,_nc}_{i,u}{16,32}", operator.add)
model("v_sub{,_nc}_{i,u}{16,32}", operator.sub)
model("v_subrev{,_nc}_u{16,32}", lambda a, b: b - a)
model("s_mul{,k}_i32 v_mul_lo_u{16,32} v_mul_{i32_i24,u32_u24}", operator.mul)
model("{s,v}_mul_hi_{i,u}32 v_mul_hi_{i32_i24,u32_u24}", lambda a, b: a * b >> 32)
model("v_mad_{i32_i24,u32_u24,i32_i16,u32_u16} v_mad{,_legacy}_{i,u}16", lambda a, b, c: a * b + c)
model("v_mad_{u64_u32,i64_i32}", lambda a, b, c: (a * b + c, a * b + c >> 64 & 1))
model("s_abs_i32", tested(lambda a, bits: abs(a)))
model("s_absdiff_i32", tested(lambda a, b, bits: abs(signed(a - b))))
model("s_min_{i,u}32", lambda a, b: (min(a, b), a < b))
model("s_max_{i,u}32", lambda a, b: (max(a, b), a >= b))
model("v_min{,3}_{i,u}{16,32}", lambda *sources: min(sources))
model("v_max{,3}_{i,u}{16,32}", lambda *sources: max(sources))
model("v_med3_{i,u}{16,32}", lambda *sources: sorted(sources)[1])
model("v_minmax_{i,u}32", lambda a, b, c: max(min(a, b), c))
model("v_maxmin_{i,u}32", lambda a, b, c: min(max(a, b), c))
model("s_lshl_b{32,64}", tested(lambda a, count, bits: a << count % bits))
model("s_lshr_b{32,64} s_ashr_i{32,64}", tested(lambda a, count, bits: a >> count % bits))
for width in (16, 32, 64):
    model(f"v_lshlrev_b{width}", lambda count, a, width=width: a << count % width)
    model(f"v_lshrrev_b{width} v_ashrrev_i{width}", lambda count, a, width=width: a >> count % width)
    model(f"{{s,v}}_bfm_b{width}", lambda size, at, width=width: (1 << size % width) - 1 << at % width)
    model(f"s_bitset0_b{width}", lambda at, old, width=width: old & ~(1 << at % width))
    model(f"s_bitset1_b{width}", lambda at, old, width=width: old | 1 << at % width)
model("v_add3_u32", lambda a, b, c: a + b + c)
model("v_or3_b32", lambda a, b, c: a | b | c)
model("v_xor3_b32", lambda a, b, c: a ^ b ^ c)
model("v_and_or_b32", lambda a, b, c: a & b | c)
model("v_xad_u32", lambda a, b, c: (a ^ b) + c)
model("v_lshl_add_u32", lambda a, b, c: (a << b % 32) + c)
model("v_lshl_add_u64", lambda a, b, c: (a << b % 8) + c)
model("v_lshl_or_b32", lambda a, b, c: a << b % 32 | c)
model("v_add_lshl_u32", lambda a, b, c: a + b << c % 32)
model("v_alignbit_b32", lambda a, b, c: (a << 32 | b) >> c % 32)
model("v_alignbyte_b32", lambda a, b, c: (a << 32 | b) >> c % 4 * 8)
model("v_bfi_b32", lambda a, b, c: a & b | ~a & c)
for kind in "iu":
    sign = kind == "i"
    model(f"v_bfe_{kind}32", lambda a, b, c, sign=sign: bit_field(a, b % 32, c % 32, sign))
    model(f"s_bfe_{kind}{{32,64}}", tested(lambda a, b, bits, sign=sign: bit_field(a, b % bits, b >> 16 & 127, sign)))
model("s_brev_b{32,64} v_bfrev_b32", lambda a, bits: int(binary(a, bits)[::-1], 2))
model("{s,v}_clz_i32_u{32,64} s_flbit_i32_b{32,64} v_ffbh_u32", lambda a, bits: binary(a, bits).find("1"))
model("{s,v}_{ctz,ff1}_i32_b{32,64} v_ffbl_b32", lambda a, bits: binary(a, bits)[::-1].find("1"))
model("s_ff0_i32_b{32,64}", lambda a, bits: binary(a, bits)[::-1].find("0"))
model("{s,v}_cls_i32{,_i64} s_flbit_i32{,_i64} v_ffbh_i32", leading_signs)
model("s_bcnt0_i32_b{32,64}", tested(lambda a, bits: binary(a, bits).count("0")))
model("s_bcnt1_i32_b{32,64}", tested(lambda a, bits: binary(a, bits).count("1")))
model("v_bcnt_u32_b32", lambda a, b: a.bit_count() + b)
model("v_mbcnt_lo_u32_b32", lambda a, b, lane: (a % (1 << lane)).bit_count() + b)
model("v_mbcnt_hi_u32_b32", lambda a, b, lane: ((a << 32) % (1 << lane)).bit_count() + b)
model("s_quadmask_b{32,64}", tested(lambda a, bits: join([quad != 0 for quad in parts(a, 4, 16)], 1)))
model("s_wqm_b{32,64}", tested(lambda a, bits: join([15 * (quad != 0) for quad in parts(a, 4, 16)], 4)))
model("s_bitreplicate_b64_b32", lambda a: join([3 * bit for bit in parts(a, 1)], 2))
model("s_bitcmp0_b{32,64}", lambda a, at, bits: not a >> at % bits & 1)
model("s_bitcmp1_b{32,64}", lambda a, at, bits: a >> at % bits & 1)
for first, second in ("ll", "lh", "hl", "hh"):
    shifts = 16 * (first == "h"), 16 * (second == "h")
    model(f"s_pack_{first}{second}_b32_b16", lambda a, b, shifts=shifts: join([a >> shifts[0], b >> shifts[1]], 16))


def permuted_byte(data, selector):
    if selector >= 12:
        return 0 if selector == 12 else 255
    return data[selector] if selector < 8 else 255 * (data[2 * (selector - 8) + 1] >> 7)


def sad(a, b, width=8, masked=False):
    return sum(abs(x - y) for x, y in zip(parts(a, width), parts(b, width), strict=True) if y or not masked)


def sliding_sad(width, masked):
    return lambda a, b, c: join([sad(a >> 8 * i, b, 8, masked) + parts(c, width, 4)[i] for i in range(4)], width)


model("v_perm_b32", lambda a, b, c: join([permuted_byte(parts(a << 32 | b, 8, 8), s) for s in parts(c, 8)], 8))
model(
    "v_lerp_u8",
    lambda *words: join([(x + y + z % 2) // 2 for x, y, z in zip(*(parts(w, 8) for w in words), strict=True)], 8),
)
for width in (8, 16, 32):
    model(f"v_sad_u{width}", lambda a, b, c, width=width: sad(a, b, width) + c)
model("v_sad_hi_u8", lambda a, b, c: (sad(a, b) << 16) + c)
model("v_msad_u8", lambda a, b, c: sad(a, b, masked=True) + c)
model("v_qsad_pk_u16_u8", sliding_sad(16, False))
model("v_mqsad_pk_u16_u8", sliding_sad(16, True))
model("v_mqsad_u32_u8", sliding_sad(32, True))
for count, width in ((4, 8), (8, 4)):
    for names, sign in ((f"u32_u{width},i32_iu{width}", False), (f"i32_i{width}", True)):
        model(
            f"v_dot{count}{{,c}}_{{{names}}}",
            lambda a, b, c, width=width, sign=sign: (
                c + sum(map(operator.mul, *(parts(x, width, sign=sign) for x in (a, b)), strict=False))
            ),
        )
model("v_dot2{,c}_{i32_i16,u32_u16}", lambda a, b, c: c + sum(map(operator.mul, a, b, strict=False)))

# Comparisons

TESTS = {
    "f": lambda a, b: False, "t": lambda a, b: True, "tru": lambda a, b: True,
    "eq": operator.eq, "ne": operator.ne, "neq": operator.ne, "lg": lambda a, b: a < b or a > b,
    "lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge,
    "o": lambda a, b: a == a and b == b, "u": lambda a, b: a != a or b != b,
}  # fmt: skip
TESTS |= {f"n{name}": lambda a, b, name=name: not TESTS[name](a, b) for name in ("lt", "le", "gt", "ge", "lg")}
for name, test in TESTS.items():
    model(f"{{s_cmp,s_cmpk,v_cmp,v_cmpx}}_{name}_{{i,u,f}}{{16,32,64}}", test)


def class_of(a, bits):
    """The inputs hold no signalling NaN."""
    if is_nan(a):
        return 1
    rank = 0 if a == 0 else 1 if abs(a) < float(np.finfo(f"f{bits // 8}").tiny) else 2 if is_finite(a) else 3
    return 5 - rank if gmpy2.is_signed(a) else 6 + rank


model("v_cmp{,x}_class_f{16,32,64}", lambda a, classes, bits: classes >> class_of(a, bits) & 1)

# Floats


def to_format(value, bits, rounding=gmpy2.RoundToNearest):
    with gmpy2.context(gmpy2.ieee(bits), round=rounding):
        return +value


def flush(a, bits):
    return gmpy2.copy_sign(mpfr(0), a) if abs(a) < float(np.finfo(f"f{bits // 8}").tiny) else a


def least(*sources):
    numbers = [a for a in sources if not is_nan(a)] or sources
    return min(numbers, key=lambda a: (a, not gmpy2.is_signed(a)))


def greatest(*sources):
    return -least(*(-a for a in sources))


def median(*sources):
    if any(map(is_nan, sources)):
        return least(*sources)
    return sorted(sources, key=lambda a: (a, not gmpy2.is_signed(a)))[1]


def unfused(multiply):
    def mad(a, b, c, bits):
        product = flush(to_format(multiply(flush(a, bits), flush(b, bits)), bits), bits)
        return flush(to_format(product + flush(c, bits), bits), bits)

    return mad


def legacy_multiply(a, b):
    return mpfr(0) if a == 0 or b == 0 else a * b


def estimate(function):
    return lambda a, bits: flush(function(flush(a, 32)), 32) if bits == 32 else function(a)


def turning(function, at_zeros):
    """The zeros are exact, and a multiple of pi is not."""
    return lambda a: (
        at_zeros(a)
        if is_finite(a) and abs(function(2 * gmpy2.const_pi() * a)) < 1e-300
        else function(2 * gmpy2.const_pi() * a)
    )


def frexp(a):
    return gmpy2.frexp(a) if is_finite(a) and a != 0 else (0, a)


def to_integer(a, low, high):
    return 0 if is_nan(a) else int(gmpy2.rint_trunc(clamp(a, mpfr(low), mpfr(high))))


def normalised(a, sign):
    most = 32767 if sign else 65535
    return to_integer(gmpy2.rint(a * most), -most * sign, most)


def fixed_up(quotient, denominator, numerator, bits):
    exact = numerator / denominator
    if not is_finite(exact) or exact == 0:
        return exact
    info = np.finfo(f"f{bits // 8}")
    exponents = [max(frexp(a)[0], info.minexp) for a in (numerator, denominator)]
    if bits > 16 and exponents[0] - exponents[1] < info.minexp - 1 - info.nmant:
        return exact * 0
    return gmpy2.copy_sign(mpfr("inf") if is_nan(quotient) and bits > 16 else quotient, exact)


def trig_segment(a, segment):
    exponent = int(np.float64(a).view("u8")) >> 52 & 2047
    shift = segment % 32 * 53 + max(exponent - 1077, 0)
    digits = int(gmpy2.rint_floor(2 / gmpy2.const_pi() * 2**1201)) << shift + 53 >> 1201
    return mpfr(digits % 2**53) * mpfr(2) ** (-53 - shift + 128 * (exponent >= 1968))


def cube(x, y, z):
    """The face, s, t and twice the major axis."""
    if abs(z) >= abs(x) and abs(z) >= abs(y):
        return (5, -x, -y, 2 * z) if z < 0 else (4, x, -y, 2 * z)
    if abs(y) >= abs(x):
        return (3, x, -z, 2 * y) if y < 0 else (2, x, z, 2 * y)
    return (1, z, -y, 2 * x) if x < 0 else (0, -z, -y, 2 * x)


def dot(a, b, total):
    return reduce(lambda total, pair: to_format(total + pair[0] * pair[1], 32), zip(a, b, strict=True), total)


F = "f{16,32,64}"
model(f"{{s,v}}_add_{F}", operator.add)
model(f"{{s,v}}_sub_{F}", operator.sub)
model(f"v_subrev_{F}", lambda a, b: b - a)
model(f"{{s,v}}_mul_{F}", operator.mul)
model(f"{{s,v}}_fma{{,c,ak,mk,_legacy}}_{F} v_fma_mix_f32", lambda a, b, c: a * b + c)
model("v_fma_mix{lo,hi}_f16", lambda a, b, c: to_format(a * b + c, 32))
model("v_{mad,mac,madak,madmk}_f{16,32} v_mad_legacy_f16", unfused(operator.mul))
model("v_mad_legacy_f32", unfused(legacy_multiply))
model("v_mul_{dx9_zero,legacy}_f32", legacy_multiply)
model("v_fma{,c}_dx9_zero_f32", lambda a, b, c: c if a == 0 or b == 0 else a * b + c)
LEAST_F32 = float(np.finfo("f4").min)
model("v_mullit_f32", lambda a, b, c: legacy_multiply(a, b) if b > LEAST_F32 and c > 0 else LEAST_F32)
model(f"{{s,v}}_min{{,3}}_{F}", least)
model(f"{{s,v}}_max{{,3}}_{F}", greatest)
model(f"v_med3_{F}", median)
model(f"v_minmax_{F}", lambda a, b, c: greatest(least(a, b), c))
model(f"v_maxmin_{F}", lambda a, b, c: least(greatest(a, b), c))
for name, function in {
    "trunc": gmpy2.rint_trunc,
    "ceil": gmpy2.rint_ceil,
    "floor": gmpy2.rint_floor,
    "rndne": gmpy2.rint,
}.items():
    model(f"{{s,v}}_{name}_{F}", lambda a, function=function: function(a))
model(
    f"v_fract_{F}", lambda a, bits: min(a - gmpy2.rint_floor(a), 1 - mpfr(2) ** (-1 - np.finfo(f"f{bits // 8}").nmant))
)
model(f"v_ldexp_{F}", lambda a, power: a * mpfr(2) ** clamp(power, -9999, 9999))
model(f"v_frexp_mant_{F}", lambda a: frexp(a)[1])
model(f"v_frexp_exp_i{{16,32}}_{F}", lambda a: frexp(a)[0])
model(f"v_rcp{{,_iflag}}_{F}", estimate(lambda a: 1 / a), ulps=1)
model(f"v_sqrt_{F}", estimate(gmpy2.sqrt), ulps=1)
model(f"v_rsq_{F}", estimate(lambda a: 1 / gmpy2.sqrt(a)), ulps=1)
model(f"v_exp{{,_legacy}}_{F}", estimate(lambda a: mpfr(2.0 ** clamp(float(a), -999, 999))), ulps=1)
model(f"v_log{{,_legacy}}_{F}", estimate(lambda a: gmpy2.log2(a) if a <= 0 else mpfr(math.log2(a))), ulps=1)
model(f"v_sin_{F}", turning(gmpy2.sin, lambda a: a * 0), ulps=1)
model(f"v_cos_{F}", turning(gmpy2.cos, lambda a: 0), ulps=1)
model("v_trig_preop_f64", trig_segment)
model(f"v_div_fixup{{,_legacy}}_{F}", fixed_up)
for index, name in enumerate(("id", "sc", "tc", "ma")):
    model(f"v_cube{name}_f32", lambda x, y, z, index=index: cube(x, y, z)[index])
model("v_dot2{,c,acc}_f32_{f16,bf16} v_dot2_{f16_f16,bf16_bf16}", dot)

# Conversions

model(f"{{s,v}}_cvt_{F}_{{i,u,f}}{{16,32,64}}", lambda a: a)
model("s_cvt_hi_f32_f16", lambda a: float(np.uint16(a >> 16).view("f2")))
for width in (16, 32):
    for kind, limits in (("i", (-(1 << width - 1), (1 << width - 1) - 1)), ("u", (0, (1 << width) - 1))):
        model(f"{{s,v}}_cvt_{kind}{width}_{F}", lambda a, limits=limits: to_integer(a, *limits))
        model(
            f"v_cvt_pk_{kind}{width}_{{f,i,u}}32",
            lambda *pair, limits=limits: join([to_integer(mpfr(a), *limits) for a in pair], 16),
        )
for kind in "iu":
    model(
        f"v_cvt_{{,pk_,pk}}norm_{kind}16_{F}",
        lambda *sources, sign=kind == "i": join([normalised(a, sign) for a in sources], 16),
    )
model("v_cvt_{nearest,rpi}_i32_f32", lambda a: to_integer(gmpy2.rint_floor(a + 0.5), -(2**31), 2**31 - 1))
model("v_cvt_{floor,flr}_i32_f32", lambda a: to_integer(gmpy2.rint_floor(a), -(2**31), 2**31 - 1))
model("v_cvt_off_f32_i4", lambda a: signed(a, 4) / 16)
for index in range(4):
    model(f"v_cvt_f32_ubyte{index}", lambda a, index=index: parts(a, 8)[index])
model("v_cvt_pk{,accum}_u8_f32", lambda a, at, old: old & ~(255 << at % 4 * 8) | to_integer(a, 0, 255) << at % 4 * 8)
model("v_sat_pk_u8_i16", lambda a: join([clamp(half, 0, 255) for half in parts(a, 16, sign=True)], 8))
model("{s,v}_cvt_pk{,_}rtz_f16_f32", lambda *pair: [to_format(a, 16, gmpy2.RoundToZero) for a in pair])
model("v_pack_b32_f16", lambda *pair: list(pair))
for name, kind in (("fp8", ml_dtypes.float8_e4m3fnuz), ("bf8", ml_dtypes.float8_e5m2fnuz)):
    model(f"v_cvt_f32_{name}", lambda a, kind=kind: float(np.uint8(a & 255).view(kind)))
    model(f"v_cvt_pk_f32_{name}", lambda a, kind=kind: [float(np.uint8(x).view(kind)) for x in parts(a, 8, 2)])
    model(f"v_cvt_pk_{name}_f32", lambda *pair, kind=kind: int(np.array(pair, "f4").astype(kind).view("u2")[0]))

# Pairs

for name in list(MODELS):
    if name.startswith("v_") and name.endswith(("16", "f32")) and not name.startswith(("v_cvt", "v_dot")):
        model(f"v_pk_{name[2:]}", lambda *sources, single=MODELS[name]: list(map(single, *sources, strict=False)))
model("v_pk_mov_b32", lambda a, b: [a[0], b[0]])
