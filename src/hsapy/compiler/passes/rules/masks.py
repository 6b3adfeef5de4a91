"""Turns the integers in which AMD code keeps its masks back into booleans, and simplifies those."""

from hsapy.compiler.ir import Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.numbers import ones
from hsapy.compiler.passes.rewriter import Rewriter, Rules

MASKS = Rules()

_LOGIC = (ar.AND, ar.OR, ar.XOR)
_MOST_ATOMS = 6
_MOST_STEPS = 12
_ROWS = 1 << _MOST_ATOMS
_ATOM_TABLES = [sum(1 << row for row in range(_ROWS) if row >> atom & 1) for atom in range(_MOST_ATOMS)]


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
    carries = value.operation in (*_LOGIC, op.PHI) and depth > 0
    return carries and any(_holds_a_ballot(r, r.read(arg), depth - 1) for arg in value.args)


@MASKS.on(ar.EQ, ar.NE)
def empty_ballot(r: Rewriter, value: Value) -> Value | None:
    match value.args:
        case (bits, Value(op.CONSTANT, _, 0)) if bits.bits == r.kernel.wave_size and _holds_a_ballot(r, bits):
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


@MASKS.on(*_LOGIC)
def equal_to_a_part(r: Rewriter, value: Value) -> Value | None:
    """Compare a boolean's truth table with those of its parts, and of their simplest combinations."""
    if value.bits != 1 or not any(arg.operation in _LOGIC for arg in value.args):
        return None
    tables = _truth_tables(value)
    wanted = tables.pop(value)
    if wanted in (0, ones(_ROWS)):
        return r.constant(1, wanted)
    if same := next((part for part, table in tables.items() if table == wanted), None):
        return same
    if value.operation is ar.AND and op.CONSTANT not in (arg.operation for arg in value.args):
        return None
    # The other side of an `if`, written as a difference: make it plain that it is within the whole.
    for whole, whole_table in tables.items():
        for flag, flag_table in tables.items():
            if flag.operation not in (*_LOGIC, op.CONSTANT) and whole.operation is not op.CONSTANT:
                if whole_table & ~flag_table == wanted:
                    return r.and_(whole, r.not_(flag))
                if whole_table & flag_table == wanted:
                    return r.and_(whole, flag)
    return None


def _truth_tables(root: Value) -> dict[Value, int]:
    """For the root and the parts nearest to it, over a few parts that count as unknowns."""
    opened: set[Value] = set()
    unknowns = [root]
    for part in (frontier := [root]):
        fresh = [arg for arg in dict.fromkeys(part.args) if arg not in frontier and arg.operation is not op.CONSTANT]
        if part.operation in _LOGIC and len(opened) < _MOST_STEPS and len(unknowns) + len(fresh) <= _MOST_ATOMS + 1:
            opened.add(part)
            unknowns.remove(part)
            unknowns += fresh
            frontier += fresh
    tables = dict(zip(unknowns, _ATOM_TABLES, strict=False))

    def table(part: Value) -> int:
        if part.operation is op.CONSTANT:
            return ones(_ROWS) * bool(part.attribute)
        if part not in tables:
            tables[part] = part.operation.evaluate(_ROWS, _ROWS, *map(table, part.args))
        return tables[part]

    table(root)
    return tables
