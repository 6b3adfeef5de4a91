"""Splits an address into a scalar part and a narrow index."""

from typing import NamedTuple

from hsapy.compiler.cpu.optimised.strides import Strides
from hsapy.compiler.cpu.optimised.values import Values
from hsapy.compiler.ir import Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.numbers import ones, signed
from hsapy.compiler.section import Section

_MOST_STEPS = 64


class Indexed(NamedTuple):
    """`sum(term * factor) + scale * varying`, the last extended to 64 bits."""

    terms: list[tuple[Value, int]]
    varying: Value
    scale: int
    signed: bool


def find_index(address: Value, strides: Strides) -> Indexed:
    terms, scale = [], 1
    while address.bits == 64:
        match address:
            case Value(ar.ADD, (a, b)) if strides.uniform(a) or strides.uniform(b):
                address, term = (a, b) if strides.uniform(b) else (b, a)
                terms.append((term, scale))
            case Value(ar.SHL | ar.MUL as operation, (scaled, Value(op.CONSTANT, _, number))):
                address, scale = scaled, operation.evaluate(64, 64, scale, number) & ones(64)
            case Value(ar.ZEXT | ar.SEXT as extend, (index,)) if index.bits == 32:
                return Indexed(terms, index, scale, extend is ar.SEXT)
            case _:
                break
    return Indexed(terms, address, scale, False)


def scalar_part(code: Section, values: Values, indexed: Indexed, displacement: int) -> str:
    base = str(displacement)
    for term, factor in indexed.terms:
        product = code.let(f"mul i64 {values.first(code, term)}, {signed(factor, 64)}")
        base = code.let(f"add i64 {product}, {base}")
    return base


def follows_data(index: Value) -> bool:
    """Whether it depends on more than ids and scalars."""
    seen, pending = {index}, [index]
    while pending and len(seen) < _MOST_STEPS:
        value = pending.pop()
        if value.operation.kind != "pure" and value.operation not in (op.LOCAL_ID, op.LANE_ID):
            return True
        fresh = [arg for arg in value.args if not arg.uniform and arg not in seen]
        seen.update(fresh)
        pending += fresh
    return bool(pending)
