"""Drops what a freshly translated kernel computes in vain, which the quick tier would otherwise run.

Most registers are dead at the end of a block, and with them go their merges and what only fed those.
"""

from collections import defaultdict

from hsapy.compiler.ir import Block, Kernel, Value, Variable
from hsapy.compiler.ir import operations as op


def prune(kernel: Kernel) -> None:
    """The builder reads a variable only before it sets it, and sets it once, at the end of a block."""
    predecessors: dict[Block, list[Block]] = {block: [] for block in kernel.blocks}
    sets: dict[Variable, dict[Block, Value]] = defaultdict(dict)
    homes: dict[Value, Block] = {}
    work = [block.condition for block in kernel.blocks if block.condition]
    for block in kernel.blocks:
        for target in block.targets:
            predecessors[target].append(block)
        for value in block.values:
            operation = value.operation
            if operation is op.SET:
                sets[value.attribute][block] = value
            elif operation is op.GET:
                homes[value] = block
            elif operation.kind == "effect" or (operation is op.LOAD and value.attribute.space != "constant"):
                work.append(value)

    needed: set[Value] = set()
    live_out: dict[Variable, set[Block]] = defaultdict(set)
    while work:
        value = work.pop()
        if value in needed:
            continue
        needed.add(value)
        work += value.args
        if value.operation is op.GET:
            setters, live, blocks = sets[value.attribute], live_out[value.attribute], predecessors[homes[value]].copy()
            for block in blocks:
                if block not in live:
                    live.add(block)
                    if block in setters:
                        work.append(setters[block])
                    else:
                        blocks += predecessors[block]
    for block in kernel.blocks:
        block.values = [value for value in block.values if value in needed]
