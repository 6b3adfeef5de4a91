"""Drops the merging of old lanes into a value of which nobody looks at those lanes.

For each value we find masks that cover the lanes in which it matters. Sets of masks are kept as bits, and
ALL stands for no lane at all, which every mask covers.
"""

from hsapy.compiler.ir import Block, Kernel, Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.passes.containment import ALL, Masks
from hsapy.compiler.passes.editing import remove_dead, substitute
from hsapy.compiler.passes.flow import Flow
from hsapy.compiler.passes.kept_lanes import trace_kept_lanes

_LANEWISE = (op.LOAD, op.STORE, op.ATOMIC, op.COMPARE_SWAP, op.TRAP, op.SERVICE, op.OBSERVE)
_COMBINED = (ar.AND, ar.OR, ar.XOR, op.PHI, op.ACTIVE, op.LANE_BIT)


def drop_needless_merges(kernel: Kernel) -> None:
    masks = Masks(Flow(kernel))
    if not masks.bit:
        return
    trace_kept_lanes(masks)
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


class _Demand:
    def __init__(self, masks: Masks) -> None:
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
