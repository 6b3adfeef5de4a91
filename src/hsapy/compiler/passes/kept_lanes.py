"""Takes the lanes that a masked write keeps from where they were last written.

AMD's compiler lends a register to other values while a mask is narrowed. `select(m, a, select(m, b, c))` then keeps
`b` merged with `c`, perhaps through a whole loop, though only `c` shows.
"""

from typing import NamedTuple

from hsapy.compiler.ir import Block, Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.numbers import ones
from hsapy.compiler.ir.operation import Operation
from hsapy.compiler.passes.containment import Masks

_MOST_STEPS = 24  # For one write.


class _Source(NamedTuple):
    value: Value
    half: Operation | None = None  # What takes a word out of it.


def trace_kept_lanes(masks: Masks) -> None:
    homes = {phi: block for block in masks.flow.blocks for phi in block.phis}
    plainest: dict[Value, Value] = {}
    for block in masks.flow.blocks:
        values, block.values = block.values, []
        for value in values:
            if value.operation is ar.SELECT and value.args[0] in masks.bit:
                mask, written, kept = value.args
                mask = plainest[mask] = plainest.get(mask) or masks.plainest(mask)
                search = _Search(masks, homes, mask)
                source = search.origin(kept)
                if search.passed_a_write:
                    value.args = mask, written, _value_of(source, block, value.site)
            block.values.append(value)


def _value_of(source: _Source, block: Block, site: int) -> Value:
    if source.half is None:
        return source.value
    block.values.append(Value(source.half, 32, (source.value,), None, source.value.uniform, site))
    return block.values[-1]


class _Search:
    """Follows the lanes outside one mask."""

    def __init__(self, masks: Masks, homes: dict[Value, Block], mask: Value) -> None:
        self.masks = masks
        self.homes = homes
        self.bit = masks.bit[mask]
        self.steps = 0
        self.passed_a_write = False

    def origin(self, kept: Value) -> _Source:
        start = self._back(_Source(kept))
        seen, pending, origins = {start}, [start], list[_Source]()
        while pending and self.steps < _MOST_STEPS:
            value, half = source = pending.pop()
            if value.operation is op.PHI and self.masks.above[self.homes[value]] & self.bit:
                fresh = {self._back(_Source(arg, half)): None for arg in value.args}
                pending += [each for each in fresh if each not in seen]
                seen.update(fresh)
            elif origins and not _are_equal(origins[0], source):
                return start
            else:
                origins.append(source)
        return origins[0] if origins and not pending else start

    def _back(self, source: _Source) -> _Source:
        """Up to a phi."""
        value, half = source
        while self.steps < _MOST_STEPS:
            self.steps += 1
            if value.operation is ar.SELECT and self.masks.containers(value.args[0]) & self.bit:
                value, self.passed_a_write = value.args[2], True
            elif value.operation in (ar.TRUNC, ar.HIGH) and (value.bits, value.args[0].bits) == (32, 64):
                value, half = value.args[0], value.operation
            elif value.operation is ar.PACK and half:
                value, half = value.args[half is ar.HIGH], None
            else:
                break
        return _Source(value, half)


def _are_equal(a: _Source, b: _Source) -> bool:
    return a.value.operation is b.value.operation is op.CONSTANT and _number(a) == _number(b)


def _number(constant: _Source) -> int:
    number: int = constant.value.attribute
    return constant.half.evaluate(64, 32, number) & ones(32) if constant.half else number
