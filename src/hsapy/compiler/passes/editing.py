"""Changes that several passes make to a kernel."""

import copy
from collections.abc import Mapping

from hsapy.compiler.ir import Block, Kernel, Value
from hsapy.compiler.ir import operations as op


def resolve(value: Value, replacements: Mapping[Value, Value]) -> Value:
    while value in replacements:
        value = replacements[value]
    return value


def substitute(kernel: Kernel, replacements: Mapping[Value, Value]) -> None:
    """Remove values, and have their users use others. A replacement may itself be replaced."""
    if not replacements:
        return
    for block in kernel.blocks:
        block.phis = [phi for phi in block.phis if phi not in replacements]
        block.values = [value for value in block.values if value not in replacements]
        if block.condition:
            block.condition = resolve(block.condition, replacements)
    for value in kernel.values():
        if not replacements.keys().isdisjoint(value.args):
            value.args = tuple([resolve(arg, replacements) for arg in value.args])


def new_phi(block: Block, bits: int, predecessors: list[Block], uniform: bool = False) -> Value:
    """Its operands are still to be given."""
    phi = Value(op.PHI, bits, (), list(predecessors), uniform, 0)
    block.phis.append(phi)
    return phi


def incoming(phi: Value, predecessor: Block) -> Value:
    value: Value = phi.args[phi.attribute.index(predecessor)]
    return value


def rename_predecessor(block: Block, old: Block, new: Block) -> None:
    for phi in block.phis:
        phi.attribute = [new if source is old else source for source in phi.attribute]


def remove_dead(kernel: Kernel) -> None:
    """Remove the values on which no effect and no branch depends."""
    pending = [value for value in kernel.values() if value.operation.kind == "effect"]
    pending += [block.condition for block in kernel.blocks if block.condition]
    live = set(pending)
    while pending:
        for arg in pending.pop().args:
            if arg not in live:
                live.add(arg)
                pending.append(arg)
    for block in kernel.blocks:
        block.phis = [phi for phi in block.phis if phi in live]
        block.values = [value for value in block.values if value in live]


def duplicate(kernel: Kernel) -> Kernel:
    twin = copy.copy(kernel)
    blocks = {block: copy.copy(block) for block in kernel.blocks}
    values = {value: copy.copy(value) for value in kernel.values()}
    for value in values.values():
        value.args = tuple([values.get(arg, arg) for arg in value.args])
    for block in blocks.values():
        block.phis, block.values = ([values[value] for value in part] for part in (block.phis, block.values))
        block.condition = block.condition and values.get(block.condition, block.condition)
        block.targets = [blocks[target] for target in block.targets]
        for phi in block.phis:
            phi.attribute = [blocks[source] for source in phi.attribute]
    twin.blocks = list(blocks.values())
    return twin
