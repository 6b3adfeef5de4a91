"""Integer arithmetic as Python and NumPy define it.

Each result carries the span of values that it can take. That drops index checks and sign tests, and
lets most divisions use 32 bits. Operands have one type; Python's own ints are checked where they
grow fast, in products, powers and shifts; their sums are taken not to overflow.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hsapy.compiler.ir import Builder, Value, Variable
from hsapy.compiler.python.emitter import Emitter
from hsapy.compiler.python.items import INT_MAX, Number, Span, limits, within


def _result(like: Number, value: Value, span: Span | None = None) -> Number:
    least, most = limits(like.dtype)
    if span and like.weak:
        span = min(max(span[0], least), most), max(min(span[1], most), least)
        span = span if span[0] < span[1] or least < span[0] < most else None
    return replace(like, parts=(value,), known=span if span and within(span, (least, most)) else None)


def _natural(*operands: Number) -> bool:
    return all(operand.span[0] >= 0 for operand in operands)


def _largest(x: Number) -> int:
    return max(abs(x.span[0]), abs(x.span[1]))


def _corners(combine: Callable[[int, int], int], x: Span, y: Span) -> Span:
    corners = [combine(p, q) for p in x for q in y]
    return min(corners), max(corners)


def add(e: Emitter, x: Number, y: Number) -> Number:
    return _result(x, e.b.add(x.value, y.value), _corners(int.__add__, x.span, y.span))


def subtract(e: Emitter, x: Number, y: Number) -> Number:
    return _result(x, e.b.sub(x.value, y.value), _corners(int.__sub__, x.span, y.span))


def multiply(e: Emitter, x: Number, y: Number) -> Number:
    b, span = e.b, _corners(int.__mul__, x.span, y.span)
    if _may_overflow(e, x, span):
        small, large = sorted((x, y), key=_largest)
        room = INT_MAX // _largest(small)
        if small.span[0] == small.span[1] > 0:
            _overflows(e, _outside(b, large, -(2**63 // small.span[0]), room))
        else:  # The exact test is slow on vectors, so a rough one comes first.
            doubtful = _outside(b, large, -max(room, 2**31), max(room, 2**31))
            with b.when(doubtful if room >= 2**31 else b.or_(doubtful, _outside(b, small, -(2**31), 2**31))):
                _overflows(e, _product_overflows(b, x.value, y.value))
    return _result(x, b.mul(x.value, y.value), span)


def _may_overflow(e: Emitter, like: Number, span: Span | None) -> bool:
    return like.weak and e.checked and not e.wrapping and not (span and within(span, limits(like.dtype)))


def _overflows(e: Emitter, failed: Value) -> None:
    e.check(failed, OverflowError, "a kernel's Python integers have 64 bits; for one that wraps, use np.uint64")


def _outside(b: Builder, x: Number, least: int, most: int) -> Value:
    above = b.sgt(x.value, most) if x.span[1] > most else b.false
    return b.or_(above, b.slt(x.value, least)) if x.span[0] < least else above


def _product_overflows(b: Builder, x: Value, y: Value) -> Value:
    return b.ne(b.smulh(x, y), b.ashr(b.mul(x, y), 63))


def negative(e: Emitter, x: Number) -> Number:
    return _result(x, e.b.neg(x.value), (-x.span[1], -x.span[0]))


def absolute(e: Emitter, x: Number) -> Number:
    return _result(x, _magnitude(e.b, x), (0, _largest(x)))


def _magnitude(b: Builder, x: Number) -> Value:
    return x.value if _natural(x) else b.smax(x.value, b.neg(x.value))


def sign(e: Emitter, x: Number) -> Number:
    return _result(x, e.b.umin(x.value, 1) if _natural(x) else e.b.smax(e.b.smin(x.value, 1), -1))


def minimum(e: Emitter, x: Number, y: Number) -> Number:
    value = (e.b.umin if x.kind == "u" else e.b.smin)(x.value, y.value)
    return _result(x, value, _corners(min, x.span, y.span))


def maximum(e: Emitter, x: Number, y: Number) -> Number:
    value = (e.b.umax if x.kind == "u" else e.b.smax)(x.value, y.value)
    return _result(x, value, _corners(max, x.span, y.span))


# Bits


def _all_ones(x: Number, y: Number) -> Span | None:
    return (0, 2 ** max(x.span[1], y.span[1]).bit_length() - 1) if _natural(x, y) else None


def bitwise_and(e: Emitter, x: Number, y: Number) -> Number:
    masks = [operand.span[1] for operand in (x, y) if _natural(operand)]
    return _result(x, e.b.and_(x.value, y.value), (0, min(masks)) if masks else None)


def bitwise_or(e: Emitter, x: Number, y: Number) -> Number:
    return _result(x, e.b.or_(x.value, y.value), _all_ones(x, y))


def bitwise_xor(e: Emitter, x: Number, y: Number) -> Number:
    return _result(x, e.b.xor(x.value, y.value), _all_ones(x, y))


def invert(e: Emitter, x: Number) -> Number:
    return _result(x, e.b.not_(x.value))


def bit_count(e: Emitter, x: Number) -> Number:
    count = e.b.popcount(_magnitude(e.b, x))
    return Number(np.dtype("u1"), (e.b.resize(count, 8),), known=(0, count.bits))


def bit_length(e: Emitter, x: Number) -> Number:
    return _result(x, e.b.sub(x.value.bits, e.b.clz(_magnitude(e.b, x))), (0, x.value.bits))


def _shifted(e: Emitter, count: Number, shifted: Value, emptied: Value) -> Value:
    """A count of the width or more shifts every bit out."""
    if count.weak and not _natural(count):
        e.check(e.b.slt(count.value, 0), ValueError, "negative shift count")
    if within(count.span, (0, shifted.bits - 1)):
        return shifted
    return e.b.select(e.b.ult(count.value, shifted.bits), shifted, emptied)


def left_shift(e: Emitter, x: Number, count: Number) -> Number:
    value = _shifted(e, count, e.b.shl(x.value, count.value), e.b.constant(x.value.bits, 0))
    counts = max(min(count.span[0], 64), 0), min(max(count.span[1], 0), 64)
    span = _corners(int.__lshift__, x.span, counts) if _natural(count) or x.weak else None
    if _may_overflow(e, x, span):
        _overflows(e, e.b.ne(e.b.ashr(value, count.value), x.value))
    return _result(x, value, span)


def right_shift(e: Emitter, x: Number, count: Number) -> Number:
    b = e.b
    if _natural(x):
        value = _shifted(e, count, b.lshr(x.value, count.value), b.constant(x.value.bits, 0))
    else:
        value = _shifted(e, count, b.ashr(x.value, count.value), b.ashr(x.value, x.value.bits - 1))
    return _result(x, value, _corners(int.__rshift__, x.span, count.span if _natural(count) else (0, 64)))


# Division


def _divide_magnitudes(b: Builder, x: Number, y: Number) -> tuple[Value, Value]:
    dividend, divisor = _magnitude(b, x), _magnitude(b, y)
    if dividend.bits == 64 and _largest(x) < 2**32 - 1:
        narrow = b.low(divisor if _largest(y) < 2**32 else b.umin(divisor, 2**32 - 1))
        quotient = b.resize(b.udiv(b.low(dividend), narrow), 64)
    else:
        quotient = b.udiv(dividend, divisor)
    return quotient, b.sub(dividend, b.mul(quotient, divisor))


def divide(e: Emitter, x: Number, y: Number) -> tuple[Number, Number]:
    """The quotient rounded down, and a remainder with the divisor's sign. NumPy makes both 0 for a divisor of 0."""
    b, (least, most) = e.b, y.span
    if least == most > 0 and most.bit_count() == 1:
        shift = (b.lshr if _natural(x) else b.ashr)(x.value, most.bit_length() - 1)
        quotient, rest = shift, b.and_(x.value, most - 1)
    else:
        quotient, rest = _divide_magnitudes(b, x, y)
        if not _natural(x, y):
            opposite = b.slt(b.xor(x.value, y.value), 0)
            short = b.and_(opposite, b.ne(rest, 0))
            quotient = b.sub(b.select(opposite, b.neg(quotient), quotient), b.resize(short, quotient.bits))
            rest = b.select(b.slt(x.value, 0), b.neg(rest), rest)
            rest = b.select(short, b.add(rest, y.value), rest)
    if least <= 0 <= most:
        zero = b.eq(y.value, 0)
        if x.weak:
            e.check(zero, ZeroDivisionError, "integer division or modulo by zero")
        if not (x.weak and e.checked):
            quotient, rest = b.select(zero, 0, quotient), b.select(zero, 0, rest)
    quotients = (0, x.span[1] // max(least, 1)) if _natural(x, y) else (-_largest(x), _largest(x))
    rests = min(least + 1, 0), max(min(most - 1, x.span[1]) if _natural(x) else most - 1, 0)
    return _result(x, quotient, quotients), _result(x, rest, rests)


def fmod(e: Emitter, x: Number, y: Number) -> Number:
    return _result(x, (e.b.urem if x.kind == "u" else e.b.srem)(x.value, y.value))


# Loops


def power(e: Emitter, x: Number, y: Number) -> Number:
    b = e.b
    if not _natural(y):
        e.check(b.slt(y.value, 0), ValueError, "integers to negative integer powers are not allowed")
    if y.span[0] == y.span[1] >= 0:
        return repeated_product(x, y.span[0], _result(x, b.constant(x.value.bits, 1)), lambda p, q: multiply(e, p, q))
    product, square, left = _variables(b, b.constant(x.value.bits, 1), x.value, y.value)
    with b.repeat_while(lambda: b.ne(b.get(left), 0)):
        odd = b.resize(b.get(left), 1)
        if _may_overflow(e, x, None):
            _overflows(e, b.and_(odd, _product_overflows(b, b.get(product), b.get(square))))
            _overflows(e, b.and_(b.ugt(b.get(left), 1), _product_overflows(b, b.get(square), b.get(square))))
        b.set(product, b.select(odd, b.mul(b.get(product), b.get(square)), b.get(product)))
        b.set(square, b.mul(b.get(square), b.get(square)))
        b.set(left, b.lshr(b.get(left), 1))
    return _result(x, b.get(product), (0, limits(x.dtype)[1]) if x.weak and _natural(x) else None)


def repeated_product[T](x: T, count: int, one: T, times: Callable[[T, T], T]) -> T:
    if count <= 1:
        return x if count else one
    half = repeated_product(x, count // 2, one, times)
    return times(times(half, half), x) if count % 2 else times(half, half)


def _variables(b: Builder, *values: Value) -> list[Variable]:
    variables = [Variable(value.bits) for value in values]
    for variable, value in zip(variables, values, strict=True):
        b.set(variable, value)
    return variables


def _euclid(b: Builder, x: Value, y: Value) -> Value:
    larger, smaller = _variables(b, x, y)
    with b.repeat_while(lambda: b.ne(b.get(smaller), 0)):
        rest = b.urem(b.get(larger), b.get(smaller))
        b.set(larger, b.get(smaller))
        b.set(smaller, rest)
    return b.get(larger)


def gcd(e: Emitter, x: Number, y: Number) -> Number:
    return _result(x, _euclid(e.b, _magnitude(e.b, x), _magnitude(e.b, y)), (0, max(_largest(x), _largest(y))))


def lcm(e: Emitter, x: Number, y: Number) -> Number:
    b = e.b
    return _result(x, b.mul(b.udiv(_magnitude(b, x), gcd(e, x, y).value), _magnitude(b, y)))


def _require_natural(e: Emitter, *operands: Number) -> None:
    for operand in operands:
        if not _natural(operand):
            e.check(e.b.slt(operand.value, 0), ValueError, "the argument must not be negative")


def isqrt(e: Emitter, x: Number) -> Number:
    b = e.b
    _require_natural(e, x)
    root = b.to_integer(b.fsqrt(b.to_float(x.value, 64, signed=True)), 64, signed=True)
    return _result(x, b.sub(root, b.resize(b.ugt(b.mul(root, root), x.value), 64)), (0, 2**32))


def arrangements(e: Emitter, n: Number, k: Number, *, ordered: bool) -> Number:
    """`math.perm` or `math.comb`."""
    b = e.b
    _require_natural(e, n, k)
    possible = b.sle(k.value, n.value)
    count = b.select(possible, k.value if ordered else b.smin(k.value, b.sub(n.value, k.value)), 0)
    product, done = _variables(b, b.resize(possible, 64), b.constant(64, 0))
    # Any product of more factors than this has overflowed.
    with b.repeat_while(lambda: b.slt(b.get(done), b.smin(count, 128))):
        so_far, factor, divisor = b.get(product), b.sub(n.value, b.get(done)), b.add(b.get(done), 1)
        b.set(done, divisor)
        if not ordered:
            shared = _euclid(b, so_far, divisor)
            so_far, factor = b.udiv(so_far, shared), b.udiv(factor, b.udiv(divisor, shared))
        _overflows(e, _product_overflows(b, so_far, factor))
        b.set(product, b.mul(so_far, factor))
    return _result(n, b.get(product), (0, limits(n.dtype)[1]))
