"""Trigonometric functions of floats and doubles, over their whole range. Only a huge angle takes a branch."""

import math

from hsapy.compiler.ir import Value
from hsapy.compiler.routines.constants import ATAN_HALF, PI, PLACES, reciprocal
from hsapy.compiler.routines.real import Pair, Real, Test

_HUGE = {32: 2.0**15, 64: 2.0**40}
# 1 / (2 pi) in 64-bit words, after one word for its whole part.
_TURN_WORDS = [(reciprocal(2 * PI) >> (PLACES - 64 * word)) % 2**64 for word in range(20)]


def _reduce(x: Real) -> tuple[Pair, Value]:
    """r and k such that |x| = r + k pi / 2, and r is about pi / 4 at most. Only k's low bits are right."""
    x = abs(x)
    whole, quadrant = (x * (2 / math.pi)).nearest_whole()
    first, second, third = x.pieces(PI // 2, 3)
    correction = Pair.product(whole, -second)
    r = Pair.sum(whole.fma(-first, x), correction.high)
    usual = r.high.value, whole.fma(-third, r.low + correction.low).value, quadrant
    high, low, quadrant = (x > _HUGE[x.bits]).rarely(lambda: _reduce_huge(x), usual)
    return Pair(Real(x.b, high), Real(x.b, low)), quadrant


def _reduce_huge(angle: Real) -> tuple[Value, Value, Value]:
    """Payne and Hanek's way: multiply by just those digits of 1 / (2 pi) that affect the fraction of a turn."""
    b, x = angle.b, angle.to(64)
    digits = b.or_(b.and_(x.value, 2**52 - 1), 2**52)
    skipped = b.sub(b.lshr(x.value, 52), 1075 - 64)
    words = [b.constant(64, 0)] * 4
    for start in range(len(_TURN_WORDS) - 3):
        here = b.eq(b.lshr(skipped, 6), start)
        words = [b.select(here, _TURN_WORDS[start + index], word) for index, word in enumerate(words)]
    window = [b.or_(b.shl(words[i], skipped), b.lshr(b.lshr(words[i + 1], 1), b.not_(skipped))) for i in range(3)]
    terms = b.mul(digits, window[1]), b.umulh(digits, window[2])
    lower = b.add(*terms)
    upper = b.add(b.add(b.mul(digits, window[0]), b.umulh(digits, window[1])), b.resize(b.carry(*terms), 64))
    quadrant = b.lshr(b.add(upper, 2**61), 62)
    upper = b.sub(upper, b.shl(quadrant, 62))
    turns = Pair(x.constant(0))
    for place, piece in enumerate((b.high(upper), b.low(upper), b.high(lower), b.low(lower)), 1):
        turns += Pair(Real(b, b.to_float(piece, 64, signed=place == 1)) * 2.0 ** (-32 * place))
    r = turns * x.pair(2 * PI)
    high = x.is_finite().pick(r.high, math.nan).to(angle.bits)
    return high.value, (r.high - high.to(64) + r.low).to(angle.bits).value, b.low(quadrant)


def _sine_and_cosine(r: Pair) -> tuple[Real, Real]:
    square = r.high * r.high
    odd = square.series(lambda n: (-1) ** (n + 1) / math.factorial(2 * n + 3), 4, 8)
    even = square.series(lambda n: (-1) ** (n + 1) / math.factorial(2 * n + 2), 5, 8)
    return r.high + (r.high * square).fma(odd, r.low), square.fma(even, -(r.high * r.low)) + 1


def _has_bit(like: Real, quadrant: Value, bit: int) -> Test:
    return Test(like.b, like.b.ne(like.b.and_(quadrant, bit), 0))


def _sine_in_quadrant(r: Pair, quadrant: Value) -> Real:
    sine, cosine = _sine_and_cosine(r)
    result = _has_bit(sine, quadrant, 1).pick(cosine, sine)
    return _has_bit(sine, quadrant, 2).pick(-result, result)


def sin(x: Real) -> Real:
    result = _sine_in_quadrant(*_reduce(x))
    return x.is_negative().pick(-result, result)


def cos(x: Real) -> Real:
    r, quadrant = _reduce(x)
    return _sine_in_quadrant(r, x.b.add(quadrant, 1))


def tan(x: Real) -> Real:
    r, quadrant = _reduce(x)
    sine, cosine = _sine_and_cosine(r)
    steep = _has_bit(x, quadrant, 1)
    result = steep.pick(-cosine, sine) / steep.pick(sine, cosine)
    return x.is_negative().pick(-result, result)


def sin_pi(x: Real) -> Real:
    """sin(pi x), for a finite x."""
    x -= (x * 0.5).rint() * 2
    whole, quadrant = (x * 2).nearest_whole()
    return _sine_in_quadrant(Pair(whole.fma(-0.5, x)) * x.pair(PI), quadrant)


def _subtract_from(constant: int, x: Real) -> Real:
    high, low = x.pieces(constant)
    return high - (x - low)


def atan2(y: Real, x: Real) -> Real:
    steep = abs(y) > abs(x)
    slope = steep.pick(abs(x), abs(y)) / steep.pick(abs(y), abs(x))
    slope = abs(x).equals(abs(y)).pick(x.equals(0).pick(0, x.constant(1)), slope)
    # Turn the slope back by the nearest of three known angles, which leaves it at most 1/4.
    past_first, past_second = slope > 0.25, slope > 0.72
    known = past_second.pick(1, past_first.pick(0.5, x.constant(0)))
    base = Pair.pick(past_second, x.pair(PI // 4), Pair.pick(past_first, x.pair(ATAN_HALF), x.pair(0)))
    rest = (slope - known) / slope.fma(known, 1)
    square = rest * rest
    tail = (rest * square).fma(square.series(lambda n: (-1) ** (n + 1) / (2 * n + 3), 5, 12), base.low)
    angle = base.high + (rest + tail)
    angle = steep.pick(_subtract_from(PI // 2, angle), angle)
    return x.is_negative().pick(_subtract_from(PI, angle), angle).with_sign_of(y)


def atan(x: Real) -> Real:
    return atan2(x, x.constant(1))


def asin(x: Real) -> Real:
    return atan2(x, x.fma(-x, 1).sqrt())


def acos(x: Real) -> Real:
    return atan2(x.fma(-x, 1).sqrt(), x)
