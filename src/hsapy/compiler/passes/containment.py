"""Which masks contain which. Sets of masks are kept as bits."""

from hsapy.compiler.ir import Block, Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.passes.booleans import truth_tables
from hsapy.compiler.passes.flow import Flow

ALL = -1


class Masks:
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

    def plainest(self, mask: Value) -> Value:
        """The mask, or a part of it with the same lanes: a loop's finished and running lanes are those that entered."""
        if mask.operation is not ar.OR:
            return mask
        tables, containers = truth_tables([mask]), self.containers(mask)
        own = tables.pop(mask)
        equal = (part for part, table in tables.items() if not table & ~own and containers & self.bit.get(part, 0))
        return next(equal, mask)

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
