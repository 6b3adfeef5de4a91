"""The order in which to visit a kernel's blocks."""

from collections.abc import Container

from hsapy.compiler.ir.model import Block


def postorder(entry: Block, within: Container[Block] | None = None) -> list[Block]:
    """The blocks that `entry` reaches without leaving `within`. Each comes after all those that it dominates."""
    order, seen, path = [], {entry}, [(entry, reversed(entry.targets))]
    while path:
        block, targets = path[-1]
        for target in targets:
            if target not in seen and (within is None or target in within):
                seen.add(target)
                path.append((target, reversed(target.targets)))
                break
        else:
            order.append(block)
            path.pop()
    return order


def predecessors(blocks: list[Block]) -> dict[Block, list[Block]]:
    """Of these blocks, among these blocks."""
    found: dict[Block, list[Block]] = {block: [] for block in blocks}
    for block in blocks:
        for target in block.targets:
            if target in found:
                found[target].append(block)
    return found
