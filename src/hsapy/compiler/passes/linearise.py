"""From the lane form to the wave form: divergent branches become masks, and uniform ones stay."""

from hsapy.compiler.ir import Block, Builder, Kernel, Value, Variable
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.operation import Operation
from hsapy.compiler.passes.divergence import Divergence
from hsapy.compiler.passes.editing import incoming, remove_dead
from hsapy.compiler.passes.flow import members_of
from hsapy.compiler.passes.structure import structure
from hsapy.compiler.passes.variables import demote, promote


def linearise(kernel: Kernel) -> Kernel:
    """The result has variables and no phis. The argument is used up."""
    demote(kernel)
    flow = structure(kernel)
    promote(kernel, flow, close_loops=True)
    remove_dead(kernel)
    return _Lineariser(kernel, Divergence(flow)).build()


class _Lineariser:
    """No block runs without lanes, so a uniform value is never computed from what no lane loaded."""

    def __init__(self, kernel: Kernel, divergence: Divergence) -> None:
        self.divergence = divergence
        self.blocks = divergence.flow.blocks
        result = Kernel(kernel.name, wave_size=kernel.wave_size, form="wave")
        result.sites = kernel.sites
        self.b = Builder(result)
        self.bodies = {block: self.b.new_block() for block in self.blocks}
        self.tests: dict[Block, Block] = {}
        self.lanes: dict[Block, Variable] = {}  # Those that wait for a block, and then those that run it.
        for block in self.blocks:
            self.lanes[block] = self.lanes[divergence.twin[block]] if block in divergence.twin else Variable(1)
        self.carriers = _carriers(self.blocks)
        self.copies: dict[Value, Value] = {}

    def build(self) -> Kernel:
        b = self.b
        b.set(self.lanes[self.blocks[0]], b.active())
        b.jump(self.bodies[self.blocks[0]])
        for block in self.blocks:
            if block in self.tests:
                self._test(block)
            self._body(block)
        return b.kernel

    def _start(self, block: Block) -> None:
        self.b.start(block)
        self.copies = {}

    def _read(self, value: Value) -> Value:
        if value.operation is op.CONSTANT:
            return self.b.constant(value.bits, value.attribute)
        if value.operation is op.UNDEFINED:
            return self.b.undefined(value.bits)
        return self.copies.get(value) or self.b.get(self.carriers[value])

    def _test(self, block: Block) -> None:
        b, empty = self.b, self.b.new_block()
        self._start(self.tests[block])
        b.branch(b.occupied(b.get(self.lanes[block])), self.bodies[block], empty)
        self._start(empty)
        self._go_on(self.divergence.waiting[block])

    def _body(self, block: Block) -> None:
        b = self.b
        self._start(self.bodies[block])
        for value in block.values:
            b.site = value.site
            copy = self.copies[value] = self._copy(value, self.lanes[block])
            if value in self.carriers:
                b.set(self.carriers[value], copy)
        b.site = block.site
        if not block.targets:
            b.end()
        elif not block.condition:
            self._follow(block, block.targets[0])
        elif block.condition.uniform:
            self._branch_together(block, self._read(block.condition))
        else:
            self._part(block, self._read(block.condition))

    def _copy(self, value: Value, lanes: Variable) -> Value:
        b = self.b
        if value.operation is op.ACTIVE:
            return b.get(lanes)
        args = [self._read(arg) for arg in value.args]
        if general := self._for_varying_operand(value.operation, args):
            return general
        if value.operation.masked:
            args[-1] = b.get(lanes) if args[-1] is b.true else b.and_(b.get(lanes), args[-1])
        return b.emit(value.operation, value.bits, tuple(args), value.attribute)

    def _for_varying_operand(self, operation: Operation, args: list[Value]) -> Value | None:
        """What was uniform in a loop is not after it, if lanes leave in different turns."""
        b = self.b
        if operation is op.LANE_BIT and not args[0].uniform:
            return b.resize(b.lshr(args[0], b.lane_id()), 1)
        if operation is op.READ_LANE and not args[1].uniform:
            return b.permute(*args)
        if operation is op.WRITE_LANE and not (args[1].uniform and args[2].uniform):
            return b.select(b.eq(b.and_(args[1], b.kernel.wave_size - 1), b.lane_id()), args[2], args[0])
        return None

    def _branch_together(self, block: Block, condition: Value) -> None:
        edges, copies = (self.b.new_block(), self.b.new_block()), self.copies
        self.b.branch(condition, *edges)
        for edge, target in zip(edges, block.targets, strict=True):
            self.b.start(edge)
            self.copies = copies
            self._follow(block, target)

    def _follow(self, block: Block, target: Block) -> None:
        self._send(block, target, self.b.get(self.lanes[block]))
        self._go_on(self.divergence.waiting[block] | self.divergence.bit(target), surely=target)

    def _part(self, block: Block, condition: Value) -> None:
        b, occupied = self.b, self.divergence.waiting[block]
        here = b.get(self.lanes[block])
        for target, wish in zip(block.targets, (condition, b.not_(condition)), strict=True):
            self._send(block, target, b.and_(here, wish))
            occupied |= self.divergence.bit(target)
        self._go_on(occupied)

    def _send(self, block: Block, target: Block, lanes: Value) -> None:
        """Have some lanes wait at the target, with their values for its phis."""
        b = self.b
        joining = self.divergence.waiting[block] & self.divergence.bit(target)
        values = [self._read(incoming(phi, block)) for phi in target.phis]
        for phi, value in zip(target.phis, values, strict=True):
            carrier = self.carriers[phi]
            b.set(carrier, b.select(lanes, value, b.get(carrier)) if joining else value)
        if target not in self.divergence.twin:
            b.set(self.lanes[target], b.or_(b.get(self.lanes[target]), lanes) if joining else lanes)

    def _go_on(self, occupied: int, surely: Block | None = None) -> None:
        """Go to the first of the blocks at which lanes may be waiting."""
        b, divergence = self.b, self.divergence
        block = divergence.first(occupied)
        for number in members_of(divergence.waiting[block] & ~occupied):
            self._clear(self.blocks[number])
        if block is surely or block in divergence.twin or not divergence.waiting[block]:
            b.jump(self.bodies[block])
        else:
            if block not in self.tests:
                self.tests[block] = b.new_block()
            b.jump(self.tests[block])

    def _clear(self, block: Block) -> None:
        """No lane waits at the block, though the code that follows does not know."""
        if block not in self.divergence.twin:
            self.b.set(self.lanes[block], self.b.false)
        for phi in block.phis:
            self.b.set(self.carriers[phi], self.b.undefined(phi.bits))


def _carriers(blocks: list[Block]) -> dict[Value, Variable]:
    """A variable for each phi, and for each value that is used outside its block."""
    home = {value: block for block in blocks for value in block.values}
    carried = []
    for block in blocks:
        carried += block.phis
        used = [arg for value in block.values for arg in value.args]
        used += [incoming(phi, block) for target in block.targets for phi in target.phis]
        used += [block.condition] if block.condition else []
        carried += [value for value in used if home.get(value, block) is not block]
    return {value: Variable(value.bits, uniform=value.uniform) for value in carried}
