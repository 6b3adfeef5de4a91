"""Floating-point arithmetic, plain and packed (PRM 5.11 to 5.14)."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from hsapy.compiler.hsail.brig.model import Instruction
from hsapy.compiler.hsail.lower import exceptions
from hsapy.compiler.hsail.lower.context import Context
from hsapy.compiler.hsail.lower.exceptions import any_is, signal, signal_signalling_nans
from hsapy.compiler.hsail.lower.handlers import FLOAT_HANDLERS, translates
from hsapy.compiler.ir import Builder, Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir.numbers import from_float
from hsapy.compiler.routines import elementary, floats, rounding
from hsapy.compiler.routines.rounding import Rounded

Function = Callable[..., Value]  # Of a builder and the sources.


class Rounding(NamedTuple):
    """An operation whose result is rounded."""

    nearest: Function
    rounded: Callable[..., Rounded]
    linear_in: tuple[int, ...]  # Halving these sources halves the result.


_ROUNDED = {
    "add": Rounding(Builder.fadd, rounding.add, (0, 1)),
    "sub": Rounding(Builder.fsub, rounding.sub, (0, 1)),
    "mul": Rounding(Builder.fmul, rounding.mul, (0,)),
    "div": Rounding(Builder.fdiv, rounding.div, (0,)),
    "fma": Rounding(Builder.fma, rounding.fma, (0, 2)),
    "mad": Rounding(Builder.fma, rounding.fma, (0, 2)),
    "sqrt": Rounding(Builder.fsqrt, rounding.sqrt, ()),
}
TO_INTEGRAL: dict[str, Function] = {
    "ceil": Builder.ceil,
    "floor": Builder.floor,
    "rint": Builder.rint,
    "trunc": Builder.ftrunc,
}
_TURNS_PER_RADIAN = 1 / math.tau  # The native sine and cosine round the angle once more, as GPUs do, for speed.
# These have no modifiers, and raise no exceptions.
_PLAIN: dict[str, Function] = {
    "abs": Builder.fabs,
    "neg": Builder.fneg,
    "copysign": Builder.copysign,
    "nfma": Builder.fma,
    "nsqrt": Builder.fsqrt,
    "nrcp": lambda b, x: b.fdiv(1.0, x),
    "nrsqrt": lambda b, x: b.fdiv(1.0, b.fsqrt(x)),
    "nexp2": elementary.exp2,
    "nlog2": elementary.log2,
    "nsin": lambda b, x: elementary.sin_turns(b, b.fmul(x, _TURNS_PER_RADIAN)),
    "ncos": lambda b, x: elementary.cos_turns(b, b.fmul(x, _TURNS_PER_RADIAN)),
}


def flushed(t: Context, i: Instruction, x: Value) -> Value:
    return t.b.flush(x) if i.ftz else x


def round_result(t: Context, i: Instruction, operation: Rounding, sources: Sequence[Value]) -> Value:
    """Round and flush as the instruction says, and signal overflow, underflow and inexactness."""
    b, mode = t.b, t.rounding(i)
    if mode == "near" and not t.exceptions:
        return flushed(t, i, operation.nearest(b, *sources))
    rounded = operation.rounded(b, *sources)
    result = rounding.direct(b, rounded, mode)

    def overflows() -> Value:
        beyond = floats.is_infinite(b, result)
        if mode != "near":  # Rounding may stop at the largest number; half the result tells whether it had to.
            halves = [b.fmul(x, 0.5) if n in operation.linear_in else x for n, x in enumerate(sources)]
            half = rounding.direct(b, operation.rounded(b, *halves), mode)
            top = floats.infinity(half.bits) - floats.least_normal(half.bits)
            beyond = b.or_(beyond, b.and_(floats.is_infinite(b, rounded.nearest), b.sge(b.fabs(half), top)))
        return b.and_(beyond, rounding.is_inexact(b, rounded))

    def underflows() -> Value:
        lost = b.and_(b.slt(b.fabs(result), floats.least_normal(result.bits)), rounding.is_inexact(b, rounded))
        return b.or_(lost, floats.is_denormal(b, result)) if i.ftz else lost

    signal(t, exceptions.OVERFLOW, overflows)
    signal(t, exceptions.UNDERFLOW, underflows)
    signal(t, exceptions.INEXACT, partial(rounding.is_inexact, b, rounded))
    return flushed(t, i, result)


def _checked(*opcodes: str) -> Callable[[Callable[..., Value]], None]:
    """Register `function(t, i, *sources)` for each element. Sources come flushed, and checked for signalling NaNs."""

    def register(function: Callable[..., Value]) -> None:
        @translates(*opcodes, table=FLOAT_HANDLERS)
        def handler(t: Context, i: Instruction) -> None:
            def element(*sources: Value) -> Value:
                signal_signalling_nans(t, sources)
                return function(t, i, *(map(t.b.flush, sources) if i.ftz else sources))

            t.apply(i, element)

    return register


@_checked(*_ROUNDED)
def _arithmetic(t: Context, i: Instruction, *sources: Value) -> Value:
    b, result = t.b, round_result(t, i, _ROUNDED[i.opcode], sources)
    signal(t, exceptions.INVALID, lambda: b.and_(floats.is_nan(b, result), b.not_(any_is(b, floats.is_nan, sources))))
    if i.opcode == "div":
        signal(t, exceptions.DIVIDE_BY_ZERO, partial(_divides_by_zero, b, *sources))
    return result


def _divides_by_zero(b: Builder, x: Value, y: Value) -> Value:
    return b.and_(floats.is_zero(b, y), b.and_(floats.is_finite(b, x), b.not_(floats.is_zero(b, x))))


@_checked(*TO_INTEGRAL)
def _integral(t: Context, i: Instruction, x: Value) -> Value:
    return TO_INTEGRAL[i.opcode](t.b, x)


@_checked("fract")
def _fraction(t: Context, i: Instruction, x: Value) -> Value:
    b = t.b
    x = b.select(floats.is_infinite(b, x), b.copysign(0, x), x)
    fraction = b.fabs(round_result(t, i, _ROUNDED["sub"], (x, b.floor(x))))
    one = from_float(1.0, x.bits)
    return b.select(floats.is_zero(b, x), x, b.select(b.eq(fraction, one), one - 1, fraction))


@_checked("min", "max")
def _extreme(t: Context, i: Instruction, x: Value, y: Value) -> Value:
    """A quiet NaN loses, but a signalling one makes the result a NaN."""
    b = t.b
    result = b.fmin(x, y) if i.opcode == "min" else b.fmax(x, y)
    for source in filter(_may_be_signalling, (x, y)):
        result = b.select(floats.is_signalling(b, source), b.or_(source, floats.quiet_bit(source.bits)), result)
    return result


def _may_be_signalling(x: Value) -> bool:
    return not x.operation.makes_float or x.operation in (ar.FNEG, ar.FABS)


@translates(*_PLAIN, table=FLOAT_HANDLERS)
def _plain(t: Context, i: Instruction) -> None:
    t.apply(i, partial(_PLAIN[i.opcode], t.b))


@translates("class")
def _classify(t: Context, i: Instruction) -> None:
    t.write(i.operands[0], floats.has_class(t.b, *t.sources(i, i.source_type.bits, 32)))
