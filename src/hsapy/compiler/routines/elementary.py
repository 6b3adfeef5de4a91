"""Elementary functions of 32-bit floats, free of branches. They honour denormals, infinities and NaNs.

Each is within 1 ULP, but a sine or cosine of radians that is nearly zero may instead be within 2**-50.
The polynomials are minimax fits for relative error.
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

# 1 / (2 pi), in pieces of 28 bits: a double holds the product of one and a float, and one carry more.
_TURN_DIGITS = (0x28BE60D, 0xB939105, 0x4A7F09D, 0x5F47D4D, 0x377036D, 0x8A5664F, 0x10E4107)


def polynomial(b: Builder, x: Value, coefficients: Sequence[float]) -> Value:
    """By Horner's rule, at any width. The constant term comes first."""
    total = b.constant(x.bits, coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = b.fma(total, x, coefficient)
    return total


def exp2(b: Builder, x: Value) -> Value:
    x = b.select(b.flt(x, -160.0), -160.0, b.select(b.fgt(x, 160.0), 160.0, x))  # A NaN stays.
    # Adding this leaves the nearest whole number in the low bits.
    shifter = b.constant(32, 1.5 * 2**23)
    shifted = b.fadd(x, shifter)
    fraction = b.fsub(x, b.fsub(shifted, shifter))
    return floats.scale_near_one(b, polynomial(b, fraction, _EXP2), b.sub(shifted, shifter))


def log2(b: Builder, x: Value) -> Value:
    tiny = b.slt(x, floats.least_normal(32))
    normal = b.select(tiny, b.fmul(x, 2.0**23), x)
    exponent = b.ashr(b.sub(normal, from_float(math.sqrt(0.5), 32)), 23)
    f = b.fsub(b.sub(normal, b.shl(exponent, 23)), 1.0)
    tail = b.fmul(f, b.fma(f, polynomial(b, f, _LOG2), _LOG2_E[1]))
    whole = b.to_float(b.sub(exponent, b.select(tiny, 23, 0)), 32, signed=True)
    result = b.fadd(whole, b.fma(f, _LOG2_E[0], tail))
    special = b.select(b.feq(x, 0.0), -math.inf, b.select(b.flt(x, 0.0), math.nan, b.fadd(x, x)))
    return b.select(b.ult(b.sub(x, 1), floats.infinity(32) - 1), result, special)


def sin(b: Builder, radians: Value) -> Value:
    return _odd(b, _sine(b, _radians_to_turns(b, b.fabs(radians))), radians)


def cos(b: Builder, radians: Value) -> Value:
    return _cosine(b, _radians_to_turns(b, b.fabs(radians)))


def sin_turns(b: Builder, turns: Value) -> Value:
    """sin(2 pi turns)"""
    return _odd(b, _sine(b, _wrap(b, b.fconvert(b.fabs(turns), 64))), turns)


def cos_turns(b: Builder, turns: Value) -> Value:
    return _cosine(b, _wrap(b, b.fconvert(turns, 64)))


def _wrap(b: Builder, turns: Value) -> Value:
    return b.fsub(turns, b.rint(turns))


def _radians_to_turns(b: Builder, radians: Value) -> Value:
    """A double in [-1/2, 1/2]. The sums are exact for as long as they have a whole part to drop."""
    wide, turns = b.fconvert(radians, 64), b.constant(64, 0.0)
    for place, digit in enumerate(_TURN_DIGITS, 1):
        turns = _wrap(b, b.fma(wide, math.ldexp(digit, -28 * place), turns))
    return turns


def _sine(b: Builder, turns: Value) -> Value:
    beyond = b.fgt(b.fabs(turns), 0.25)
    return _quarter_sine(b, b.select(beyond, b.fsub(b.copysign(0.5, turns), turns), turns))


def _cosine(b: Builder, turns: Value) -> Value:
    return _quarter_sine(b, b.fsub(0.25, b.fabs(turns)))


def _quarter_sine(b: Builder, turns: Value) -> Value:
    return b.fconvert(b.fmul(turns, polynomial(b, b.fmul(turns, turns), _SINE)), 32)


def _odd(b: Builder, result: Value, argument: Value) -> Value:
    return b.xor(result, b.and_(argument, 1 << 31))
