"""Drops the merging of old lanes into a value of which nobody looks at those lanes.

For each value we find masks that cover the lanes in which it matters. Sets of masks are kept as bits, and
ALL stands for no lane at all, which every mask covers.
"""

from hsapy.compiler.ir import Block, Kernel, Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.passes.booleans import truth_tables
from hsapy.compiler.passes.editing import remove_dead, substitute
from hsapy.compiler.passes.flow import Flow

ALL = -1

_LANEWISE = (op.LOAD, op.STORE, op.ATOMIC, op.COMPARE_SWAP, op.TRAP, op.SERVICE, op.OBSERVE)
_COMBINED = (ar.AND, ar.OR, ar.XOR, op.PHI, op.ACTIVE, op.LANE_BIT)


def drop_needless_merges(kernel: Kernel) -> None:
    masks = _Masks(Flow(kernel))
    if not masks.bit:
        return
    demand = _Demand(masks)
    replacements = {}
    for value in kernel.values():
        if value.operation is ar.SELECT or (value.operation is ar.AND and value.bits == 1):
            mask, kept = _mask_and_operand(value)
            if demand.covers.get(value, 0) & masks.bit.get(mask, 0):
                replacements[value] = kept
    substitute(kernel, replacements)
    remove_dead(kernel)


def _mask_and_operand(value: Value) -> tuple[Value, Value]:
    """Of a select or an `and`: the mask, and what it lets through."""
    a, b, *_ = value.args
    return (b, a) if value.operation is ar.AND and b.operation in _COMBINED and a.operation not in _COMBINED else (a, b)


class _Masks:
    """Which masks contain which."""

    def __init__(self, flow: Flow) -> None:
        self.flow = flow
        self.bit: dict[Value, int] = {}
        self.above: dict[Block, int] = {}  # The masks that are defined before a block, on every path.
        defined: dict[Block, int] = {}
        for block in flow.blocks:
            self.above[block] = defined[block] = defined.get(flow.dominator(block), 0)
            for value in (*block.phis, *block.values):
                if value.bits == 1 and not value.uniform:
                    self.bit[value] = 1 << len(self.bit)
                    defined[block] |= self.bit[value]
        self._implied = {mask: _implied_parts(mask) for mask in self.bit}
        self._containers = dict.fromkeys(self.bit, ALL)
        while any([self._visit(block) for block in flow.blocks]):  # noqa: C419 (every block, each round)
            pass

    def containers(self, mask: Value) -> int:
        if mask.operation is op.UNDEFINED or (mask.operation is op.CONSTANT and not mask.attribute):
            return ALL
        return self._containers.get(mask, 0)

    def _visit(self, block: Block) -> bool:
        changed = False
        for mask in (*block.phis, *block.values):
            if mask in self.bit:
                found = self._inherited(mask, block) | self.bit[mask]
                changed |= mask.operation is op.PHI and found != self._containers[mask]
                self._containers[mask] = found
        return changed

    def _inherited(self, mask: Value, block: Block) -> int:
        found = 0
        for part in self._implied[mask]:
            found |= self.containers(part)
        if mask.operation not in (ar.OR, ar.XOR, ar.SELECT, op.PHI):
            return found
        common = self.above[block] if mask.operation is op.PHI else ALL
        for part in mask.args[mask.operation is ar.SELECT :]:
            common &= self.containers(part)
        return found | common


def _implied_parts(mask: Value) -> list[Value]:
    tables = truth_tables([mask])
    own = tables.pop(mask)
    return [part for part, table in tables.items() if not own & ~table]


class _Demand:
    def __init__(self, masks: _Masks) -> None:
        self.masks = masks
        self.covers: dict[Value, int] = {}
        self._changed = True
        while self._changed:
            self._changed = False
            for block in reversed(masks.flow.blocks):
                if block.condition:
                    self._need(block.condition, 0)
                for value in reversed(block.values):
                    self._pass_on(value)
                self._pass_to_predecessors(block)

    def _need(self, value: Value, covers: int) -> None:
        before = self.covers.get(value, ALL)
        covers = 0 if value.uniform and covers != ALL else covers
        if before & covers != before:
            self.covers[value] = before & covers
            self._changed = True

    def _pass_on(self, value: Value) -> None:
        operation, args, masks = value.operation, value.args, self.masks
        covers = 0 if operation.kind == "effect" else self.covers.get(value, ALL)
        if covers == ALL:
            return
        if operation is ar.SELECT or (operation is ar.AND and value.bits == 1):
            mask, kept = _mask_and_operand(value)
            self._need(kept, covers | masks.containers(mask))
            if not covers & masks.bit.get(mask, 0):
                self._need(mask, covers)
                if operation is ar.SELECT:
                    self._need(args[2], covers)
        elif operation in _LANEWISE:
            self._need(args[-1], 0)
            for arg in args[:-1]:
                self._need(arg, masks.containers(args[-1]))
        else:
            for arg in args:
                self._need(arg, covers if operation.kind == "pure" else 0)

    def _pass_to_predecessors(self, block: Block) -> None:
        """On an edge, a mask that is a phi of the block stands for what that edge brings."""
        masks = self.masks
        mask_phis = [phi for phi in block.phis if phi in masks.bit]
        for phi in block.phis:
            covers = self.covers.get(phi, ALL)
            if covers == ALL:
                continue
            for edge, arg in enumerate(phi.args):
                translated = covers & masks.above[block]
                for mask in mask_phis:
                    if covers & masks.bit[mask]:
                        translated |= masks.containers(mask.args[edge])
                self._need(arg, translated)
