"""Finishes arithmetic before a barrier rather than after it, where less then has to be kept."""

from collections import Counter

from hsapy.compiler.ir import Kernel, Value
from hsapy.compiler.ir import operations as op


def delay_barriers(kernel: Kernel) -> None:
    """GPU compilers move loads up and arithmetic down, since registers cost them nothing at a barrier."""
    uses = Counter(arg for value in kernel.values() for arg in value.args)
    for block in kernel.blocks:
        if not any(value.operation is op.BARRIER for value in block.values):
            continue
        stretches: list[list[Value]] = [[]]  # Each but the last has a barrier after it.
        barriers, stretch_of = [], {}
        for value in block.values:
            if value.operation is op.BARRIER:
                barriers.append(value)
                stretches.append([])
                continue
            number = len(barriers)
            consumes = any(uses[arg] == 1 and not arg.uniform and arg in stretch_of for arg in value.args)
            if value.operation.kind == "pure" and consumes:
                number = max(stretch_of.get(arg, 0) for arg in value.args)
            stretches[number].append(value)
            stretch_of[value] = number
        block.values = stretches[0]
        for barrier, stretch in zip(barriers, stretches[1:], strict=True):
            block.values += [barrier, *stretch]
