"""Finds where the lanes of a wave part and meet, and which values stay uniform.

A wave always runs the first block, in `Flow`'s order, that has lanes. Lanes bound for a later block wait
there. The kernel must be structured, and promoted with its loops closed.
"""

from hsapy.compiler.ir import Block, Value
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.builder import is_uniform
from hsapy.compiler.passes.flow import Flow


class Divergence:
    """Sets of blocks are kept as bits, by block number. Sets each value's `uniform`."""

    def __init__(self, flow: Flow) -> None:
        self.flow = flow
        self.waiting = dict.fromkeys(flow.blocks, 0)  # Where other lanes may wait while a block runs.
        self.merges = 0  # The blocks whose lanes may arrive at different times.
        self.twin = _twins(flow)
        for block in flow.blocks:
            for value in (*block.phis, *block.values):
                value.uniform = True
        self._changed = True
        while self._changed:
            self._changed = False
            for block in flow.blocks:
                self._visit(block)

    def bit(self, block: Block) -> int:
        return 1 << self.flow.number[block]

    def first(self, blocks: int) -> Block:
        return self.flow.blocks[(blocks & -blocks).bit_length() - 1]

    def _visit(self, block: Block) -> None:
        merges = bool(self.merges & self.bit(block))
        for phi in block.phis:
            self._mark(phi, phi.uniform and not merges and all(arg.uniform for arg in phi.args))
        for value in block.values:
            self._mark(value, value.args[1].uniform if value.operation is op.READ_LANE else is_uniform(value))
        waiting = self.waiting[block]
        bound_for = [self.bit(target) for target in block.targets]
        if block.condition and not block.condition.uniform:
            bound_for = [bound_for[0] | bound_for[1]]
        for targets in bound_for:
            self._changed |= bool(waiting & targets & ~self.merges)
            self.merges |= waiting & targets
            self._go_on(waiting | targets)
        if waiting and block not in self.twin:
            self._go_on(waiting)  # The block may turn out to have no lanes.

    def _go_on(self, occupied: int) -> None:
        block = self.first(occupied)
        others = occupied & ~self.bit(block)
        self._changed |= bool(others & ~self.waiting[block]) and self._is_header(block)
        self.waiting[block] |= others

    def _is_header(self, block: Block) -> bool:
        loop = self.flow.loop_of[block]
        return loop is not None and loop.header is block

    def _mark(self, value: Value, uniform: bool) -> None:
        self._changed |= value.uniform != uniform
        value.uniform = uniform


def _twins(flow: Flow) -> dict[Block, Block]:
    """For a join, an earlier block that always has the same lanes."""
    after = _postdominators(flow)
    twins = {}
    for block in flow.blocks[1:]:
        loop = flow.loop_of[block]
        if loop and loop.header is block:
            continue
        above = flow.dominator(block)
        while (inner := flow.loop_of[above]) and not flow.contains(inner, block):
            above = flow.dominator(inner.header)
        reached = flow.number[above]
        while reached < flow.number[block]:
            reached = after[reached]
        if reached == flow.number[block]:
            twins[block] = above
    return twins


def _postdominators(flow: Flow) -> list[int]:
    """Each block's nearest, by number, within one turn of every loop: a backward edge leads to the loop's exits."""
    end = len(flow.blocks)
    exits: dict[Block, list[int]] = {loop.header: [] for loop in flow.loops}
    for block in flow.blocks:
        for target in block.targets:
            for loop in flow.loops_left(block, target):
                exits[loop.header].append(flow.number[target])
    after = [end] * end
    for number in reversed(range(end)):
        targets = [flow.number[target] for target in flow.blocks[number].targets]
        if targets and targets[0] <= number:
            targets = exits[flow.blocks[targets[0]]]
        common, *others = targets or [end]
        for other in others:
            while other != common:
                if other < common:
                    other = after[other]
                else:
                    common = after[common]
        after[number] = common
    return after
