"""Bit patterns as Python numbers, and back, rounding to nearest even."""

import math
import struct

_FLOAT = {16: struct.Struct("<e"), 32: struct.Struct("<f"), 64: struct.Struct("<d")}
FRACTION_BITS = {16: 10, 32: 23, 64: 52}


def ones(bits: int) -> int:
    return (1 << bits) - 1


def trailing_zeros(number: int) -> int:
    """64 for 0."""
    return (number & -number).bit_length() - 1 if number else 64


def signed(pattern: int, bits: int) -> int:
    return pattern - (pattern >> (bits - 1) << bits)


def to_float(pattern: int, bits: int) -> float:
    number: float = _FLOAT[bits].unpack(pattern.to_bytes(bits // 8, "little"))[0]
    return number


def from_float(number: float, bits: int) -> int:
    try:
        return int.from_bytes(_FLOAT[bits].pack(number), "little")
    except OverflowError:
        return from_float(math.copysign(math.inf, number), bits)


def from_ratio(numerator: int, denominator: int, bits: int) -> int:
    """Round an exact fraction once. The denominator is positive."""
    fraction_bits = FRACTION_BITS[bits]
    infinity = ones(bits - 1) - ones(fraction_bits)
    least_exponent = 2 - (1 << (bits - fraction_bits - 2)) - fraction_bits
    sign, magnitude = (numerator < 0) << (bits - 1), abs(numerator)
    if not magnitude:
        return 0
    exponent = magnitude.bit_length() - denominator.bit_length()
    if magnitude << max(-exponent, 0) < denominator << max(exponent, 0):
        exponent -= 1
    unit = max(exponent - fraction_bits, least_exponent)
    divisor = denominator << max(unit, 0)
    units, rest = divmod(magnitude << max(-unit, 0), divisor)
    units += 2 * rest > divisor or (2 * rest == divisor and units & 1)
    # The leading bit of `units` carries into the exponent field, which also handles rounding up a binade.
    return sign | min(((unit - least_exponent) << fraction_bits) + units, infinity)


def fused_multiply_add(a: float, b: float, c: float, bits: int) -> int:
    if not (math.isfinite(a) and math.isfinite(b)):
        return from_float(a * b + c, bits)
    if not math.isfinite(c):
        return from_float(c, bits)
    (a_top, a_bottom), (b_top, b_bottom), (c_top, c_bottom) = (x.as_integer_ratio() for x in (a, b, c))
    numerator = a_top * b_top * c_bottom + c_top * a_bottom * b_bottom
    if numerator == 0:
        return from_float(a * b + c, bits)  # Exact, and has the right sign.
    return from_ratio(numerator, a_bottom * b_bottom * c_bottom, bits)


def divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def minimum(a: float, b: float) -> float:
    """IEEE 754's minimumNumber: a NaN loses, and -0 is below +0."""
    if math.isnan(a) or math.isnan(b):
        return b if math.isnan(a) else a
    return min(a, b, key=lambda x: (x, math.copysign(1, x)))


def saturate(number: float, low: int, high: int) -> int:
    """Round toward zero into a range; a NaN gives 0."""
    return 0 if math.isnan(number) else int(min(max(number, low), high))
