"""Turns the integers in which AMD code keeps its masks back into booleans, and simplifies those."""

import functools
from collections.abc import Container

from hsapy.compiler.ir import Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.numbers import ones
from hsapy.compiler.passes.booleans import ALWAYS, LOGIC, idle_unknown, opened_parts, table_of, truth_tables
from hsapy.compiler.passes.rewriter import Rewriter, Rules

MASKS = Rules()


@MASKS.on(op.LANE_BIT)
def lane_of(r: Rewriter, value: Value) -> Value | None:
    match value.args[0]:
        case Value(op.BALLOT, (mask,)):
            return mask
        case Value(op.UNDEFINED):
            return r.undefined(1)
        case Value(op.CONSTANT, _, number) as bits if number in (0, ones(bits.bits)):
            return r.constant(1, number)
        case Value(ar.SEXT, (flag,)) if flag.bits == 1:
            return flag
        case Value(ar.AND | ar.OR | ar.XOR as logic, (a, b)):
            return r.pure(logic, 1, (r.lane_bit(a), r.lane_bit(b)))
        case Value(ar.SELECT, (condition, a, b)):
            return r.select(condition, r.lane_bit(a), r.lane_bit(b))
        case Value(op.PHI) as phi:
            return r.through_phis(op.LANE_BIT, (phi,), 1, False, r.lane_bit)
    return None


def _holds_a_ballot(r: Rewriter, value: Value, depth: int = 4) -> bool:
    if value.operation is op.BALLOT:
        return True
    carries = value.operation in (*LOGIC, op.PHI) and value.uniform and depth > 0
    return carries and any(_holds_a_ballot(r, r.read(arg), depth - 1) for arg in value.args)


@MASKS.on(ar.EQ, ar.NE)
def empty_ballot(r: Rewriter, value: Value) -> Value | None:
    match value.args:
        case (bits, Value(op.CONSTANT, _, 0)) if bits.uniform and _holds_a_ballot(r, bits):
            some = r.any(r.lane_bit(bits))
            return some if value.operation is ar.NE else r.not_(some)
    return None


@MASKS.on(op.ANY, op.OCCUPIED)
def some_lane(r: Rewriter, value: Value) -> Value | None:
    (mask,) = value.args
    if mask.uniform:
        return mask
    if r.has_lanes(mask):
        return r.true
    match mask:
        case Value(ar.AND | ar.OR as logic, (lanes, flag)) if flag.uniform:
            return r.pure(logic, 1, (r.emit(value.operation, 1, (lanes,)), flag))
    return None


@MASKS.on(op.BALLOT)
def ballot_of(r: Rewriter, value: Value) -> Value | None:
    (mask,) = value.args
    return r.resize(mask, value.bits, signed=True) if mask.uniform else None


@MASKS.on(op.FIRST_LANE, op.READ_LANE, op.PERMUTE)
def from_lane(r: Rewriter, value: Value) -> Value | None:
    source, lane = value.args
    if source.uniform:
        return source
    if value.operation is op.PERMUTE and lane.uniform:
        return r.read_lane(source, lane)
    if value.operation is not op.READ_LANE or lane.operation is not op.CONSTANT:
        return None
    # Compilers park scalars in the lanes of a vector register.
    while source.operation is op.WRITE_LANE and source.args[1].operation is op.CONSTANT:
        if (source.args[1].attribute - lane.attribute) % r.kernel.wave_size == 0:
            return source.args[2]
        source = source.args[0]
    if source.operation is op.PHI and _is_parking(source):
        return r.through_phis((op.READ_LANE, lane), (source,), value.bits, True, lambda arg: r.read_lane(arg, lane))
    return None if source is value.args[0] else r.read_lane(source, lane)


def _is_parking(value: Value, depth: int = 3) -> bool:
    if value.operation is op.PHI and depth:
        return any(_is_parking(arg, depth - 1) for arg in value.args)
    return value.operation is op.WRITE_LANE


@MASKS.on(*LOGIC)
def simpler_mask(r: Rewriter, value: Value) -> Value | None:
    """Look for the same truth table among a mask's parts, or as an `and` of them."""
    if value.bits != 1 or not any(arg.operation in LOGIC for arg in value.args):
        return None
    tables = truth_tables([value])
    wanted = tables.pop(value)
    if wanted in (0, ALWAYS):
        return r.constant(1, wanted)
    if same := next((part for part, table in tables.items() if table == wanted), None):
        return same
    if _is_conjunction(value):
        return None
    if (idle := idle_unknown(wanted, tables)) and idle.operation not in LOGIC:
        return _without(r, value, idle, opened_parts(tables) | {value})
    factors, product = [], ALWAYS
    literals = [(table, part, True) for part, table in tables.items() if _is_conjunction(part)]
    literals += [(ALWAYS ^ table, part, False) for part, table in tables.items() if part.operation not in LOGIC]
    for table, part, positive in sorted(literals, key=lambda literal: literal[0].bit_count()):
        if not wanted & ~table and product & ~table:
            product &= table
            factors.append((part, positive))
    if product != wanted:
        return None
    return functools.reduce(r.and_, [part if positive else r.not_(part) for part, positive in factors])


def _without(r: Rewriter, mask: Value, idle: Value, opened: Container[Value]) -> Value:
    if mask not in opened:
        return r.false if mask is idle else mask
    return r.pure(mask.operation, 1, tuple([_without(r, arg, idle, opened) for arg in mask.args]))


def _is_conjunction(mask: Value, depth: int = 8) -> bool:
    """Whether it is an `and` of values, and of their opposites, that are not logic themselves."""
    match mask:
        case Value(ar.AND, parts):
            return depth == 0 or all(_is_conjunction(part, depth - 1) for part in parts)
        case Value(ar.XOR, (part, Value(op.CONSTANT))):
            return part.operation not in LOGIC
    return mask.operation not in LOGIC


@MASKS.on(ar.SELECT)
def same_when_empty(r: Rewriter, value: Value) -> Value | None:
    """Code under a mask changes nothing when the mask is empty, so its result serves either way."""
    condition, done, skipped = value.args
    if condition.operation is not op.OCCUPIED:
        return None
    (mask,) = condition.args
    if value.bits == 1 and not value.uniform:
        tables = truth_tables([done, skipped, mask])
        differs = table_of(done, tables) ^ table_of(skipped, tables)
        return None if differs & ~table_of(mask, tables) else done
    return done if _where(mask, False, done) is _where(mask, False, skipped) else None


@MASKS.on(ar.SELECT)
def decided_choice(r: Rewriter, value: Value) -> Value | None:
    condition, a, b = value.args
    chosen, other = _where(condition, True, a), _where(condition, False, b)
    return None if chosen is a and other is b else r.select(condition, chosen, other)


def _where(mask: Value, truth: bool, value: Value) -> Value:
    """The value, without the selects that are decided in the lanes where a mask is `truth`."""
    while value.operation is ar.SELECT:
        condition = value.args[0]
        if condition is not mask and condition.operation not in LOGIC and mask.operation not in LOGIC:
            break
        tables = truth_tables([condition, mask])
        lanes = table_of(mask, tables) ^ (0 if truth else ALWAYS)
        chosen = table_of(condition, tables) & lanes
        if chosen not in (0, lanes):
            break
        value = value.args[1 if chosen else 2]
    return value
