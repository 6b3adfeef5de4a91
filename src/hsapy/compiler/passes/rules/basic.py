"""Identities, and what follows from known bits."""

from hsapy.compiler.ir import Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.numbers import ones
from hsapy.compiler.ir.operation import Operation
from hsapy.compiler.passes.rewriter import Rewriter, Rules, is_argument_load

BASIC = Rules()

_COMPARISONS = (ar.EQ, ar.NE, ar.ULT, ar.ULE, ar.SLT, ar.SLE)
_UNSIGNED_TWIN = {ar.ASHR: ar.LSHR, ar.SEXT: ar.ZEXT, ar.SDIV: ar.UDIV, ar.SREM: ar.UREM}


@BASIC.on(ar.ADD, ar.SUB, ar.OR, ar.XOR, ar.SHL, ar.LSHR, ar.ASHR)
def with_zero(r: Rewriter, value: Value) -> Value | None:
    a, b = value.args
    return a if b.operation is op.CONSTANT and b.attribute == 0 else None


@BASIC.on(ar.AND, ar.OR, ar.UMIN, ar.UMAX, ar.SMIN, ar.SMAX, ar.SUB, ar.XOR, *_COMPARISONS)
def with_itself(r: Rewriter, value: Value) -> Value | None:
    a, b = value.args
    if a is not b:
        return None
    if value.operation in (ar.SUB, ar.XOR, *_COMPARISONS):
        return r.constant(value.bits, value.operation.evaluate(a.bits, value.bits, 0, 0))
    return a


@BASIC.on(*_UNSIGNED_TWIN)
def without_sign(r: Rewriter, value: Value) -> Value | None:
    if value.args[0].bits > 1 and all(map(r.facts.never_negative, value.args)):
        return r.pure(_UNSIGNED_TWIN[value.operation], value.bits, tuple(value.args))
    return None


@BASIC.on(ar.MUL, ar.UDIV, ar.UREM)
def by_power_of_two(r: Rewriter, value: Value) -> Value | None:
    match value:
        case Value(ar.MUL, (_, Value(op.CONSTANT, _, 0) as zero)):
            return zero
        case Value(operation, (a, Value(op.CONSTANT, _, number))) if number.bit_count() == 1:
            if operation is ar.UREM:
                return r.and_(a, number - 1)
            return (r.shl if operation is ar.MUL else r.lshr)(a, number.bit_length() - 1)
    return None


@BASIC.on(ar.AND)
def masked_bits(r: Rewriter, value: Value) -> Value | None:
    a, b = value.args
    if r.facts.disjoint(a, b):
        return r.constant(value.bits, 0)
    if b.operation is not op.CONSTANT:
        return None
    if not r.facts[a].possible & ~b.attribute:
        return a
    if value.bits == 64 and b.attribute == ones(32):
        return r.resize(r.low(a), 64)
    match a:
        case Value(ar.AND, (x, Value(op.CONSTANT) as inner)):
            return r.and_(x, r.and_(inner, b))
        case Value(ar.OR | ar.XOR, (x, y)) if r.facts.disjoint(x, b) or r.facts.disjoint(y, b):
            return r.and_(y if r.facts.disjoint(x, b) else x, b)
    return None


@BASIC.on(ar.OR, ar.XOR)
def set_or_flipped_bits(r: Rewriter, value: Value) -> Value | None:
    match value:
        case Value(ar.OR, (a, Value(op.CONSTANT, _, number) as b)) if not r.facts[a].possible & ~number:
            return b
        case Value(ar.XOR, (Value(ar.XOR, (x, Value(op.CONSTANT) as inner)), Value(op.CONSTANT) as outer)):
            return r.xor(x, r.xor(inner, outer))
    return None


@BASIC.on(ar.SHL, ar.LSHR, ar.ASHR)
def shifted_bits(r: Rewriter, value: Value) -> Value | None:
    a, amount = value.args
    if amount.operation is not op.CONSTANT:
        return None
    count, bits = amount.attribute % value.bits, value.bits
    if not r.facts[a].possible or (value.operation is ar.LSHR and not r.facts[a].most >> count):
        return r.constant(bits, 0)
    match value.operation, a:
        case (ar.SHL | ar.LSHR) as shift, Value(inner, (x, Value(op.CONSTANT, _, first))) if inner is shift:
            total = first % bits + count
            return r.pure(shift, bits, (x, r.constant(bits, total))) if total < bits else r.constant(bits, 0)
        case ar.LSHR, Value(ar.SHL, (x, Value(op.CONSTANT, _, first))) if first < bits:
            moved = r.lshr(x, count - first) if count >= first else r.shl(x, first - count)
            return r.and_(moved, (ones(bits) << first & ones(bits)) >> count)
        case ar.ASHR, Value(ar.SHL, (x, Value(op.CONSTANT, _, first))) if first == count:
            if x.operation is ar.ZEXT and x.args[0].bits == bits - count:
                return r.resize(x.args[0], bits, signed=True)
            return x if r.facts[x].most <= ones(bits - count - 1) or _sign_copies(x) >= count else None
        case ar.ASHR, Value(ar.XOR, (x, y)) if count == bits - 1 and y.uniform and not x.uniform:
            return r.xor(r.ashr(x, count), r.ashr(y, count))
        case shift, Value(ar.OR, parts) if not all(left := [_survives(r, shift, part, count) for part in parts]):
            return r.pure(shift, bits, (parts[left[1]], amount))
        case ar.LSHR, Value(ar.OR, (x, y)) if ar.SHL in (x.operation, y.operation) and r.facts.disjoint(x, y):
            return r.or_(r.lshr(x, count), r.lshr(y, count))
    return None


def _survives(r: Rewriter, shift: Operation, value: Value, count: int) -> bool:
    return bool(shift.evaluate(value.bits, value.bits, r.facts[value].possible, count) & ones(value.bits))


def _sign_copies(value: Value) -> int:
    """How many of the bits below the sign are known to equal it."""
    match value:
        case Value(ar.SEXT, (narrow,)):
            return value.bits - narrow.bits
        case Value(ar.ASHR, (_, Value(op.CONSTANT, _, count))):
            return int(count % value.bits)
    return 0


@BASIC.on(ar.ZEXT, ar.SEXT, ar.TRUNC, ar.HIGH, ar.PACK)
def widths(r: Rewriter, value: Value) -> Value | None:
    bits = value.bits
    match value:
        case Value(ar.TRUNC, (Value(ar.ZEXT | ar.SEXT as extend, (a,)),)):
            return r.resize(a, bits, signed=extend is ar.SEXT)
        case Value(ar.TRUNC, (Value(ar.TRUNC | ar.PACK, (a, *_)),)) if a.bits >= bits:
            return r.resize(a, bits)
        case Value(ar.ZEXT | ar.SEXT as extend, (Value(inner, (a,)),)) if inner in (extend, ar.ZEXT):
            return r.pure(inner, bits, (a,))
        case Value(ar.ZEXT, (Value(ar.TRUNC, (a,)) as cut,)) if a.bits == bits and cut.bits < 32:
            return r.and_(a, ones(cut.bits))
        case Value(ar.HIGH, (Value(ar.PACK, (_, high)),)):
            return high
        case Value(ar.HIGH, (a,)) if not r.facts[a].most >> bits:
            return r.constant(bits, 0)
        case Value(ar.HIGH, (Value(ar.SEXT, (a,)),)) if a.bits == bits:
            return r.ashr(a, bits - 1)
        case Value(ar.PACK, (low, Value(op.CONSTANT, _, 0) | Value(op.UNDEFINED))):
            return r.resize(low, bits)
        case Value(ar.PACK, (low, Value(ar.ASHR, (sign, Value(op.CONSTANT, _, count))))):
            return r.resize(low, bits, signed=True) if sign is low and count == low.bits - 1 else None
        case Value(ar.PACK, (Value(ar.TRUNC, (whole,)), Value(ar.HIGH, (same,)))) if whole is same:
            return whole
    return None


@BASIC.on(ar.STOF, ar.UTOF)
def from_a_word(r: Rewriter, value: Value) -> Value | None:
    """Few vector units convert 64-bit integers."""
    match value:
        case Value(convert, (Value(ar.ZEXT | ar.SEXT as extend, (word,)),)) if word.bits == 32:
            if extend is ar.ZEXT or convert is ar.STOF:
                return r.to_float(word, value.bits, signed=extend is ar.SEXT)
        case Value(ar.UTOF, (number,)) if r.facts.never_negative(number):
            return r.to_float(number, value.bits, signed=True)
    return None


@BASIC.on(ar.SELECT)
def choice(r: Rewriter, value: Value) -> Value | None:
    condition, a, b = value.args
    if condition.operation is op.CONSTANT:
        return a if condition.attribute else b
    if a is b or b.operation is op.UNDEFINED:
        return a
    if a.operation is op.UNDEFINED:
        return b
    if condition.operation is ar.XOR and condition.args[1] is r.true:
        return r.select(condition.args[0], b, a)
    if value.bits == 1 and (op.CONSTANT in (a.operation, b.operation) or condition in (a, b)):
        return r.or_(r.and_(condition, a), r.and_(r.not_(condition), b))
    return None


@BASIC.on(*_COMPARISONS)
def decided_comparison(r: Rewriter, value: Value) -> Value | None:
    """Against a constant."""
    operation, (a, b) = value.operation, value.args
    if op.CONSTANT not in (a.operation, b.operation):
        return None
    other = b if a.operation is op.CONSTANT else a

    def outcome(number: int) -> int:
        return operation.evaluate(a.bits, 1, *(number if arg is other else arg.attribute for arg in (a, b)))

    match other:
        case Value(ar.ZEXT | ar.SEXT as extend, (flag,)) if flag.bits == 1:
            held = ones(a.bits) if extend is ar.SEXT else 1
            return r.select(flag, r.constant(1, outcome(held)), r.constant(1, outcome(0)))
    most = r.facts[other].most
    if operation in (ar.EQ, ar.NE):
        decided = b.attribute > most
    else:
        decided = outcome(0) == outcome(most) and (operation in (ar.ULT, ar.ULE) or r.facts.never_negative(other))
    return r.constant(1, outcome(0)) if decided else None


@BASIC.on(ar.NE, ar.ULE, ar.SLE)
def as_opposite(r: Rewriter, value: Value) -> Value | None:
    """Vector units have only these comparisons, and masks are simpler when a test and its opposite are one value."""
    a, b = value.args
    return r.not_({ar.NE: r.eq, ar.ULE: r.ult, ar.SLE: r.slt}[value.operation](b, a))


@BASIC.on(op.LOAD, op.STORE, op.ATOMIC, op.COMPARE_SWAP, op.TRAP, op.SERVICE, op.OBSERVE)
def needless_mask(r: Rewriter, value: Value) -> Value | None:
    mask = value.args[-1]
    if mask is r.false:
        return r.undefined(value.bits)
    if mask is not r.true and is_argument_load(value):
        return r.load("constant", value.bits, value.args[0])
    return None
