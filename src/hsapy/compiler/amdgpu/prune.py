"""Drops what a freshly translated kernel computes in vain, which the quick tier would otherwise run.

Most registers are dead at the end of a block, and with them go their merges and what only fed those.
"""

from hsapy.compiler.ir import Block, Kernel, Value, Variable
from hsapy.compiler.ir import operations as op


def prune(kernel: Kernel) -> None:
    """The builder reads a variable only before it sets it, and sets it once, at the end of a block."""
    predecessors: dict[Block, list[Block]] = {block: [] for block in kernel.blocks}
    sets: dict[tuple[Block, Variable], Value] = {}
    homes: dict[Value, Block] = {}
    work = [block.condition for block in kernel.blocks if block.condition]
    for block in kernel.blocks:
        for target in block.targets:
            predecessors[target].append(block)
        for value in block.values:
            operation = value.operation
            if operation is op.SET:
                sets[block, value.attribute] = value
            elif operation is op.GET:
                homes[value] = block
            elif operation.kind == "effect" or (operation is op.LOAD and value.attribute.space != "constant"):
                work.append(value)

    needed: set[Value] = set()
    live_out: set[tuple[Block, Variable]] = set()
    while work:
        value = work.pop()
        if value in needed:
            continue
        needed.add(value)
        work += value.args
        blocks = list(predecessors[homes[value]]) if value in homes else []
        while blocks:
            place = blocks.pop(), value.attribute
            if place not in live_out:
                live_out.add(place)
                if place in sets:
                    work.append(sets[place])
                else:
                    blocks += predecessors[place[0]]
    for block in kernel.blocks:
        block.values = [value for value in block.values if value in needed]
