"""Lets checked code go from group to group without the core, where groups differ only in their party.

See `hsapy.abi.checks`.
"""

from collections.abc import Iterable

from hsapy.abi.checks import MOST_PARTIES, PARTY_SHIFT, Arena, CheckState, Trait
from hsapy.compiler.cpu.optimised import fields
from hsapy.compiler.cpu.optimised.shortcuts import read_field
from hsapy.compiler.ir import Value
from hsapy.compiler.ir import operations as op
from hsapy.compiler.section import Section


def keep_no_state(values: Iterable[Value]) -> bool:
    return not any(
        value.operation in (op.BARRIER, op.PAUSE)
        or (value.operation is op.OBSERVE and value.attribute & (Trait.GROUP | Trait.ACQUIRES))
        for value in values
    )


def name_party(code: Section, group: str) -> None:
    arena = code.at(code.let(f"inttoptr i64 {fields.launch(code, 'checks')} to ptr"), CheckState.global_arena.offset)
    number = code.let(f"trunc i64 {code.let(f'urem i64 {group}, {MOST_PARTIES}')} to i32")
    step = code.let(f"shl i32 {number}, {PARTY_SHIFT}")
    party = code.let(f"add i32 {read_field(code, arena, Arena, 'window')}, {step}")
    code.store("i32", party, code.at(arena, Arena.party.offset))
