"""Truth tables of masks, over the few values that they are nearest made of."""

from collections.abc import Iterable

from hsapy.compiler.ir import Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.numbers import ones

LOGIC = (ar.AND, ar.OR, ar.XOR)

_MOST_UNKNOWNS = 8
_MOST_STEPS = 20
_ROWS = 1 << _MOST_UNKNOWNS
_COLUMNS = [sum(1 << row for row in range(_ROWS) if row >> unknown & 1) for unknown in range(_MOST_UNKNOWNS)]
ALWAYS = ones(_ROWS)


def truth_tables(roots: Iterable[Value]) -> dict[Value, int]:
    """For the roots and their parts, the unknowns first. A table has a bit for each case."""
    parts = [root for root in dict.fromkeys(roots) if root.operation is not op.CONSTANT]
    unknowns = list(parts)
    for part in parts:  # Grows as we go, so the nearest parts are opened first.
        fresh = [arg for arg in dict.fromkeys(part.args) if arg not in parts and arg.operation is not op.CONSTANT]
        steps = len(parts) - len(unknowns)
        if part.operation in LOGIC and steps < _MOST_STEPS and len(unknowns) + len(fresh) <= _MOST_UNKNOWNS + 1:
            unknowns.remove(part)
            unknowns += fresh
            parts += fresh
    tables = dict(zip(unknowns, _COLUMNS, strict=False))
    for part in parts:
        table_of(part, tables)
    return tables


def table_of(part: Value, tables: dict[Value, int]) -> int:
    if part.operation is op.CONSTANT:
        return ALWAYS if part.attribute else 0
    if part not in tables:
        tables[part] = part.operation.evaluate(_ROWS, _ROWS, *[table_of(arg, tables) for arg in part.args])
    return tables[part]


def _unknowns(tables: dict[Value, int]) -> list[Value]:
    return [part for (part, table), column in zip(tables.items(), _COLUMNS, strict=False) if table == column]


def opened_parts(tables: dict[Value, int]) -> set[Value]:
    return set(tables).difference(_unknowns(tables))


def idle_unknown(table: int, tables: dict[Value, int]) -> Value | None:
    """One on which a table does not depend."""
    for number, unknown in enumerate(_unknowns(tables)):
        if (table & _COLUMNS[number]) >> (1 << number) == table & ~_COLUMNS[number]:
            return unknown
    return None
