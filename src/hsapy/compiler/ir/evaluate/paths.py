"""The order in which the lanes of a lane-form wave go through its blocks, so that they meet where paths join."""

from typing import NamedTuple

from hsapy.compiler.ir.model import Block
from hsapy.compiler.ir.order import postorder, predecessors


class Loop(NamedTuple):
    """Its body is repeated until every lane has left."""

    blocks: frozenset[Block]
    body: Nest


Nest = list[Block | Loop]


def loop_nest(entry: Block) -> Nest:
    """Every edge leads onward in the nest, or to the first block of a loop that it is in."""
    return _nest(postorder(entry)[::-1])


def _nest(order: list[Block]) -> Nest:
    """Kosaraju's strongly connected components of blocks in reverse postorder, less the edges to the first."""
    sources = predecessors(order)
    nest: Nest = [order[0]]
    placed = {order[0]}
    for head in order[1:]:
        if head in placed:
            continue
        placed.add(head)
        component = [head]
        for block in component:
            fresh = [source for source in sources[block] if source not in placed]
            placed.update(fresh)
            component += fresh
        if len(component) > 1 or head in head.targets:
            members = frozenset(component)
            nest.append(Loop(members, _nest(postorder(head, members)[::-1])))
        else:
            nest.append(head)
    return nest
