"""Vector float arithmetic, in the wave's rounding mode."""

import math
from collections.abc import Callable
from functools import partial

from hsapy.compiler.amdgpu.semantics import idioms
from hsapy.compiler.amdgpu.semantics.integer import orderings
from hsapy.compiler.amdgpu.semantics.registry import Compute
from hsapy.compiler.amdgpu.semantics.vector import lanewise
from hsapy.compiler.amdgpu.wave import F16_OVERFLOW, IEEE, Wave
from hsapy.compiler.ir import Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir.numbers import from_float
from hsapy.compiler.routines import elementary, floats, rounding

_MODES: tuple[rounding.Mode, ...] = ("near", "up", "down", "zero")
_LEAST_F32 = 0xFF7FFFFF

# The first 1,201 bits of 2/pi, for v_trig_preop_f64.
_TWO_OVER_PI = int(
    "145F306DC9C882A53F84EAFA3EA69BB81B6C52B3278872083FCA2C757BD778AC36E48DC74849BA5C00C925DD413A32439FC3B"
    "D63962534E7DD1046BEA5D768909D338E04D68BEFC827323AC7306A673E93908BF177BF250763FF12FFFBC0B301FDE5E2316B"
    "414DA3EDA6CFD9E4F96136E9E8C7ECD3CBFD45AEA4F758FD7CBE2F67A0E73EF14A525D4D7F6BF623F1ABA10AC06608DF8F6",
    16,
)


def rounded(w: Wave, bits: int, nearest: Compute, exact: Callable[..., rounding.Rounded], *sources: Value) -> Value:
    """A result of `bits`, by the plain operation or, in a directed mode, by the routine."""
    mode = w.rounding(bits)
    result = rounding.direct(w, exact(w, *sources), _MODES[mode]) if mode else nearest(w, *sources)
    if bits == 16 and w.mode & F16_OVERFLOW:  # An overflow gives the largest number, but a true infinity stays.
        overflowed = floats.is_infinite(w, result)
        for source in sources:
            overflowed = w.and_(overflowed, floats.is_finite(w, source))
        return w.sub(result, w.resize(overflowed, 16))
    return result


def add(w: Wave, a: Value, b: Value) -> Value:
    return rounded(w, a.bits, Wave.fadd, rounding.add, a, b)


def _subtract(w: Wave, a: Value, b: Value) -> Value:
    return rounded(w, a.bits, Wave.fsub, rounding.sub, a, b)


def _multiply(w: Wave, a: Value, b: Value) -> Value:
    return rounded(w, a.bits, Wave.fmul, rounding.mul, a, b)


def fma(w: Wave, a: Value, b: Value, c: Value) -> Value:
    if a.bits == 64 and not w.rounding(64) and (x := idioms.refined_root(w, a, b, c)):
        has_no_estimate = w.or_(floats.is_zero(w, x), w.eq(x, floats.infinity(64)))
        return w.select(has_no_estimate, math.nan, w.fsqrt(x))
    return rounded(w, a.bits, Wave.fma, rounding.fma, a, b, c)


def narrow(w: Wave, a: Value, bits: int) -> Value:
    return rounded(w, bits, partial(Wave.fconvert, bits=bits), partial(rounding.narrow, bits=bits), a)


def _scale(w: Wave, a: Value, exponent: Value) -> Value:
    exponent = w.resize(exponent, 32, signed=True)
    if factor := idioms.power_of_two(w, exponent, a.bits):
        return _multiply(w, a, factor)
    if not w.rounding(a.bits) and (ratio := idioms.estimated_quotient(w, a, exponent)):
        return w.fdiv(*ratio)
    nearest = floats.ldexp(w, a, exponent)
    if not w.rounding(a.bits) and (product := idioms.scaled_product(w, a, exponent)):
        whole, number = product  # The two ways differ only where the result is denormal, and rounded twice.
        least = from_float(2.0 ** (2 - floats.bias(a.bits)) / abs(number), a.bits)
        return w.rarely(w.ult(w.sub(w.fabs(whole), 1), least), nearest, w.fmul(whole, number))
    if mode := w.rounding(a.bits):
        # Scaling back is exact unless the result was flushed to 0 or overflowed, and then it still errs the same way.
        error = w.fsub(a, floats.ldexp(w, nearest, w.neg(w.smax(exponent, -(1 << 16)))))
        return rounding.direct(w, rounding.Rounded(nearest, error), _MODES[mode])
    return nearest


def _exponent(w: Wave, a: Value) -> Value:
    return w.resize(floats.frexp(w, a)[1], min(a.bits, 32))


def _either_zero(w: Wave, a: Value, b: Value) -> Value:
    return w.or_(w.feq(a, 0.0), w.feq(b, 0.0))


def _legacy_multiply(w: Wave, a: Value, b: Value) -> Value:
    return w.select(_either_zero(w, a, b), 0, _multiply(w, a, b))


def _unfused(multiply: Compute, w: Wave, a: Value, b: Value, c: Value) -> Value:
    """The product is rounded, and every denormal is flushed."""
    return w.flush(add(w, w.flush(multiply(w, w.flush(a), w.flush(b))), w.flush(c)))


def _lighting_multiply(w: Wave, a: Value, b: Value, c: Value) -> Value:
    usable = w.and_(w.fgt(b, _LEAST_F32), w.fgt(c, 0.0))
    return w.select(usable, _legacy_multiply(w, a, b), _LEAST_F32)


def _may_signal(value: Value) -> bool:
    if value.operation in (ar.FNEG, ar.FABS, ar.FLUSH):
        return _may_signal(value.args[0])
    return not value.operation.makes_float


def _extreme(choose: Compute, w: Wave, a: Value, b: Value) -> Value:
    """A NaN loses, except that in IEEE mode a signalling one wins, made quiet."""
    if a is b:  # How compilers make a NaN quiet.
        return w.fmul(a, 1.0)
    usual = result = choose(w, a, b)
    for source in (b, a):
        if w.mode & IEEE and _may_signal(source) and (signals := floats.is_signalling(w, source)) is not w.false:
            result = w.select(signals, w.or_(source, floats.quiet_bit(source.bits)), result)
    return w.rarely(w.unordered(a, b), result, usual)


_least, _greatest = partial(_extreme, Wave.fmin), partial(_extreme, Wave.fmax)


def _median(w: Wave, a: Value, b: Value, c: Value) -> Value:
    middle = w.fmax(w.fmin(a, b), w.fmin(w.fmax(a, b), c))
    return w.rarely(w.or_(w.unordered(a, b), w.unordered(c, c)), _least(w, _least(w, a, b), c), middle)


def _fraction(w: Wave, a: Value) -> Value:
    """Never 1, which a tiny negative number would round to."""
    fraction = _subtract(w, a, w.floor(a))
    return w.select(w.feq(fraction, 1.0), from_float(1.0, a.bits) - 1, fraction)


def _estimate(compute: Compute, *, flushes_input: bool = True, flushes_output: bool = False) -> Compute:
    """The unit for these flushes f32 denormals whatever the mode. Halves go through f32."""

    def estimate(w: Wave, a: Value) -> Value:
        if a.bits != 32:
            return w.fconvert(compute(w, w.fconvert(a, max(a.bits, 32))), a.bits)
        result = compute(w, w.flush(a) if flushes_input and not idioms.is_scaled_up(w, a) else a)
        return w.flush(result) if flushes_output else result

    return estimate


def _trig_segment(w: Wave, a: Value, segment: Value) -> Value:
    """53 bits of 2/pi, past those that only add whole turns to `a`."""
    exponent = w.field(w.high(a), 20, 11)
    shift = w.add(w.mul(w.and_(segment, 31), 53), w.smax(w.sub(exponent, 1077), 0))
    index, first, second = w.lshr(shift, 6), w.constant(64, 0), w.constant(64, 0)
    words = [_TWO_OVER_PI << 15 >> 64 * (18 - each) & (1 << 64) - 1 for each in range(19)]
    for each, word in enumerate(words):
        first, second = w.select(w.eq(index, each), word, first), w.select(w.eq(index, each - 1), word, second)
    window = w.or_(w.shl(first, shift), w.lshr(w.lshr(second, 1), w.not_(shift)))
    scale = w.sub(w.select(w.uge(exponent, 1968), 128 - 53, -53), shift)
    return floats.ldexp(w, w.to_float(w.lshr(window, 11), 64, signed=True), scale)


def _cube(on_x: Compute, on_y: Compute, on_z: Compute) -> Compute:
    """A value that depends on which axis is the longest. Each case takes x, y, z and whether its axis is negative."""

    def compute(w: Wave, x: Value, y: Value, z: Value) -> Value:
        cases = [case(w, x, y, z, w.flt(axis, 0.0)) for case, axis in ((on_x, x), (on_y, y), (on_z, z))]
        z_longest = w.and_(w.fge(w.fabs(z), w.fabs(x)), w.fge(w.fabs(z), w.fabs(y)))
        return w.select(z_longest, cases[2], w.select(w.fge(w.fabs(y), w.fabs(x)), cases[1], cases[0]))

    return compute


def _face(first: float) -> Compute:
    return lambda w, x, y, z, negative: w.select(negative, first + 1, first)


def _doubled(axis: int) -> Compute:
    return lambda w, *sources: w.fmul(sources[axis], 2.0)


def _minus_y(w: Wave, x: Value, y: Value, z: Value, negative: Value) -> Value:
    return w.fneg(y)


lanewise("v_add_f{16,32,64}", add)
lanewise("v_sub_f{16,32}", _subtract)
lanewise("v_subrev_f{16,32}", lambda w, a, b: _subtract(w, b, a))
lanewise("v_mul_f{16,32,64}", _multiply)
lanewise("v_{fma,fmac,fmamk,fmaak}_f{16,32,64}", fma)
lanewise("v_mul_dx9_zero_f32", _legacy_multiply)
lanewise("v_{fma,fmac}_dx9_zero_f32", lambda w, a, b, c: w.select(_either_zero(w, a, b), c, fma(w, a, b, c)))
lanewise("v_{mad,mac,madmk,madak}_f{16,32}", partial(_unfused, _multiply))
lanewise("v_mad_dx9_zero_f32", partial(_unfused, _legacy_multiply))
lanewise("v_mullit_f32", _lighting_multiply)
orderings("f{16,32,64}", _least, _greatest)
lanewise("v_med3_f{16,32}", _median)

lanewise("v_trunc_f{16,32,64}", Wave.ftrunc)
lanewise("v_ceil_f{16,32,64}", Wave.ceil)
lanewise("v_floor_f{16,32,64}", Wave.floor)
lanewise("v_rndne_f{16,32,64}", Wave.rint)
lanewise("v_fract_f{16,32,64}", _fraction)
lanewise("v_ldexp_f{16,32,64}", _scale)
lanewise("v_frexp_mant_f{16,32,64}", idioms.remembered("fraction", lambda w, a: floats.frexp(w, a)[0]))
lanewise("v_frexp_exp_i32_f{32,64} v_frexp_exp_i16_f16", idioms.remembered("exponent", _exponent))

_reciprocal = _estimate(lambda w, a: w.fdiv(1.0, a), flushes_output=True)
lanewise("v_rcp_f{16,32,64} v_rcp_iflag_f32", idioms.remembered("rcp", _reciprocal))
lanewise("v_sqrt_f{16,32,64}", _estimate(Wave.fsqrt))
lanewise("v_rsq_f{16,32,64}", idioms.remembered("rsq", _estimate(lambda w, a: w.fdiv(1.0, w.fsqrt(a)))))
lanewise("v_exp_f{16,32}", _estimate(partial(elementary.exp2, flushes=True), flushes_input=False))
lanewise("v_log_f{16,32}", _estimate(elementary.log2))
lanewise("v_sin_f{16,32}", _estimate(elementary.sin_turns, flushes_input=False))
lanewise("v_cos_f{16,32}", _estimate(elementary.cos_turns, flushes_input=False))
lanewise("v_trig_preop_f64", _trig_segment)

lanewise("v_cubeid_f32", _cube(_face(0.0), _face(2.0), _face(4.0)))
lanewise("v_cubema_f32", _cube(_doubled(0), _doubled(1), _doubled(2)))
lanewise("v_cubetc_f32", _cube(_minus_y, lambda w, x, y, z, negative: w.select(negative, w.fneg(z), z), _minus_y))
lanewise(
    "v_cubesc_f32",
    _cube(
        lambda w, x, y, z, negative: w.select(negative, z, w.fneg(z)),
        lambda w, x, y, z, negative: x,
        lambda w, x, y, z, negative: w.select(negative, w.fneg(x), x),
    ),
)
