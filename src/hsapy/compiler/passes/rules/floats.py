"""Changes of float arithmetic that leave every result as it is."""

import math

from hsapy.compiler.ir import Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.numbers import FRACTION_BITS, to_float
from hsapy.compiler.passes.rewriter import Rewriter, Rules

FLOATS = Rules()


@FLOATS.on(ar.FNEG, ar.FABS)
def signs(r: Rewriter, value: Value) -> Value | None:
    match value:
        case Value(ar.FNEG, (Value(ar.FNEG, (a,)),)):
            return a
        case Value(ar.FABS, (Value(ar.FNEG | ar.FABS, (a,)),)):
            return r.fabs(a)
    return None


@FLOATS.on(ar.FMUL)
def by_one(r: Rewriter, value: Value) -> Value | None:
    """Only of a result of arithmetic, which is never a signalling NaN."""
    a, factor = value.args
    is_one = factor.operation is op.CONSTANT and to_float(factor.attribute, factor.bits) == 1
    return a if is_one and a.operation in (ar.FADD, ar.FSUB, ar.FMUL, ar.FMA, ar.FDIV, ar.FSQRT) else None


@FLOATS.on(ar.FDIV)
def by_power_of_two(r: Rewriter, value: Value) -> Value | None:
    a, divisor = value.args
    if divisor.operation is not op.CONSTANT:
        return None
    number = to_float(divisor.attribute, divisor.bits)
    fraction, exponent = math.frexp(number)
    return r.fmul(a, 1 / number) if abs(fraction) == 0.5 and abs(exponent) < 100 else None


def _least(value: Value, depth: int = 8) -> float:
    """A bound that the value is not below; it may be a NaN. Only bounds from zero up are found."""
    match value:
        case Value(op.CONSTANT, _, pattern):
            number = to_float(pattern, value.bits)
            return number if number >= 0 else -math.inf
        case Value(ar.FABS | ar.FSQRT | ar.UTOF):
            return 0.0
        case Value(ar.FMUL, (a, b)) if a is b:
            return 0.0
        case Value(ar.FMA, (a, b, c)) if a is b and depth:
            return _least(c, depth - 1)
        case Value(ar.FMAX, (_, Value(op.CONSTANT) as floor)):
            return _least(floor)
        case Value(ar.FADD, terms) if depth:
            bounds = [_least(term, depth - 1) for term in terms]
            return max(bounds) if min(bounds) >= 0 else -math.inf
    return -math.inf


@FLOATS.on(ar.FLT)
def never_below(r: Rewriter, value: Value) -> Value | None:
    """Softened distances need none of the scaling with which math libraries protect denormals."""
    a, limit = value.args
    return r.false if limit.operation is op.CONSTANT and _least(a) >= to_float(limit.attribute, a.bits) else None


@FLOATS.on(ar.FLUSH)
def never_denormal(r: Rewriter, value: Value) -> Value | None:
    (a,) = value.args
    width = FRACTION_BITS[a.bits]
    least_normal = to_float(1 << width, a.bits)
    match a:
        case Value(ar.FLUSH | ar.STOF | ar.UTOF | ar.FSQRT):
            return a
        case Value(ar.FADD | ar.FSUB, terms) if any(map(_is_sizeable, terms)):
            return a
        case Value(ar.SELECT, (Value(ar.FLT, (x, limit)), Value(ar.FMUL, (scaled, factor)), kept)) if (
            x is scaled is kept
        ):
            constants = limit.operation is factor.operation is op.CONSTANT
            return a if constants and _least(limit) >= least_normal and _least(factor) >= 2**width else None
    return a if _least(a) >= least_normal else None


def _is_sizeable(term: Value) -> bool:
    """A sum with such a constant is zero, or far above the denormals."""
    return term.operation is op.CONSTANT and abs(to_float(term.attribute, term.bits)) >= 2.0**-64


@FLOATS.on(ar.FMIN, ar.FMAX)
def extreme(r: Rewriter, value: Value) -> Value | None:
    match value:
        case Value(ar.FMAX, (Value(ar.FMIN, (x, low)), Value(ar.FMIN, (Value(ar.FMAX, (y, same)), high)))) | Value(
            ar.FMAX, (Value(ar.FMIN, (Value(ar.FMAX, (y, same)), high)), Value(ar.FMIN, (x, low)))
        ) if x is y and low is same and low.operation is high.operation is op.CONSTANT:
            # The median of a value and two bounds is a clamp.
            ordered = to_float(low.attribute, x.bits) < to_float(high.attribute, x.bits)
            return r.fmin(r.fmax(x, low), high) if ordered else None
    return None
