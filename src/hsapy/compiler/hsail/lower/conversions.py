"""Comparisons and conversions (PRM 5.18, 5.19)."""

from collections.abc import Callable
from functools import partial

from hsapy.compiler.hsail.brig.model import Instruction
from hsapy.compiler.hsail.lower import exceptions
from hsapy.compiler.hsail.lower.context import Context
from hsapy.compiler.hsail.lower.exceptions import signal, signal_signalling_nans
from hsapy.compiler.hsail.lower.floating import TO_INTEGRAL, Rounding, flushed, round_result
from hsapy.compiler.hsail.lower.handlers import translates
from hsapy.compiler.ir import Builder, Value
from hsapy.compiler.routines import rounding

Comparison = Callable[[Builder, Value, Value], Value]


def _negated(comparison: Comparison) -> Comparison:
    return lambda b, x, y: b.not_(comparison(b, x, y))


def _differ(b: Builder, x: Value, y: Value) -> Value:
    return b.or_(b.flt(x, y), b.fgt(x, y))


def _bits_differ(b: Builder, x: Value, y: Value) -> Value:
    return b.xor(x, y) if x.bits == 1 else b.ne(x, y)


_EQUALITY: dict[str, Comparison] = {"eq": Builder.eq, "ne": Builder.ne}
_COMPARISONS: dict[str, dict[str, Comparison]] = {
    "b": {"eq": _negated(_bits_differ), "ne": _bits_differ},
    "u": _EQUALITY | {"lt": Builder.ult, "le": Builder.ule, "gt": Builder.ugt, "ge": Builder.uge},
    "s": _EQUALITY | {"lt": Builder.slt, "le": Builder.sle, "gt": Builder.sgt, "ge": Builder.sge},
    "f": {
        "eq": Builder.feq,
        "ne": _differ,
        "lt": Builder.flt,
        "le": Builder.fle,
        "gt": Builder.fgt,
        "ge": Builder.fge,
        "equ": _negated(_differ),
        "neu": Builder.fne,
        "ltu": _negated(Builder.fge),
        "leu": _negated(Builder.fgt),
        "gtu": _negated(Builder.fle),
        "geu": _negated(Builder.flt),
        "num": _negated(Builder.unordered),
        "nan": Builder.unordered,
    },
}
_INTEGER_ROUNDINGS = {"neari": "rint", "zeroi": "trunc", "upi": "ceil", "downi": "floor"}


@translates("cmp")
def _compare(t: Context, i: Instruction) -> None:
    b, result = t.b, i.type.element
    relation = i.compare.removeprefix("s")

    def element(x: Value, y: Value) -> Value:
        if i.source_type.kind == "f":
            signal_signalling_nans(t, (x, y))
            if relation != i.compare:
                signal(t, exceptions.INVALID, partial(b.unordered, x, y))
        holds = _COMPARISONS[i.source_type.kind][relation](b, flushed(t, i, x), flushed(t, i, y))
        if result.kind == "f":
            return b.select(holds, b.constant(result.bits, 1.0), 0)
        return b.resize(holds, result.bits, signed=True)

    t.apply(i, element, i.source_type)


@translates("cvt")
def _convert(t: Context, i: Instruction) -> None:
    (x,) = t.sources(i, i.source_type.bits)
    result = _from_float(t, i, x) if i.source_type.kind == "f" else _from_integer(t, i, x)
    t.write(i.operands[0], result, signed=i.type.kind == "s")


def _from_integer(t: Context, i: Instruction, x: Value) -> Value:
    b, bits, signed = t.b, i.type.bits, i.source_type.kind == "s"
    if i.type.kind == "b":
        return b.ne(x, 0)
    if i.type.kind != "f":
        # True becomes 1 in every type. The PRM's table has -1 for s32 and s64, but compilers rely on 1.
        return b.resize(x, bits, signed=signed)
    if bits == 16:  # Only a half can overflow. A float holds each integer that does not.
        return _narrow(t, i, b.to_float(x, 32, signed=signed))
    nearest = partial(Builder.to_float, bits=bits, signed=signed)
    return round_result(t, i, Rounding(nearest, partial(rounding.from_integer, bits=bits, signed=signed), ()), [x])


def _from_float(t: Context, i: Instruction, x: Value) -> Value:
    b = t.b
    signal_signalling_nans(t, [x])
    x = flushed(t, i, x)
    if i.type.kind == "b":
        return b.fne(x, 0.0)
    if i.type.kind != "f":
        return _to_integer(t, i, b.fconvert(x, max(x.bits, 32)))
    return b.fconvert(x, i.type.bits) if i.type.bits > x.bits else _narrow(t, i, x)


def _narrow(t: Context, i: Instruction, x: Value) -> Value:
    bits = i.type.bits
    return round_result(
        t, i, Rounding(partial(Builder.fconvert, bits=bits), partial(rounding.narrow, bits=bits), (0,)), [x]
    )


def _to_integer(t: Context, i: Instruction, x: Value) -> Value:
    """Always saturates: without `_sat`, a number out of range may give anything."""
    b, bits, signed = t.b, i.type.bits, i.type.kind == "s"
    mode = i.round.removesuffix("_sat") or "zeroi"
    direction = _INTEGER_ROUNDINGS[mode.removeprefix("s")]
    whole = partial(TO_INTEGRAL[direction], b, x)

    def fits() -> Value:
        limit = 2.0 ** (bits - signed)
        return b.and_(b.fge(whole(), -limit if signed else 0.0), b.flt(whole(), limit))

    if not i.round.endswith("_sat"):
        signal(t, exceptions.INVALID, lambda: b.not_(fits()))
    if mode.startswith("s"):
        signal(t, exceptions.INEXACT, lambda: b.and_(fits(), b.fne(whole(), x)))
    return b.to_integer(x if direction == "trunc" else whole(), bits, signed=signed)
