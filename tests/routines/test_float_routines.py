"""The builder folds constants, so a routine given constants gives its result. gmpy2 is the oracle."""

import math
import random

import gmpy2
import pytest

from hsapy.compiler.ir import Builder, Kernel
from hsapy.compiler.ir.numbers import FRACTION_BITS, from_float, signed, to_float
from hsapy.compiler.routines import elementary, floats, rounding

MODES = {"near": gmpy2.RoundToNearest, "zero": gmpy2.RoundToZero, "up": gmpy2.RoundUp, "down": gmpy2.RoundDown}
WIDTHS = (16, 32, 64)


@pytest.fixture
def b():
    return Builder(Kernel("test", wave_size=32, form="lane"))


def edges(bits):
    normal, infinity = floats.least_normal(bits), floats.infinity(bits)
    magnitudes = [0, 1, 3, normal - 1, normal, infinity - 1, infinity, infinity + 1, from_float(1.0, bits)]
    return magnitudes + [magnitude | 1 << (bits - 1) for magnitude in magnitudes]


def draw(rng, bits):
    """Edges, any pattern, and short fractions of like size, which cancel and tie."""
    width = FRACTION_BITS[bits]
    near_one = from_float(rng.choice((1, -1)) * rng.randrange(1, 16) / 4, bits) + rng.randrange(-2, 3)
    tiny_or_huge = rng.getrandbits(width + 2) ^ rng.choice((0, floats.infinity(bits)))
    return rng.choice((rng.choice(edges(bits)), rng.getrandbits(bits), near_one, tiny_or_huge))


def exact(pattern, bits):
    return gmpy2.mpfr(to_float(pattern, bits), 53)


def same(pattern, expected, bits):
    return math.isnan(to_float(pattern, bits)) if math.isnan(expected) else pattern == from_float(float(expected), bits)


def check_all_modes(b, rounded, bits, oracle, operands):
    for mode, direction in MODES.items():
        context = gmpy2.ieee(bits)
        context.round = direction
        expected = oracle(context, *operands)
        assert same(rounding.direct(b, rounded, mode).attribute, expected, bits), (mode, operands)
        assert rounding.is_inexact(b, rounded).attribute == context.inexact, operands


@pytest.mark.parametrize("bits", WIDTHS)
@pytest.mark.parametrize(("name", "arity"), [("add", 2), ("sub", 2), ("mul", 2), ("div", 2), ("sqrt", 1), ("fma", 3)])
def test_arithmetic_rounds_in_every_direction(b, name, arity, bits):
    rng = random.Random(bits)
    for _ in range(150 * arity):
        patterns = [draw(rng, bits) for _ in range(arity)]
        rounded = getattr(rounding, name)(b, *(b.constant(bits, pattern) for pattern in patterns))
        operands = [exact(pattern, bits) for pattern in patterns]
        check_all_modes(b, rounded, bits, lambda context, *xs: getattr(context, name)(*xs), operands)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    "operands",
    [
        *((1.5, 1 + odd * 2**-10, tiny) for odd in (1, 3) for tiny in (2**-24, -(2**-24), 0)),  # The product is a tie.
        *((1 + 2**-10, 2**-11 - 2**-21, 1 + last * 2**-10) for last in (0, 1)),  # It falls just short of making one.
        *((1 + 2**-10, 2**-21 - 2**-11, 1 + last * 2**-10) for last in (1, 2)),
        (1 + 2**-10, 16 - 2**-6, 65504),
    ],
)
def test_a_half_fma_is_rounded_once(b, operands, sign):
    """Rounded to f32 first, most of these would be ties."""
    x, y, z = (float(each) for each in (sign * operands[0], operands[1], sign * operands[2]))
    result = b.fma(*(b.constant(16, each) for each in (x, y, z)))
    assert same(result.attribute, gmpy2.ieee(16).fma(x, y, z), 16)


@pytest.mark.parametrize(("source", "bits"), [(32, 16), (64, 16), (64, 32)])
def test_narrowing_rounds_in_every_direction(b, source, bits):
    rng = random.Random(source + bits)
    for _ in range(200):
        close = from_float(to_float(draw(rng, bits), bits), source) ^ rng.getrandbits(2)
        pattern = rng.choice((draw(rng, source), close))
        rounded = rounding.narrow(b, b.constant(source, pattern), bits)
        check_all_modes(b, rounded, bits, lambda context, x: context.mul(x, 1), [exact(pattern, source)])


@pytest.mark.parametrize("bits", WIDTHS)
@pytest.mark.parametrize("source", [16, 32, 64])
@pytest.mark.parametrize("is_signed", [False, True])
def test_integers_round_in_every_direction(b, is_signed, source, bits):
    rng = random.Random(source + bits)
    for _ in range(60):
        value = b.constant(source, rng.choice((1, -1)) * rng.getrandbits(rng.randint(1, source)))
        number = gmpy2.mpfr(signed(value.attribute, source) if is_signed else value.attribute, 64)
        rounded = rounding.from_integer(b, value, bits, signed=is_signed)
        check_all_modes(b, rounded, bits, lambda context, x: context.mul(x, 1), [number])


@pytest.mark.parametrize("bits", WIDTHS)
def test_frexp_and_ldexp(b, bits):
    rng = random.Random(bits)
    for _ in range(300):
        pattern = draw(rng, bits)
        fraction, exponent = floats.frexp(b, b.constant(bits, pattern))
        wanted_fraction, wanted_exponent = math.frexp(to_float(pattern, bits))
        assert same(fraction.attribute, wanted_fraction, bits)
        assert signed(exponent.attribute, 32) == wanted_exponent
        to_denormal = -wanted_exponent - floats.bias(bits) - rng.randrange(FRACTION_BITS[bits])
        shift = rng.choice((to_denormal, rng.randint(-3, 3) * floats.bias(bits), 2**31 - 1, -(2**31)))
        expected = gmpy2.ieee(bits).mul(exact(pattern, bits), gmpy2.mpfr(2) ** max(min(shift, 9999), -9999))
        assert same(floats.ldexp(b, b.constant(bits, pattern), shift).attribute, expected, bits)


@pytest.mark.parametrize("bits", WIDTHS)
def test_each_class_has_its_bit(b, bits):
    positive = [0, floats.least_normal(bits) - 1, floats.least_normal(bits), floats.infinity(bits)]
    negative = [pattern | 1 << (bits - 1) for pattern in reversed(positive)]
    for place, pattern in enumerate([floats.infinity(bits) + 1, from_float(math.nan, bits), *negative, *positive]):
        found = [floats.has_class(b, b.constant(bits, pattern), b.constant(32, 1 << n)).attribute for n in range(10)]
        assert found == [n == place for n in range(10)]


def of_turns(function):
    def oracle(x):
        result = function(2 * gmpy2.const_pi() * gmpy2.fmod(x, 1))
        return 0 * result if gmpy2.is_integer(4 * x) and abs(result) < 0.5 else result

    return oracle


ORACLES = {
    "exp2": gmpy2.exp2,
    "log2": gmpy2.log2,
    "sin_turns": of_turns(gmpy2.sin),
    "cos_turns": of_turns(gmpy2.cos),
}


@pytest.mark.parametrize("name", ORACLES)
def test_elementary_functions_are_within_one_ulp(b, name):
    rng = random.Random(name)
    spread = [from_float(rng.uniform(-limit, limit), 32) for limit in (2, 8, 150) for _ in range(150)]
    for pattern in [*edges(32), *spread, *(rng.getrandbits(32) for _ in range(200))]:
        result = getattr(elementary, name)(b, b.constant(32, pattern)).attribute
        with gmpy2.context(precision=100):
            expected = ORACLES[name](exact(pattern, 32))
        if abs(expected) < 2.0**128:
            ulp = 2.0 ** (max(math.frexp(expected)[1], -125) - 24) if expected else 2.0**-149
            assert abs(exact(result, 32) - expected) <= ulp, to_float(pattern, 32)
        else:
            assert same(result, float(expected), 32), to_float(pattern, 32)
