"""Computes ahead with both alternatives of a choice between constants. Scaling against denormals is full of them."""

from hsapy.compiler.ir import Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.operation import OPERATIONS
from hsapy.compiler.passes.rewriter import Rewriter, Rules

CHOICES = Rules()


def _alternatives(value: Value) -> tuple[Value, Value] | None:
    if value.operation is ar.SELECT:
        _, first, second = value.args
        return (first, second) if first.operation is second.operation is op.CONSTANT else None
    return (value, value) if value.operation is op.CONSTANT else None


@CHOICES.on(
    *(operation for operation in OPERATIONS.values() if operation.kind == "pure" and operation is not ar.SELECT)
)
def of_constants(r: Rewriter, value: Value) -> Value | None:
    if value.args[0].operation is not ar.SELECT and value.args[-1].operation is not ar.SELECT:
        return None
    pairs = [pair for arg in value.args if (pair := _alternatives(arg))]
    conditions = {arg.args[0] for arg in value.args if arg.operation is ar.SELECT}
    if len(pairs) < len(value.args) or len(conditions) != 1:
        return None
    return r.select(conditions.pop(), *(r.pure(value.operation, value.bits, side) for side in zip(*pairs, strict=True)))


@CHOICES.on(ar.FCONVERT)
def product_of_floats(r: Rewriter, value: Value) -> Value | None:
    """Twice the width holds a product exactly, so it is rounded once either way."""
    match value:
        case Value(_, (Value(ar.FMUL, (Value(ar.FCONVERT, (x,)), factor)),)) if x.bits == value.bits == 32:
            pair = _alternatives(factor) or ()
            if pair and all(r.fconvert(r.fconvert(number, 32), 64) is number for number in pair):
                return r.fmul(x, r.fconvert(factor, 32))
    return None
