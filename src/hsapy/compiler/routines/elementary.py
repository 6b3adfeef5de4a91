"""Elementary functions of 32-bit floats, free of branches. They honour denormals, infinities and NaNs.

Each is within 1 ULP. The polynomials are minimax fits for relative error.
"""

import math
from collections.abc import Sequence

from hsapy.compiler.ir import Builder, Value
from hsapy.compiler.ir.numbers import from_float
from hsapy.compiler.routines import floats

_EXP2 = (1.0, 0.6931472, 0.24022648, 0.055503596, 0.009618499, 0.001339097, 0.0001532931)  # On [-1/2, 1/2].

# log2(1 + f) = f * log2(e) + f**2 * P(f), where 1 + f is within a factor sqrt(2) of 1.
_LOG2_E = (1.442695, 1.925963e-08)
_LOG2 = (-0.72134733, 0.4808982, -0.36069864, 0.2885714, -0.23956844, 0.20448811, -0.19138132, 0.18707235, -0.11026165)

# sin(2 pi t) = t * P(t**2) on [-1/4, 1/4].
_SINE = (6.283185273790717, -41.34167747835857, 81.60223124022261, -76.57499212012107, 39.71091766151278)


def polynomial(b: Builder, x: Value, coefficients: Sequence[float]) -> Value:
    """By Horner's rule, at any width. The constant term comes first."""
    total = b.constant(x.bits, coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = b.fma(total, x, coefficient)
    return total


def exp2(b: Builder, x: Value, *, flushes: bool = False) -> Value:
    # Adding this leaves the nearest whole number in the low bits.
    shifter = b.constant(32, 1.5 * 2**23)
    shifted = b.fadd(x, shifter)
    near_one = polynomial(b, b.fsub(x, b.fsub(shifted, shifter)), _EXP2)
    extreme = floats.scale_near_one(b, near_one, b.sub(shifted, shifter))
    extreme = b.select(b.flt(x, -160.0), 0, b.select(b.fgt(x, 160.0), math.inf, extreme))
    far = b.sgt(b.fabs(x), from_float(125.0, 32))  # A NaN is too.
    return b.rarely(far, b.flush(extreme) if flushes else extreme, b.add(near_one, b.shl(shifted, 23)))


def log2(b: Builder, x: Value) -> Value:
    abnormal = floats.is_outside(b, x, floats.least_normal(32), floats.infinity(32) - 1)
    normal = b.rarely(abnormal, b.fmul(x, 2.0**23), x)
    exponent = b.ashr(b.sub(normal, from_float(math.sqrt(0.5), 32)), 23)
    f = b.fsub(b.sub(normal, b.shl(exponent, 23)), 1.0)
    tail = b.fmul(f, b.fma(f, polynomial(b, f, _LOG2), _LOG2_E[1]))
    whole = b.to_float(b.rarely(abnormal, b.sub(exponent, 23), exponent), 32, signed=True)
    result = b.fadd(whole, b.fma(f, _LOG2_E[0], tail))
    special = b.select(b.feq(x, 0.0), -math.inf, b.select(b.flt(x, 0.0), math.nan, b.fadd(x, x)))
    return b.rarely(abnormal, b.select(b.ult(b.sub(x, 1), floats.least_normal(32) - 1), result, special), result)


def sin_turns(b: Builder, turns: Value) -> Value:
    """sin(2 pi turns)"""
    angle = _wrap(b, b.fabs(turns))
    folded = b.select(b.fgt(b.fabs(angle), 0.25), b.fsub(b.copysign(0.5, angle), angle), angle)
    return b.xor(_quarter_sine(b, b.fconvert(folded, 64)), b.and_(turns, 1 << 31))


def cos_turns(b: Builder, turns: Value) -> Value:
    return _quarter_sine(b, b.fsub(0.25, b.fconvert(b.fabs(_wrap(b, turns)), 64)))


def _wrap(b: Builder, turns: Value) -> Value:
    """Exact."""
    return b.fsub(turns, b.rint(turns))


def _quarter_sine(b: Builder, turns: Value) -> Value:
    """Of a double: single precision would not stay within the bound."""
    return b.fconvert(b.fmul(turns, polynomial(b, b.fmul(turns, turns), _SINE)), 32)
