"""Finds the 64-bit values that AMD code computes and carries in two registers."""

from hsapy.compiler.ir import Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.numbers import ones
from hsapy.compiler.passes.rewriter import Rewriter, Rules

PAIRS = Rules()


@PAIRS.on(ar.PACK)
def whole(r: Rewriter, value: Value) -> Value | None:
    low, high = value.args
    if value.bits != 64:
        return None
    if high.operation is ar.HIGH and _is_low_half(r, low, high.args[0]):
        return high.args[0]
    match low, high:
        case Value(op.PHI), Value(op.PHI) if r.home[low] is r.home[high] and _is_high_half(high):
            phi = r.through_phis(ar.PACK, (low, high), 64, value.uniform, r.pack)
            r.replace_later(low, lambda: Value(ar.TRUNC, 32, (phi,), None, phi.uniform, 0))
            r.replace_later(high, lambda: Value(ar.HIGH, 32, (phi,), None, phi.uniform, 0))
            return phi
        case Value(ar.SELECT, (condition, a, b)), Value(ar.SELECT, (same, c, d)) if condition is same:
            return r.select(condition, r.pack(a, c), r.pack(b, d)) if _is_high_half(high) else None
        case Value(ar.AND | ar.OR | ar.XOR as logic, (a, b)), Value(same, (c, d)) if logic is same:
            for first, second in ((c, d), (d, c)):
                if first.operation is ar.HIGH and _is_low_half(r, a, first.args[0]):
                    return r.pure(logic, 64, (first.args[0], r.pack(b, second)))
    return None


@PAIRS.on(ar.ADD, ar.SUB)
def with_carry(r: Rewriter, value: Value) -> Value | None:
    """`high + high + carry` is the upper half of a sum, and `high - high - borrow` of a difference."""
    operation = value.operation
    overflow = ar.CARRY if operation is ar.ADD else ar.ULT
    for highs, flag in (value.args, value.args[::-1])[: 1 + operation.commutative]:
        if value.bits == 32 and flag.operation is ar.ZEXT and flag.args[0].operation is overflow:
            a, b = flag.args[0].args
            if a.bits == 32:
                c, d = highs.args if highs.operation is operation else (highs, r.constant(32, 0))
                if operation.commutative and _affinity(r, a, d) + _affinity(r, b, c) > _affinity(r, a, c) + _affinity(
                    r, b, d
                ):
                    c, d = d, c
                return r.high(r.pure(operation, 64, (r.pack(a, c), r.pack(b, d))))
    return None


def _affinity(r: Rewriter, low: Value, high: Value) -> int:
    """How much two values look like the halves of one. Either pairing of a sum's operands is right."""
    if (high.operation is ar.HIGH and _is_low_half(r, low, high.args[0])) or (
        high.operation is ar.ASHR and low in high.args
    ):
        return 4
    return (low.operation is high.operation) + (low.uniform == high.uniform) + (high.operation is op.CONSTANT)


def _is_low_half(r: Rewriter, low: Value, value: Value, depth: int = 6) -> bool:
    match value:
        case _ if low.operation is ar.TRUNC and low.args[0] is value:
            return True
        case Value(op.CONSTANT, _, number):
            return low.operation is op.CONSTANT and low.attribute == number & ones(32)
        case Value(ar.PACK | ar.ZEXT | ar.SEXT, (half, *_)):
            return half is low
        case Value(op.PHI):
            return r.origins.get(value, ())[:1] == (low,)
        case Value(ar.SELECT, (condition, a, b)) if low.operation is ar.SELECT and depth:
            same, x, y = low.args
            return same is condition and _is_low_half(r, x, a, depth - 1) and _is_low_half(r, y, b, depth - 1)
        case Value(ar.ADD | ar.SUB as operation, (a, b)) if low.operation is operation and depth:
            orders = (low.args, low.args[::-1])[: 1 + operation.commutative]
            return any(_is_low_half(r, x, a, depth - 1) and _is_low_half(r, y, b, depth - 1) for x, y in orders)
    return False


def _is_high_half(value: Value, depth: int = 4) -> bool:
    if value.operation in (op.PHI, ar.SELECT, ar.ADD, ar.SUB, ar.ZEXT) and depth:
        return any(_is_high_half(arg, depth - 1) for arg in value.args)
    return value.operation in (ar.HIGH, ar.CARRY)
