"""Orders sums as `varying + uniform + constant`, so that neighbouring addresses differ only in the constant."""

from hsapy.compiler.ir import Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.numbers import ones
from hsapy.compiler.passes.rewriter import Rewriter, Rules

SUMS = Rules()


def split_constant(value: Value) -> tuple[Value, int]:
    if value.operation is ar.ADD and value.args[1].operation is op.CONSTANT:
        return value.args[0], value.args[1].attribute
    return value, 0


@SUMS.on(ar.ADD)
def ordered_sum(r: Rewriter, value: Value) -> Value | None:
    a, b = value.args
    (x, first), (y, second) = split_constant(a), split_constant(b)
    if b.operation is op.CONSTANT:
        return r.add(x, first + b.attribute) if first else None
    if first or second:
        return r.add(r.add(x, y), first + second)
    if not a.uniform and b.uniform and a.operation is ar.ADD and a.args[1].uniform:
        return r.add(a.args[0], r.add(a.args[1], b))
    return None


@SUMS.on(ar.SUB, ar.OR)
def as_sum(r: Rewriter, value: Value) -> Value | None:
    match value:
        case Value(ar.SUB, (a, Value(op.CONSTANT, _, number))):
            return r.add(a, -number)
        case Value(ar.OR, (a, Value(op.CONSTANT) as b)) if value.bits > 1 and r.facts.disjoint(a, b):
            return r.add(a, b)
    return None


@SUMS.on(ar.MUL, ar.SHL, ar.ZEXT)
def distributed(r: Rewriter, value: Value) -> Value | None:
    a, *others = value.args
    x, number = split_constant(a)
    if not number:
        return None
    if value.operation is ar.ZEXT:
        return r.add(r.resize(x, value.bits), number) if r.facts[x].most + number <= ones(a.bits) else None
    if others[0].operation is not op.CONSTANT:
        return None
    scaled = value.operation.evaluate(a.bits, a.bits, number, others[0].attribute)
    return r.add(r.pure(value.operation, a.bits, (x, others[0])), scaled)


@SUMS.on(ar.ASHR, ar.LSHR)
def scaled_index(r: Rewriter, value: Value) -> Value | None:
    """Compilers extend and scale an index by shifting it down from the upper half."""
    match value.args:
        case (Value(ar.PACK, (Value(op.CONSTANT, _, 0), index)), Value(op.CONSTANT, _, count)) if count <= index.bits:
            return r.shl(r.resize(index, value.bits, signed=value.operation is ar.ASHR), index.bits - count)
        case (Value(ar.SHL, (wide, Value(op.CONSTANT, _, 32))), Value(op.CONSTANT, _, count)) if (
            count <= 32 < wide.bits
        ):
            return r.shl(r.resize(r.low(wide), 64, signed=value.operation is ar.ASHR), 32 - count)
    return None


@SUMS.on(ar.SLT, ar.SLE, ar.ULT, ar.ULE)
def separate_bounds(r: Rewriter, value: Value) -> Value | None:
    """Compilers merge `x < n && y < n` into `max(x, y) < n`, which hides how each varies."""
    compare, (a, b) = value.operation, value.args
    greater, lesser = (ar.SMAX, ar.SMIN) if compare in (ar.SLT, ar.SLE) else (ar.UMAX, ar.UMIN)
    if a.operation in (greater, lesser) and b.uniform and not a.uniform:
        return (r.and_ if a.operation is greater else r.or_)(*(r.pure(compare, 1, (part, b)) for part in a.args))
    if b.operation in (greater, lesser) and a.uniform and not b.uniform:
        return (r.and_ if b.operation is lesser else r.or_)(*(r.pure(compare, 1, (a, part)) for part in b.args))
    return None


@SUMS.on(ar.SLT, ar.ULT)
def narrow_bound(r: Rewriter, value: Value) -> Value | None:
    """Compare a small index with a 64-bit bound in 32 bits, of which a register holds twice as many."""
    index, bound = value.args
    if index.operation is not ar.ZEXT or index.args[0].bits != 32 or index.uniform or not bound.uniform:
        return None
    if r.facts[index].most >= ones(31):
        return None
    return r.ult(index.args[0], r.low(r.umin(r.smax(bound, 0) if value.operation is ar.SLT else bound, ones(31))))
