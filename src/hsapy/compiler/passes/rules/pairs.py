"""Finds the 64-bit values that AMD code computes and carries in two registers."""

import itertools

from hsapy.compiler.ir import Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.passes.booleans import LOGIC
from hsapy.compiler.passes.rewriter import Rewriter, Rules

PAIRS = Rules()


@PAIRS.on(ar.PACK)
def whole(r: Rewriter, value: Value) -> Value | None:
    low, high = value.args
    if value.bits != 64:
        return None
    match low, high:
        case _, Value(ar.HIGH, (both,)) if r.halves.is_lower(low, both):
            return both
        case Value(op.PHI), Value(op.PHI) if r.home[low] is r.home[high] and _is_upper(high):
            phi = r.through_phis(ar.PACK, (low, high), 64, value.uniform, r.pack)
            r.halves.note_lower(low, phi)
            r.replace_later(low, lambda: Value(ar.TRUNC, 32, (phi,), None, phi.uniform, 0))
            r.replace_later(high, lambda: Value(ar.HIGH, 32, (phi,), None, phi.uniform, 0))
            return phi
        case Value(ar.SELECT, (condition, a, b)), Value(ar.SELECT, (same, c, d)) if condition is same:
            return r.select(condition, r.pack(a, c), r.pack(b, d)) if _is_upper(high) else None
        case Value(logic, (a, b)), Value(same, (c, d)) if logic is same and logic in LOGIC and _is_upper(high):
            c, d = _paired(r, (a, b), (c, d))
            return r.pure(logic, 64, (r.pack(a, c), r.pack(b, d)))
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
                if operation.commutative:
                    c, d = _paired(r, (a, b), (c, d))
                return r.high(r.pure(operation, 64, (r.pack(a, c), r.pack(b, d))))
    return None


@PAIRS.on(ar.ADD)
def upper_product(r: Rewriter, value: Value) -> Value | None:
    """`high(a * b) + a * d + b * c` is the upper half of `(a, c) * (b, d)`."""
    terms = [term for arg in value.args for term in (arg.args if arg.operation is ar.ADD else (arg,))]
    if value.bits != 32 or len(terms) > 3:
        return None
    for place, term in enumerate(terms):
        match term:
            case Value(ar.HIGH, (Value(ar.ADD, parts),)):  # AMD's 64-bit product comes with an addend.
                for product, addend in (parts, parts[::-1]):
                    others = terms[:place] + terms[place + 1 :]
                    if product.operation is ar.MUL and (full := _whole_product(r, [r.high(product), *others])):
                        return r.high(r.add(full, addend))
    full = _whole_product(r, terms)
    return full and r.high(full)


def _whole_product(r: Rewriter, terms: list[Value]) -> Value | None:
    for overflow, first, *second in itertools.permutations(terms):
        for a, b in itertools.permutations(_factors(r, overflow), 2):
            d = _other_factor(r, first, a)
            c = _other_factor(r, second[0], b) if second else r.constant(32, 0)
            if c and d:
                return r.mul(r.pack(a, c), r.pack(b, d))
    if len(terms) == 2:  # One cross product may have been added already.
        for partial, cross in (terms, terms[::-1]):
            if partial.operation is ar.HIGH and partial.args[0].operation is ar.MUL:
                for full, half in itertools.permutations(partial.args[0].args):
                    if _is_word(half) and (upper := _other_factor(r, cross, full)):
                        return r.mul(full, r.pack(r.low(half), upper))
    return None


@PAIRS.on(ar.TRUNC)
def narrowed(r: Rewriter, value: Value) -> Value | None:
    """AMD code does 32-bit products with a 64-bit instruction."""
    (wide,) = value.args
    if value.bits == 32 and wide.operation in (ar.ADD, ar.SUB, ar.MUL) and _narrows(wide):
        return r.pure(wide.operation, 32, tuple([r.resize(arg, 32) for arg in wide.args]))
    if value.bits == 32 and wide.operation is ar.SHL and _narrows(wide) and wide.args[1].attribute < 32:
        return r.shl(r.resize(wide.args[0], 32), wide.args[1].attribute)
    return None


def _narrows(value: Value, depth: int = 4) -> bool:
    if value.operation is ar.SHL and depth:
        return value.args[1].operation is op.CONSTANT and _narrows(value.args[0], depth - 1)
    if value.operation in (ar.ADD, ar.SUB, ar.MUL) and depth:
        return any(_narrows(arg, depth - 1) for arg in value.args if arg.operation is not op.CONSTANT)
    return value.operation in (ar.ZEXT, ar.SEXT, ar.PACK)


def _is_word(value: Value) -> bool:
    return value.attribute < 1 << 32 if value.operation is op.CONSTANT else value.operation is ar.ZEXT


def _factors(r: Rewriter, value: Value) -> list[Value]:
    """Of the upper half of a product of words."""
    match value:
        case Value(ar.UMULH, factors):
            return list(factors)
        case Value(ar.HIGH, (Value(ar.MUL, factors),)) if all(map(_is_word, factors)):
            return [r.low(factor) for factor in factors]
    return []


def _other_factor(r: Rewriter, product: Value, known: Value) -> Value | None:
    if product.operation is ar.MUL:
        for factor, other in (product.args, product.args[::-1]):
            if r.halves.is_lower(factor, known):
                return other
    return None


def _paired(r: Rewriter, lows: tuple[Value, Value], highs: tuple[Value, Value]) -> tuple[Value, Value]:
    """The upper halves in the order that best suits the lower ones. For what commutes, either order is right."""
    return max(highs, highs[::-1], key=lambda order: sum(map(_affinity, (r, r), lows, order, strict=True)))


def _affinity(r: Rewriter, low: Value, high: Value) -> int:
    if high.operation is ar.HIGH and r.halves.is_lower(low, high.args[0]):
        return 4
    if high.operation is ar.ASHR and low in high.args:
        return 4
    return (low.operation is high.operation) + (low.uniform == high.uniform) + (high.operation is op.CONSTANT)


def _is_upper(value: Value, depth: int = 4) -> bool:
    if value.operation in (op.PHI, ar.SELECT, ar.ADD, ar.SUB, ar.ZEXT, *LOGIC) and depth:
        return any(_is_upper(arg, depth - 1) for arg in value.args)
    return value.operation in (ar.HIGH, ar.CARRY)
