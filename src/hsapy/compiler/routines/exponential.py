"""Exponentials, logarithms, powers and hyperbolic functions of floats and doubles, free of branches.

Special cases are as in C99's annex F. The series are Taylor's.
"""

import math

from hsapy.compiler.ir import Value
from hsapy.compiler.ir.numbers import FRACTION_BITS, from_float
from hsapy.compiler.routines import elementary, floats
from hsapy.compiler.routines.constants import LN_2, LN_10, ONE, reciprocal
from hsapy.compiler.routines.real import Pair, Real, Test, in_doubles

_SATURATED = {32: 110.0, 64: 750.0}  # Past this, exp is 0 or infinite.
_OVERFLOWED = {32: 89.0, 64: 710.0}


def _reduce(x: Real) -> tuple[Pair, Value]:
    """r and k such that x = r + k ln 2, and |r| <= ln 2 / 2."""
    whole, exponent = (x * math.log2(math.e)).nearest_whole()
    high, low = x.pieces(LN_2)
    return Pair(whole.fma(-high, x), whole * -low), exponent


def _beyond_linear(r: Real) -> Real:
    """exp(r) - 1 - r"""
    return r * r * r.series(lambda n: 1 / math.factorial(n + 2), 6, 12)


def _exp_reduced(r: Pair, exponent: Value) -> Real:
    linear, rest = Pair.ordered_sum(r.high.constant(1), r.high), _beyond_linear(r.high)
    near_one = linear.high + (r.low.fma(linear.high + rest, linear.low) + rest)
    return Real(rest.b, floats.scale_near_one(rest.b, near_one.value, exponent))


def exp(x: Real) -> Real:
    return _exp_reduced(*_reduce(x.clamp(-_SATURATED[x.bits], _SATURATED[x.bits])))


def exp_of_pair(x: Pair) -> Real:
    """The high part may be infinite."""
    limit = _SATURATED[x.high.bits]
    r, exponent = _reduce(x.high.clamp(-limit, limit))
    return _exp_reduced(Pair(r.high, r.low + (abs(x.high) < limit).pick(x.low, 0)), exponent)


def exp2(x: Real) -> Real:
    if x.bits == 32:
        return Real(x.b, elementary.exp2(x.b, x.value))
    x = x.clamp(-1100, 1100)
    whole, exponent = x.nearest_whole()
    return _exp_reduced(Pair(x - whole) * x.pair(LN_2), exponent)


def expm1(x: Real) -> Real:
    r, exponent = _reduce(x.clamp(-45, _OVERFLOWED[x.bits]))
    rest = _beyond_linear(r.high)
    small = r.high + (r.low.fma(r.high + rest, r.low) + rest)
    half_scale = Real(x.b, floats.power_of_two(x.b, x.b.sub(exponent, 1), x.bits))
    scaled = half_scale.fma(small, half_scale - 0.5) * 2
    return Test(x.b, x.b.eq(exponent, 0)).pick(small, scaled).with_sign_of(x)


def _split(x: Real) -> tuple[Real, Real]:
    """f and k such that a positive x = (1 + f) * 2**k, with 1 + f within a factor sqrt(2) of 1."""
    b, width = x.b, FRACTION_BITS[x.bits]
    tiny = Test(b, b.slt(x.value, floats.least_normal(x.bits)))
    normal = tiny.pick(x * 2.0**width, x).value
    above = b.sub(normal, from_float(math.sqrt(0.5), x.bits))
    exponent = b.ashr(above, width) if x.bits == 32 else b.ashr(b.high(above), width - 32)
    whole = Real(b, b.to_float(exponent, x.bits, signed=True))
    return Real(b, b.sub(normal, b.and_(above, -1 << width))) - 1, tiny.pick(whole - width, whole)


def _log_or_special(x: Real, logarithm: Real) -> Real:
    special = x.equals(0).pick(-math.inf, (x < 0).pick(math.nan, x))
    unusual = floats.is_outside(x.b, x.value, 1, floats.infinity(x.bits) - 1)
    return Real(x.b, x.b.rarely(unusual, special.value, logarithm.value))


def _log_plus(x: Real, addend: Real | float) -> Real:
    # log(1 + f) = 2 atanh(s) for s = f / (2 + f), and 2s = f - s f.
    f, whole = _split(x)
    s = f / (f + 2)
    square = s * s
    shortfall = s * square.fma(square.series(lambda n: -2 / (2 * n + 3), 4, 10), f)
    high, low = x.pieces(LN_2)
    return _log_or_special(x, whole.fma(high, f + (whole.fma(low, addend) - shortfall)))


def log(x: Real) -> Real:
    return _log_plus(x, 0)


def log1p(x: Real) -> Real:
    total = x + 1
    return x.equals(0).pick(x, _log_plus(total, (x - (total - 1)) / total))


def log_as_pair(x: Real) -> Pair:
    """For a positive, finite double; good to about 64 bits."""
    f, whole = _split(x)
    divisor = Pair.ordered_sum(f.constant(2), f)
    high = f / divisor.high
    s = Pair(high, (-high).fma(divisor.low, (-high).fma(divisor.high, f)) / divisor.high)
    square = s * s
    cubic = x.pair(2 * ONE // 3) + Pair(square.high * square.high.series(lambda n: 2 / (2 * n + 5), 0, 11))
    return Pair(whole) * x.pair(LN_2) + s * (Pair(x.constant(2)) + square * cubic)


def _log_in_base(x: Real, log_of_base: int) -> Real:
    return _log_or_special(x, (log_as_pair(x) * x.pair(reciprocal(log_of_base))).high)


def log2(x: Real) -> Real:
    return Real(x.b, elementary.log2(x.b, x.value)) if x.bits == 32 else _log_in_base(x, LN_2)


def log10(x: Real) -> Real:
    return (log(x.to(64)) * math.log10(math.e)).to(32) if x.bits == 32 else _log_in_base(x, LN_10)


def _positive_power(x: Real, y: Pair) -> Real:
    if x.bits == 32:
        return exp(log(x.to(64)) * (y.high.to(64) + y.low.to(64))).to(32)
    logarithm = log_as_pair(x)
    product = Pair.product(_log_or_special(x, logarithm.high), y.high)
    return exp_of_pair(Pair(product.high, logarithm.low.fma(y.high, logarithm.high.fma(y.low, product.low))))


def power(x: Real, y: Real) -> Real:
    magnitude = (y.equals(0) | x.equals(1) | (x.equals(-1) & ~y.is_nan())).pick(1, _positive_power(abs(x), Pair(y)))
    whole = y.trunc().equals(y)
    odd = whole & (y * 0.5).trunc().differs(y * 0.5)
    return ((x < 0) & x.is_finite() & ~whole).pick(math.nan, (odd & x.is_negative()).pick(-magnitude, magnitude))


def cbrt(x: Real) -> Real:
    return _positive_power(abs(x), x.pair(ONE // 3)).with_sign_of(x)


@in_doubles
def hypot(x: Real, y: Real) -> Real:
    larger = (abs(x) > abs(y)).pick(abs(x), abs(y))
    scale = (larger > 2.0**500).pick(2.0**-600, (larger < 2.0**-500).pick(2.0**600, x.constant(1)))
    p, q = x * scale, y * scale
    return (x.is_infinite() | y.is_infinite()).pick(math.inf, p.fma(p, q * q).sqrt() / scale)


def logaddexp(x: Real, y: Real) -> Real:
    return x.equals(y).pick(x + math.log(2), (x > y).pick(x, y) + log1p(exp(-abs(x - y))))


def _half_exp(x: Real) -> Real:
    r, exponent = _reduce(x.clamp(0, _SATURATED[x.bits]))
    return _exp_reduced(r, x.b.sub(exponent, 1))


def sinh(x: Real) -> Real:
    grown = expm1(abs(x))
    return (abs(x) > 20).pick(_half_exp(abs(x)), (grown + grown / (grown + 1)) * 0.5).with_sign_of(x)


def cosh(x: Real) -> Real:
    half = _half_exp(abs(x))
    return half + 0.25 / half


def tanh(x: Real) -> Real:
    grown = expm1(abs(x).clamp(0, 20) * 2)
    return (grown / (grown + 2)).with_sign_of(x)


def _log_of_about_twice(x: Real, less_one: Real) -> Real:
    """log1p(less_one), where less_one tends to 2x and may overflow on the way."""
    huge = x > 2.0**60
    return log1p(huge.pick(x, less_one)) + huge.pick(math.log(2), x.constant(0))


def asinh(x: Real) -> Real:
    return _log_of_about_twice(abs(x), abs(x) + x * x / (x.fma(x, 1).sqrt() + 1)).with_sign_of(x)


def acosh(x: Real) -> Real:
    excess = x - 1
    return (x < 1).pick(math.nan, _log_of_about_twice(x, excess + excess.fma(excess, excess * 2).sqrt()))


def atanh(x: Real) -> Real:
    return (log1p(abs(x) * 2 / (1 - abs(x))) * 0.5).with_sign_of(x)
