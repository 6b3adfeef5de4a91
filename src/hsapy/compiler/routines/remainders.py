"""Exact remainders of floats and doubles, and their neighbours on the number line."""

import math

from hsapy.compiler.ir import Value, Variable
from hsapy.compiler.ir.numbers import FRACTION_BITS
from hsapy.compiler.routines import floats
from hsapy.compiler.routines.real import Real, Test


def fmod(x: Real, y: Real) -> Real:
    """With the sign of x. One pass of the loop is enough unless the quotient has more digits than a float."""
    b, divisor, digits = x.b, abs(y), FRACTION_BITS[x.bits] - 1
    left = Variable(x.bits)
    b.set(left, (x.is_finite() & (divisor > 0)).pick(abs(x), math.nan).value)
    with b.repeat_while(lambda: b.fge(b.get(left), divisor.value)):
        rest = Real(b, b.get(left))

        def larger_divisor() -> list[Value]:
            gap = b.sub(floats.frexp(b, rest.value)[1], floats.frexp(b, divisor.value)[1])
            return [floats.ldexp(b, divisor.value, b.sub(gap, digits))]

        step = Real(b, *(rest > divisor * 2.0 ** (digits + 1)).rarely(larger_divisor, [divisor.value]))
        rest = (rest / step).trunc().fma(-step, rest)
        b.set(left, (rest < 0).pick(rest + step, rest).value)
    return Real(b, b.get(left)).with_sign_of(x)


def remainder(x: Real, y: Real) -> Real:
    """IEEE 754's: after the nearest multiple of y, or the even one of two."""
    y = abs(y)
    rest = fmod(abs(x), y * 2)
    once = rest * 2 > y
    rest = once.pick(rest - y, rest)
    rest = (once & (rest * 2 >= y)).pick(rest - y, rest)
    return x.is_negative().pick(-rest, rest)


def floor_divide(x: Real, y: Real) -> tuple[Real, Real]:
    """Python's `divmod`: the remainder has the sign of y."""
    rest = fmod(x, y)
    overshot = rest.differs(0) & ((y < 0) ^ (rest < 0))
    near = (x - rest) / y - overshot.pick(1, x.constant(0))
    whole = (near - near.floor() > 0.5).pick(near.floor() + 1, near.floor())
    quotient = y.equals(0).pick(x / y, near.equals(0).pick(whole.with_sign_of(x / y), whole))
    return quotient, overshot.pick(rest + y, rest).with_sign_of(y)


def modf(x: Real) -> tuple[Real, Real]:
    return x.is_infinite().pick(0, x - x.trunc()).with_sign_of(x), x.trunc()


def nextafter(x: Real, toward: Real) -> Real:
    """For halves too."""
    b = x.b
    outward: Test = (x < toward) ^ x.is_negative()
    stepped = outward.pick(Real(b, b.add(x.value, 1)), Real(b, b.sub(x.value, 1)))
    stepped = x.equals(0).pick(Real(b, b.constant(x.bits, 1)).with_sign_of(toward), stepped)
    return (x.is_nan() | toward.is_nan()).pick(math.nan, x.equals(toward).pick(toward, stepped))


def ulp(x: Real) -> Real:
    b = x.b
    binade = Real(b, b.and_(x.value, floats.infinity(x.bits)))
    gap = Real(b, b.fmax((binade * 2.0 ** -FRACTION_BITS[x.bits]).value, 1))
    return x.is_nan().pick(x, gap)
