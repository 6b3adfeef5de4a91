"""Reorders blocks so that fewer values are alive at once.

GPU compilers load early and compute late, since they have many registers and keep them across a barrier.
"""

from collections import Counter

from hsapy.compiler.ir import Kernel, Value
from hsapy.compiler.ir import operations as op


def delay_barriers(kernel: Kernel) -> None:
    """Finish before a barrier the arithmetic that uses up what was computed there."""
    uses = Counter(arg for value in kernel.values() for arg in value.args)
    for block in kernel.blocks:
        if not any(value.operation is op.BARRIER for value in block.values):
            continue
        stretches: list[list[Value]] = [[]]  # Each but the last has a barrier after it.
        barriers: list[Value] = []
        stretch_of: dict[Value, int] = {}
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


def delay_loads(kernel: Kernel) -> None:
    """Move each load down to its first use, or to the next effect."""
    for block in kernel.blocks:
        ordered: list[Value] = []
        held: dict[Value, None] = {}
        for value in block.values:
            for load in list(held) if _orders_loads(value) else value.args:
                if load in held:
                    ordered.append(load)
                    del held[load]
            if value.operation is op.LOAD and value.attribute.space != "constant" and not value.attribute.coherent:
                held[value] = None
            else:
                ordered.append(value)
        block.values = [*ordered, *held]


def _orders_loads(value: Value) -> bool:
    return value.operation.kind == "effect" or (value.operation is op.LOAD and value.attribute.coherent)
