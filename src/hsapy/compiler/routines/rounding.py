"""Directed rounding of floats of 16, 32 and 64 bits, on hardware that only rounds to nearest.

Each operation here gives the nearest result together with the side on which the exact one lies; `direct`
then moves it by a step if need be. So `direct(b, mul(b, x, y), "up")` is a product rounded up.
"""

from typing import Literal, NamedTuple

from hsapy.compiler.ir import Builder, Value
from hsapy.compiler.routines import floats

Mode = Literal["near", "zero", "up", "down"]

# So many places above a double's product, or below it, another double only tells on which side a sum lies.
_FAR_ABOVE, _FAR_BELOW = 64, 160


class Rounded(NamedTuple):
    nearest: Value
    error: Value  # A float with the sign of exact - nearest. If those are equal it is zero, or a NaN.
    mirrored: Value | None = None  # For a sum: the nearest result with all terms negated, which may differ at zero.


def direct(b: Builder, rounded: Rounded, mode: Mode) -> Value:
    nearest, error, mirrored = rounded
    if mode == "near":
        return nearest
    if mode == "down" and mirrored is not None:
        nearest = b.fneg(mirrored)  # Terms that cancel give -0 in this mode alone.
    negative = floats.is_negative(b, nearest)
    if mode == "zero":
        too_large = b.select(negative, b.fgt(error, 0.0), b.flt(error, 0.0))
        return b.sub(nearest, b.resize(too_large, nearest.bits))
    wrong_side = b.fgt(error, 0.0) if mode == "up" else b.flt(error, 0.0)
    upward = b.select(negative, b.constant(nearest.bits, -1), 1)
    return b.select(wrong_side, b.add(nearest, upward) if mode == "up" else b.sub(nearest, upward), nearest)


def is_inexact(b: Builder, rounded: Rounded) -> Value:
    return b.fgt(b.fabs(rounded.error), 0.0)


def add(b: Builder, x: Value, y: Value) -> Rounded:
    total = b.fadd(x, y)
    x_larger = b.sgt(b.fabs(x), b.fabs(y))  # Taking the larger away is exact, and cannot overflow.
    error = b.fsub(b.select(x_larger, y, x), b.fsub(total, b.select(x_larger, x, y)))
    return Rounded(total, error, b.fsub(b.fneg(x), y))


def sub(b: Builder, x: Value, y: Value) -> Rounded:
    return add(b, x, b.fneg(y))


def mul(b: Builder, x: Value, y: Value) -> Rounded:
    product = b.fmul(x, y)
    (x, x_exponent), (y, y_exponent) = _split(b, x), _split(b, y)
    return Rounded(product, b.fma(x, y, b.fneg(_unscale(b, product, b.add(x_exponent, y_exponent)))))


def div(b: Builder, x: Value, y: Value) -> Rounded:
    quotient = b.fdiv(x, y)
    (x, x_exponent), (y, y_exponent) = _split(b, x), _split(b, y)
    remainder = b.fma(b.fneg(_unscale(b, quotient, b.sub(x_exponent, y_exponent))), y, x)
    return Rounded(quotient, b.fmul(remainder, y))


def sqrt(b: Builder, x: Value) -> Rounded:
    root = b.fsqrt(x)
    fraction, exponent = _split(b, root)
    return Rounded(root, b.fma(b.fneg(fraction), fraction, _unscale(b, x, b.add(exponent, exponent))))


def fma(b: Builder, x: Value, y: Value, z: Value) -> Rounded:
    result, mirrored = b.fma(x, y, z), b.fma(b.fneg(x), y, b.fneg(z))
    (x, x_exponent), (y, y_exponent), (z, z_exponent) = _split(b, x), _split(b, y), _split(b, z)
    scale = b.add(x_exponent, y_exponent)
    if result.bits == 64:
        scale = b.select(b.feq(z, 0.0), scale, b.smax(scale, b.sub(z_exponent, _FAR_ABOVE)))
        z = b.fmul(z, floats.power_of_two(b, b.smin(b.smax(b.sub(z_exponent, scale), -_FAR_BELOW), _FAR_ABOVE), 64))
    # Boldo and Muller's exact error of a fused multiply-add.
    product = b.fmul(x, y)
    addend, least, _ = add(b, z, b.fma(x, y, b.fneg(product)))
    total, rest, _ = add(b, product, addend)
    error = b.fadd(b.fadd(b.fsub(total, _unscale(b, result, scale)), rest), least)
    return Rounded(result, b.select(b.feq(product, 0.0), 0.0, error), mirrored)


def narrow(b: Builder, x: Value, bits: int) -> Rounded:
    nearest = b.fconvert(x, bits)
    return Rounded(nearest, b.fsub(x, b.fconvert(nearest, x.bits)))


def from_integer(b: Builder, x: Value, bits: int, *, signed: bool) -> Rounded:
    nearest = b.to_float(x, bits, signed=signed)
    wide = b.fconvert(nearest, 64)
    if x.bits < 64:
        return Rounded(nearest, b.fsub(b.to_float(x, 64, signed=signed), wide))
    excess = b.fma(b.to_float(b.high(x), 64, signed=signed), 2.0**32, b.fneg(wide))
    return Rounded(nearest, b.fadd(excess, b.to_float(b.low(x), 64, signed=False)))


def _split(b: Builder, x: Value) -> tuple[Value, Value]:
    """A double and an exponent, such that products of the doubles neither overflow nor underflow."""
    return floats.frexp(b, x) if x.bits == 64 else (b.fconvert(x, 64), b.constant(32, 0))


def _unscale(b: Builder, x: Value, exponent: Value) -> Value:
    """x as a double, on the scale of what `_split` gave."""
    return floats.ldexp(b, x, b.neg(exponent)) if x.bits == 64 else b.fconvert(x, 64)
