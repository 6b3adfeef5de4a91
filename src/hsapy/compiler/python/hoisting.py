"""Takes the index checks that never change out of a counted loop."""

from collections.abc import Sequence

from hsapy.abi.launch import Trap
from hsapy.compiler.ir import Block, Builder, Value
from hsapy.compiler.ir.operations import TRAP


def hoist_checks(b: Builder, blocks: Sequence[Block], entered: Value) -> None:
    """`blocks` are one that leads to the loop, its head, and the rest. `entered` tells whether it runs at all.

    Only checks that open the body move, so each would have been reached before anything could be seen to happen.
    """
    before, head = blocks[:2]
    body = head.targets[0]
    changing = {value for block in blocks[1:] for value in block.values}
    b.start(before)
    for value in body.values:
        is_check = value.operation is TRAP and value.attribute == Trap.INDEX
        if value.operation.kind == "effect" and not is_check:
            break
        if (is_check or value.operation.kind in ("pure", "fixed")) and changing.isdisjoint(value.args):
            if is_check:
                value.args = (*value.args[:-1], b.and_(value.args[-1], entered))
                value.uniform = value.uniform and entered.uniform
            changing.remove(value)
            before.values.append(value)
    body.values = [value for value in body.values if value in changing]
