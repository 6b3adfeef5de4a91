"""Finds the loads, or stores, of neighbouring fields that are best done as one access."""

import itertools
from typing import NamedTuple

from hsapy.compiler.cpu.optimised.accesses.scattered import Fields
from hsapy.compiler.cpu.optimised.strides import Strides
from hsapy.compiler.ir import Block, Space, Value
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.numbers import signed
from hsapy.compiler.passes.rules.sums import split_constant

MOST_FIELDS = 4


class Bundle(NamedTuple):
    """Accesses by one mask, each just after the one before in memory. Their address is `root + displacement`."""

    members: list[Value]
    root: Value
    displacement: int

    @property
    def space(self) -> Space:
        space: Space = self.members[0].attribute.space
        return space

    @property
    def bits(self) -> int:
        return self.members[0].bits or self.members[0].args[1].bits

    @property
    def size(self) -> int:
        return self.bits // 8 * len(self.members)

    @property
    def fields(self) -> Fields:
        return Fields(self.bits, len(self.members), "volatile" if self.members[0].attribute.coherent else "")

    def records_type(self, lanes: int) -> str:
        return f"<{lanes * len(self.members)} x i{self.bits}>"


def find_bundles(block: Block, strides: Strides) -> dict[Value, Bundle]:
    """Each load and store is in one bundle, which is filed under its first load or its last store."""
    position = {value: number for number, value in enumerate(block.values)}
    bundles = {}
    for run in _runs(block):
        families: dict[object, list[tuple[int, Value]]] = {}
        for value in run:
            root, displacement = split_constant(value.args[0])
            family = (root, value.args[-1], value.attribute, value.bits or value.args[1].bits)
            families.setdefault(family, []).append((signed(displacement, root.bits), value))
        # Stores that may overlap keep their order.
        may_move = run[0].operation is op.LOAD or len(families) == 1
        for accesses in families.values():
            for bundle in _split(accesses, strides, may_move):
                bundles[(min if run[0].operation is op.LOAD else max)(bundle.members, key=position.__getitem__)] = (
                    bundle
                )
    return bundles


def _runs(block: Block) -> list[list[Value]]:
    """Loads with no effect between them, and stores through one pointer with no other access between them."""
    runs: list[list[Value]] = [[]]
    for value in block.values:
        if value.operation in (op.LOAD, op.STORE):
            last = runs[-1][-1] if runs[-1] else value
            same_pointer = split_constant(last.args[0])[0] is split_constant(value.args[0])[0]
            apart = value.attribute.coherent or last.attribute.coherent
            if apart or last.operation is not value.operation or (value.operation is op.STORE and not same_pointer):
                runs.append([])
            runs[-1].append(value)
        elif value.operation.kind == "effect":
            runs.append([])
    return [run for run in runs if run]


def _split(accesses: list[tuple[int, Value]], strides: Strides, may_move: bool) -> list[Bundle]:
    first = accesses[0][1]
    root, size = split_constant(first.args[0])[0], (first.bits or first.args[1].bits) // 8
    accesses = sorted(accesses, key=lambda access: access[0])
    overlap = any(b - a < size for (a, _), (b, _) in itertools.pairwise(accesses))
    most = _most_fields(first, root, size, strides) if may_move and not overlap else 1
    bundles: list[Bundle] = []
    for displacement, value in accesses:
        last = bundles[-1] if bundles else None
        if last and len(last.members) < most and last.displacement + len(last.members) * size == displacement:
            last.members.append(value)
        else:
            bundles.append(Bundle([value], root, displacement))
    return bundles


def _most_fields(access: Value, root: Value, size: int, strides: Strides) -> int:
    """No more than lie between one lane's address and the next."""
    if access.attribute.space == "private" or strides.uniform(root) or strides.layout.lanes == 1:
        return 1
    pattern = strides.likely(root)
    if not pattern:
        return MOST_FIELDS
    return max(min(abs(pattern.offsets[1] - pattern.offsets[0]) // size, MOST_FIELDS), 1)
