"""Puts the pieces of a wide memory instruction together again."""

from collections.abc import Iterator
from typing import NamedTuple

from hsapy.abi.checks import Use
from hsapy.compiler.ir import Access, Space, Value
from hsapy.compiler.ir import operations as op
from hsapy.compiler.passes.rules.sums import split_constant

MOST_PIECES = 4
_WIDEST_SCALAR_LOAD = 64


class Touch(NamedTuple):
    """Memory operations of one instruction, each just after the one before in memory."""

    pieces: list[Value]

    @property
    def first(self) -> Value:
        return self.pieces[0]

    @property
    def space(self) -> Space:
        space: Space = self.first.attribute.space
        return space

    @property
    def address(self) -> Value:
        return self.first.args[0]

    @property
    def mask(self) -> Value:
        """The first piece's. A buffer's end may cut off later ones."""
        return self.first.args[-1]

    @property
    def size(self) -> int:
        return self.first.data_bits // 8 * len(self.pieces)

    @property
    def use(self) -> Use:
        return {op.LOAD: Use.READ, op.STORE: Use.WRITE}.get(self.first.operation, Use.ATOMIC)

    def apart(self) -> list[Touch]:
        return [Touch([piece]) for piece in self.pieces]


def with_touches(values: list[Value]) -> Iterator[Value | Touch]:
    """A block's values, reordered so that each instruction's touches come after their operands, and before it."""
    accesses: list[Value] = []
    held: dict[Value, None] = {}  # Those accesses, and what depends on them.
    for value in values:
        is_access, depends = isinstance(value.attribute, Access), not held.keys().isdisjoint(value.args)
        if accesses and not _goes_on(accesses[0], value, is_access, depends):
            yield from _touches(accesses)
            yield from held
            accesses, held, depends = [], {}, False
        if is_access:
            accesses.append(value)
        if is_access or depends:
            held[value] = None
        else:
            yield value
    yield from _touches(accesses)
    yield from held


def _goes_on(first: Value, value: Value, is_access: bool, depends: bool) -> bool:
    if value.site != first.site:
        return False
    if is_access:
        return value.operation is first.operation and not depends and not value.attribute.atomic
    return value.operation.kind != "effect"


def _touches(accesses: list[Value]) -> list[Touch]:
    """A flat instruction has pieces in several spaces, in turn."""
    touches: list[Touch] = []
    latest: dict[Access, Touch] = {}
    for value in accesses:
        if (touch := latest.get(value.attribute)) and _follows(touch, value):
            touch.pieces.append(value)
        else:
            touches.append(Touch([value]))
            latest[value.attribute] = touches[-1]
    return touches


def _follows(touch: Touch, value: Value) -> bool:
    if value.data_bits != touch.first.data_bits or value.data_bits < 32 or touch.use is Use.ATOMIC:
        return False
    if touch.size >= _WIDEST_SCALAR_LOAD or (len(touch.pieces) == MOST_PIECES and touch.space != "constant"):
        return False
    (root, offset), (first_root, first_offset) = _split(value.args[0]), _split(touch.address)
    return root is first_root and (offset - first_offset) % 2**root.bits == touch.size


def _split(address: Value) -> tuple[Value, int]:
    root, offset = split_constant(address)
    if root is address:
        return root, 0
    root, more = _split(root)
    return root, offset + more
