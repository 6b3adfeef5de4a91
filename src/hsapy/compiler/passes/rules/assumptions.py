"""Simplifies an alternative of a select by what its condition says.

AMD code keeps a small array in registers, and reads `a[i]` as a chain of selects on `i == 0`, `i == 1` and so on. In
`a[i] += 1` the new element k is chosen where `i == k`, and there the chain is just the old element k.
"""

from hsapy.compiler.ir import Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.passes.booleans import LOGIC
from hsapy.compiler.passes.rewriter import Rewriter, Rules

ASSUMPTIONS = Rules()

_LONGEST_CHAIN = 32
_CHEAP = (
    ar.ADD, ar.SUB, ar.SHL, ar.LSHR, ar.ASHR, ar.UMIN, ar.UMAX, ar.SMIN, ar.SMAX, ar.FADD, ar.FSUB, ar.FMUL, *LOGIC,
)  # fmt: skip


@ASSUMPTIONS.on(ar.SELECT)
def within_a_choice(r: Rewriter, value: Value) -> Value | None:
    condition, a, b = value.args
    if value.bits == 1 or condition.uniform:
        return None
    first, second = _given(r, a, condition, True), _given(r, b, condition, False)
    return None if first is a and second is b else r.select(condition, first, second)


def _given(r: Rewriter, value: Value, condition: Value, truth: bool) -> Value:
    if value.operation not in _CHEAP:
        return value
    operands = tuple([_chosen(arg, condition, truth) for arg in value.args])
    return value if operands == tuple(value.args) else r.pure(value.operation, value.bits, operands)


def _chosen(value: Value, condition: Value, truth: bool) -> Value:
    """The alternative at which a chain of selects ends, if the condition decides all of them."""
    link = value
    for _ in range(_LONGEST_CHAIN):
        if link.operation is not ar.SELECT:
            break
        test, first, second = link.args
        if test is condition:
            return first if truth else second
        if not truth or not _excludes(condition, test):
            break
        link = second
    return link


def _excludes(condition: Value, test: Value) -> bool:
    match condition, test:
        case Value(ar.EQ, (x, Value(op.CONSTANT, _, a))), Value(ar.EQ, (y, Value(op.CONSTANT, _, b))):
            return x is y and a != b
    return False
