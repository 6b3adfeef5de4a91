"""Taking floats of 16, 32 and 64 bits apart, and putting them together. Exponents have 32 bits."""

from hsapy.compiler.ir import Builder, Operand, Value
from hsapy.compiler.ir.numbers import FRACTION_BITS, ones


def bias(bits: int) -> int:
    return ones(bits - FRACTION_BITS[bits] - 2)


def infinity(bits: int) -> int:
    return ones(bits - 1) - ones(FRACTION_BITS[bits])


def least_normal(bits: int) -> int:
    return 1 << FRACTION_BITS[bits]


def quiet_bit(bits: int) -> int:
    return 1 << (FRACTION_BITS[bits] - 1)


def is_negative(b: Builder, x: Value) -> Value:
    """Whether the sign bit is set."""
    return b.slt(x, 0)


def is_zero(b: Builder, x: Value) -> Value:
    return b.eq(b.fabs(x), 0)


def is_denormal(b: Builder, x: Value) -> Value:
    return b.ult(b.sub(b.fabs(x), 1), least_normal(x.bits) - 1)


def is_finite(b: Builder, x: Value) -> Value:
    return b.slt(b.fabs(x), infinity(x.bits))


def is_infinite(b: Builder, x: Value) -> Value:
    return b.eq(b.fabs(x), infinity(x.bits))


def is_nan(b: Builder, x: Value) -> Value:
    return b.sgt(b.fabs(x), infinity(x.bits))


def is_signalling(b: Builder, x: Value) -> Value:
    return b.ult(b.sub(b.fabs(x), infinity(x.bits) + 1), quiet_bit(x.bits) - 1)


def is_outside(b: Builder, number: Value, least: int, most: int) -> Value:
    """Of a signed integer. Moving the range down to the least number leaves one comparison."""
    sign = 1 << number.bits - 1
    return b.sgt(b.add(number, sign - least), most - least - sign)


def has_class(b: Builder, x: Value, classes: Value) -> Value:
    """Test x against a 32-bit set, in the order that HSAIL and AMD share.

    From bit 0: signalling NaN, quiet NaN, then the infinity, normals, denormals and zero below zero, and the
    same four in reverse above it.
    """
    magnitude = b.fabs(x)
    rank = b.constant(32, 0)
    for threshold in (1, least_normal(x.bits), infinity(x.bits)):
        rank = b.add(rank, b.resize(b.sge(magnitude, threshold), 32))
    number = b.select(is_negative(b, x), b.sub(5, rank), b.add(6, rank))
    nan = b.resize(b.sge(magnitude, infinity(x.bits) | quiet_bit(x.bits)), 32)
    return b.resize(b.lshr(classes, b.select(is_nan(b, x), nan, number)), 1)


def power_of_two(b: Builder, exponent: Value, bits: int) -> Value:
    """For an exponent in the format's normal range."""
    return b.shl(b.resize(b.add(exponent, bias(bits)), bits), FRACTION_BITS[bits])


def frexp(b: Builder, x: Value) -> tuple[Value, Value]:
    """A fraction of magnitude in [0.5, 1) and its exponent. A zero, infinity or NaN gives itself and 0."""
    if x.bits == 16:
        fraction, exponent = frexp(b, b.fconvert(x, 32))
        return b.fconvert(fraction, 16), exponent
    width, magnitude = FRACTION_BITS[x.bits], b.fabs(x)
    fraction, exponent = _parts_of_normal(b, x)
    tiny_fraction, tiny_exponent = _parts_of_normal(b, b.fmul(x, 2.0**width))
    tiny, abnormal = is_denormal(b, x), is_outside(b, magnitude, least_normal(x.bits), infinity(x.bits) - 1)
    return (
        b.rarely(abnormal, b.select(tiny, tiny_fraction, x), fraction),
        b.rarely(abnormal, b.select(tiny, b.sub(tiny_exponent, width), 0), exponent),
    )


def _parts_of_normal(b: Builder, x: Value) -> tuple[Value, Value]:
    width, half = FRACTION_BITS[x.bits], bias(x.bits) - 1
    fraction = b.or_(b.and_(x, ~infinity(x.bits)), half << width)
    return fraction, b.sub(b.resize(b.lshr(b.fabs(x), width), 32), half)


def ldexp(b: Builder, x: Value, exponent: Operand) -> Value:
    """x * 2**exponent, rounded once, for any signed exponent."""
    exponent = b.sized(exponent, 32)
    if x.bits == 16:
        return _scale_far(b, x, exponent)
    far = is_outside(b, exponent, 1 - bias(x.bits), bias(x.bits))
    return b.rarely(far, _scale_far(b, x, exponent), b.fmul(x, power_of_two(b, exponent, x.bits)))


def _scale_far(b: Builder, x: Value, exponent: Value) -> Value:
    exponent = _clamp(b, exponent, 3 * bias(x.bits))  # Which takes any number out of range.
    if x.bits < 64:
        wide = 2 * x.bits
        return b.fconvert(b.fmul(b.fconvert(x, wide), power_of_two(b, exponent, wide)), x.bits)
    fraction, own = frexp(b, x)
    return scale_near_one(b, fraction, _clamp(b, b.add(own, exponent), bias(64) + 2 * FRACTION_BITS[64]))


def scale_near_one(b: Builder, x: Value, exponent: Value) -> Value:
    """As `ldexp`, for |x| in [0.5, 2] and an exponent at most 1.5 times the bias: the first product is exact."""
    first = b.ashr(exponent, 1)
    return b.fmul(b.fmul(x, power_of_two(b, first, x.bits)), power_of_two(b, b.sub(exponent, first), x.bits))


def _clamp(b: Builder, exponent: Value, limit: int) -> Value:
    return b.smax(b.smin(exponent, limit), -limit)
