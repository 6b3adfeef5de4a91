"""Finds the integer divisions that a GPU's compiler has spelled out, so that their lanes can be reasoned about."""

from hsapy.compiler.ir import Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.numbers import signed
from hsapy.compiler.passes.rewriter import Rewriter, Rules

QUOTIENTS = Rules()

_ONE = 0x3F800000
_BELOW_2_TO_32 = 0x4F7FFFFE


@QUOTIENTS.on(ar.SELECT)
def corrected_estimate(r: Rewriter, value: Value) -> Value | None:
    """An estimate by the reciprocal, corrected twice. The steps are defined for a divisor of 0 too."""
    test, kept, corrected = value.args
    if value.bits != 32 or test.operation is not ar.ULT:
        return None
    once, divisor = test.args
    match once:
        case Value(ar.SELECT, (Value(ar.ULT, (rough, same)) as first_test, also_rough, less)) if (
            same is divisor and also_rough is rough and _is_difference(less, rough, divisor)
        ):
            division = _estimated(rough, divisor)
        case _:
            return None
    if not division:
        return None
    dividend, estimate = division
    if kept is once and _is_difference(corrected, once, divisor):
        return r.rarely(r.eq(divisor, 0), dividend, r.urem(dividend, divisor))
    is_choice = kept.operation is ar.SELECT and kept.args[:2] == (first_test, estimate)
    if is_choice and _is_successor(kept.args[2], estimate) and _is_successor(corrected, kept):
        return r.rarely(r.eq(divisor, 0), r.add(r.umax(dividend, 1), 1), r.udiv(dividend, divisor))
    return None


def _is_difference(value: Value, a: Value, b: Value) -> bool:
    return value.operation is ar.SUB and tuple(value.args) == (a, b)


def _is_successor(value: Value, a: Value) -> bool:
    match _operands(value, ar.ADD):
        case (same, Value(op.CONSTANT, _, 1)):
            return same is a
    return False


def _other(pair: tuple[Value, ...], known: Value) -> Value | None:
    return pair[pair[0] is known] if known in pair else None


def _operands(value: Value | None, operation: object) -> tuple[Value, ...]:
    return tuple(value.args) if value and value.operation is operation else ()


def _estimated(remainder: Value, divisor: Value) -> tuple[Value, Value] | None:
    """x and q, if the remainder is `x - q * divisor`, and q the upper half of x times the refined reciprocal."""
    if remainder.operation is ar.SUB:
        dividend, multiple = remainder.args
        estimate = _other(_operands(multiple, ar.MUL), divisor)
        refined = _operands(_other(_operands(estimate, ar.UMULH), dividend), ar.ADD)
        for rough, step in (refined, refined[::-1]) if refined and estimate else ():
            negated = _other(_operands(_other(_operands(step, ar.UMULH), rough), ar.MUL), rough)
            if estimate and _is_negated(negated, divisor) and _is_rough_reciprocal(rough, divisor):
                return dividend, estimate
    return None


def _is_negated(value: Value | None, a: Value) -> bool:
    match _operands(value, ar.SUB):
        case (Value(op.CONSTANT, _, 0), same):
            return same is a
    return False


def _is_rough_reciprocal(value: Value, divisor: Value) -> bool:
    match value:
        case Value(ar.FTOU, (Value(ar.FMUL, (inverse, Value(op.CONSTANT, _, scale))),)) if scale == _BELOW_2_TO_32:
            match _unflushed(inverse):
                case Value(ar.FDIV, (Value(op.CONSTANT, _, one), real)) if one == _ONE:
                    return _operands(_unflushed(real), ar.UTOF) == (divisor,)
    return False


def _unflushed(value: Value) -> Value:
    return value.args[0] if value.operation is ar.FLUSH else value


@QUOTIENTS.on(ar.HIGH)
def upper_product(r: Rewriter, value: Value) -> Value | None:
    match value.args[0]:
        case Value(ar.MUL, (Value(ar.ZEXT, (a,)), Value(ar.ZEXT, (b,)))) if a.bits == b.bits == 32:
            return r.pure(ar.UMULH, 32, (a, b))
    return None


@QUOTIENTS.on(ar.LSHR)
def by_constant(r: Rewriter, value: Value) -> Value | None:
    match value.args:
        case (Value(ar.UMULH, (x, Value(op.CONSTANT, _, factor))), Value(op.CONSTANT, _, count)) if x.bits == 32:
            divisor = _divisor(factor, count % 32, r.facts[x].most)
            return r.udiv(x, divisor) if divisor else None
    return None


@QUOTIENTS.on(ar.ADD)
def signed_by_constant(r: Rewriter, value: Value) -> Value | None:
    """The product rounds down, and adding its sign bit makes that toward zero."""
    for shifted, sign in (value.args, value.args[::-1]) if value.bits == 32 else ():
        match shifted, sign:
            case Value(ar.ASHR, (product, Value(op.CONSTANT, _, count))), Value(
                ar.LSHR, (same, Value(op.CONSTANT, _, 31))
            ) if same is product and (found := _signed_product(product)):
                x, factor = found
                divisor = _divisor(factor, count % 32, 1 << 31)
                return r.sdiv(x, divisor) if divisor and divisor < 1 << 31 else None
    return None


def _signed_product(value: Value) -> tuple[Value, int] | None:
    """x and a positive factor. One that is too large for a signed word is made up for by adding x."""
    for product, addend in (value.args, value.args[::-1]) if value.operation is ar.ADD else ((value, None),):
        match product:
            case Value(ar.SMULH, (x, Value(op.CONSTANT, _, factor))) if addend is (
                x if signed(factor, 32) < 0 else None
            ):
                return x, factor
    return None


def _divisor(factor: int, count: int, most: int) -> int | None:
    """The d for which `x * factor >> 32 + count` is `x // d` up to the most x, by Granlund and Montgomery's bound."""
    scale = 1 << 32 + count
    divisor = -(-scale // factor) if factor else 0
    return divisor if 0 < (factor * divisor - scale) * most < scale and divisor < 1 << 32 else None
