"""Keeps arithmetic at the width of its operands. For a vector, each change of width costs shuffles."""

from hsapy.compiler.ir import Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.numbers import ones
from hsapy.compiler.passes.booleans import LOGIC
from hsapy.compiler.passes.rewriter import Rewriter, Rules

LANE_WIDTHS = Rules()


@LANE_WIDTHS.on(*LOGIC)
def of_like_halves(r: Rewriter, value: Value) -> Value | None:
    a, b = value.args
    if value.bits != 32 or a.uniform or b.uniform or a.operation is not b.operation:
        return None
    if a.operation not in (ar.TRUNC, ar.HIGH) or not a.args[0].bits == b.args[0].bits == 64:
        return None
    return r.pure(a.operation, 32, (r.pure(value.operation, 64, (a.args[0], b.args[0])),))


@LANE_WIDTHS.on(ar.EQ)
def low_bits_of_a_pair(r: Rewriter, value: Value) -> Value | None:
    """Such a test mostly chooses between 64-bit values."""
    match value.args:
        case Value(ar.AND, (Value(ar.TRUNC, (Value(op.PHI) as whole,)), Value(op.CONSTANT, _, kept))), Value(
            op.CONSTANT, _, wanted
        ) if whole.bits == 64 and not whole.uniform:
            return r.eq(r.and_(whole, kept), wanted)
    return None


def _in_word(r: Rewriter, half: Value, *, signed: bool) -> Value:
    word = r.constant(32, half.attribute) if half.operation is op.CONSTANT else half.args[0]
    return r.ashr(r.shl(word, 16), 16) if signed else r.and_(word, ones(16))


def _are_cut_words(operands: tuple[Value, ...]) -> bool:
    cut = [arg for arg in operands if arg.operation is not op.CONSTANT]
    return all(arg.bits == 16 and arg.operation is ar.TRUNC and arg.args[0].bits == 32 for arg in cut)


@LANE_WIDTHS.on(ar.EQ, ar.ULT, ar.SLT)
def comparison_of_cut_words(r: Rewriter, value: Value) -> Value | None:
    if value.uniform or not _are_cut_words(operands := tuple(value.args)):
        return None
    return r.pure(value.operation, 1, tuple([_in_word(r, arg, signed=value.operation is ar.SLT) for arg in operands]))


@LANE_WIDTHS.on(ar.ADD, ar.SUB, ar.UMIN, ar.UMAX, ar.SMIN, ar.SMAX, ar.SHL, ar.LSHR, ar.ASHR, *LOGIC)
def arithmetic_of_cut_words(r: Rewriter, value: Value) -> Value | None:
    operation, operands = value.operation, tuple(value.args)
    if value.uniform or not _are_cut_words(operands):
        return None
    a, b = (_in_word(r, arg, signed=operation in (ar.SMIN, ar.SMAX, ar.ASHR)) for arg in operands)
    if operation in (ar.ADD, ar.SUB, ar.SHL, *LOGIC):  # Their upper bits do not matter.
        a, b = (
            word if arg.operation is op.CONSTANT else arg.args[0] for word, arg in zip((a, b), operands, strict=True)
        )
    if operation in (ar.SHL, ar.LSHR, ar.ASHR):
        b = r.and_(b, 15)
    return r.resize(r.pure(operation, 32, (a, b)), 16)
