"""Variables into phis, and back."""

from hsapy.compiler.ir import Block, Kernel, Value, Variable
from hsapy.compiler.ir import operations as op
from hsapy.compiler.passes.editing import new_phi, substitute
from hsapy.compiler.passes.flow import Flow, Loop, members_of


def demote(kernel: Kernel) -> None:
    """Leave no phi, and no value that is used outside its block, so that edges may be moved freely."""
    Flow(kernel)
    home = {value: block for block in kernel.blocks for value in (*block.phis, *block.values)}
    _demote_phis(kernel, home)
    carriers: dict[Value, Variable] = {}
    for block in kernel.blocks:
        fetched: dict[Value, Value] = {}
        for value in block.values:
            if any(home.get(arg, block) is not block for arg in value.args):
                value.args = tuple([_local(arg, block, home, fetched, carriers) for arg in value.args])
        if block.condition:
            block.condition = _local(block.condition, block, home, fetched, carriers)
        block.values[:0] = fetched.values()
    for value, variable in carriers.items():
        home[value].values.append(Value(op.SET, 0, (value,), variable, value.uniform, value.site))


def _demote_phis(kernel: Kernel, home: dict[Value, Block]) -> None:
    reached = set(kernel.blocks)
    for block in kernel.blocks:
        for phi in block.phis:
            variable = Variable(phi.bits, uniform=phi.uniform)
            for source, arg in zip(phi.attribute, phi.args, strict=True):
                if source in reached:
                    source.values.append(Value(op.SET, 0, (arg,), variable, arg.uniform, arg.site))
            phi.operation, phi.args, phi.attribute = op.GET, (), variable
        block.values[:0], block.phis = block.phis, []


def _local(
    value: Value, block: Block, home: dict[Value, Block], fetched: dict[Value, Value], carriers: dict[Value, Variable]
) -> Value:
    if home.get(value, block) is block:
        return value
    if value not in fetched:
        variable = carriers.setdefault(value, Variable(value.bits, uniform=value.uniform))
        fetched[value] = Value(op.GET, value.bits, (), variable, value.uniform, value.site)
    return fetched[value]


def promote(kernel: Kernel, flow: Flow, *, close_loops: bool = False) -> None:
    """Replace all variables by phis.

    With `close_loops`, what a loop sets leaves it only through a phi at the exit.
    """
    usage = _Usage(flow)
    held_at_end: dict[Block, dict[Variable, Value]] = {}
    phis: list[tuple[Value, Variable]] = []
    replacements: dict[Value, Value] = {}
    undefined = {bits: Value(op.UNDEFINED, bits, (), None, True, 0) for bits in (1, 8, 16, 32, 64)}
    for block in flow.blocks:
        sources = flow.predecessors[block]
        earlier = [held_at_end[source] for source in sources if source in held_at_end]
        unsettled = usage.set_by_loops_at(block, close_loops)
        held: dict[Variable, Value] = {}
        for number in members_of(usage.live_in[block]):
            variable = usage.variables[number]
            value = earlier[0][variable] if earlier else undefined[variable.bits]
            if unsettled >> number & 1 or any(other[variable] is not value for other in earlier[1:]):
                value = new_phi(block, variable.bits, sources, variable.uniform)
                phis.append((value, variable))
            held[variable] = value
        for value in block.values:
            if value.operation is op.GET:
                replacements[value] = held[value.attribute]
            elif value.operation is op.SET:
                held[value.attribute] = replacements.get(value.args[0], value.args[0])
        block.values = [value for value in block.values if value.operation is not op.SET]
        held_at_end[block] = held
    for phi, variable in phis:
        phi.args = tuple([held_at_end[source][variable] for source in phi.attribute])
    substitute(kernel, replacements)


class _Usage:
    """Which variables each block sets and needs, as bit sets."""

    def __init__(self, flow: Flow) -> None:
        self.flow = flow
        bit_of: dict[Variable, int] = {}
        self.live_in: dict[Block, int] = {}
        self.sets: dict[Block, int] = {}
        for block in flow.blocks:
            needs = sets = 0
            for value in block.values:
                if value.operation is op.GET:
                    needs |= bit_of.setdefault(value.attribute, 1 << len(bit_of)) & ~sets
                elif value.operation is op.SET:
                    sets |= bit_of.setdefault(value.attribute, 1 << len(bit_of))
            self.live_in[block], self.sets[block] = needs, sets
        self.variables = list(bit_of)
        self._spread_liveness()
        self.loop_sets: dict[Loop, int] = dict.fromkeys(flow.loops, 0)
        for loop in flow.loops:
            for block in flow.members(loop):
                self.loop_sets[loop] |= self.sets[block]
            if len(flow.entries(loop)) > 1:
                self.loop_sets[loop] = -1  # Anything may come in by the other entries.

    def _spread_liveness(self) -> None:
        changed = True
        while changed:
            changed = False
            for block in reversed(self.flow.blocks):
                live = self.live_in[block]
                for target in block.targets:
                    live |= self.live_in[target] & ~self.sets[block]
                changed |= live != self.live_in[block]
                self.live_in[block] = live

    def set_by_loops_at(self, block: Block, exits_too: bool) -> int:
        loop = self.flow.loop_of[block]
        variables = self.loop_sets[loop] if loop and loop.header is block else 0
        if exits_too:
            for source in self.flow.predecessors[block]:
                for left in self.flow.loops_left(source, block):
                    variables |= self.loop_sets[left]
        return variables
