"""Index checks that the kernel's own conditions settle, provided that some arguments are in order.

Under `if i < n` or `for i in range(n)`, an index `i` is below an array's size if `n` is at most that size. The kernel
tests that once, along with the alignments. A check that stayed in a loop would keep its loads from overlapping.
"""

from collections.abc import Container, Iterator

from hsapy.abi.launch import Trap
from hsapy.compiler.ir import Block, Kernel, Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.passes.flow import Flow

_DEEPEST = 4  # Expressions are followed only so far.


def settled_checks(kernel: Kernel, arguments: Container[Value]) -> dict[Value, Value]:
    """For a promoted kernel: each comparison `size <= index`, with a bound that the index is below.

    The bound and the size follow from the arguments alone.
    """
    checks = {each.args[2] for each in kernel.values() if each.operation is op.TRAP and each.attribute == Trap.INDEX}
    if kernel.form != "lane" or not checks:
        return {}
    flow, settled = Flow(kernel), {}
    for block in flow.blocks:
        for check in block.values:
            if check not in checks or check.operation is not ar.ULE or check.args[0] not in arguments:
                continue
            for fact in _facts_at(flow, block):
                if _same(fact.args[0], check.args[1]) and _follows_from(fact.args[1], arguments):
                    settled[check] = fact.args[1]
                    break
    return settled


def _facts_at(flow: Flow, block: Block) -> Iterator[Value]:
    """Signed comparisons that hold on every path to the block, the nearest first."""
    while block is not flow.blocks[0]:
        above = flow.dominator(block)
        if above.condition and flow.predecessors[block] == [above] and above.targets[1] is not block:
            yield from _parts(above.condition)
        block = above


def _parts(condition: Value, depth: int = _DEEPEST) -> Iterator[Value]:
    operation, args = condition.operation, condition.args
    if operation is ar.SLT:
        yield condition
    elif depth and (operation is ar.AND or (operation is ar.SELECT and args[2] is args[0])):
        for part in args[:2]:
            yield from _parts(part, depth - 1)


def _same(a: Value, b: Value, depth: int = _DEEPEST) -> bool:
    if a is b or (a.operation, a.bits, a.attribute) != (b.operation, b.bits, b.attribute):
        return a is b
    if a.operation is op.CONSTANT:
        return True
    pairs = zip(a.args, b.args, strict=True)
    return depth > 0 and a.operation.kind == "pure" and all(_same(*pair, depth - 1) for pair in pairs)


def _follows_from(value: Value, arguments: Container[Value], depth: int = _DEEPEST) -> bool:
    if value in arguments or value.operation is op.CONSTANT:
        return True
    simple = value.operation in (ar.ADD, ar.SUB, ar.MUL, ar.SEXT, ar.ZEXT)
    return depth > 0 and simple and all(_follows_from(arg, arguments, depth - 1) for arg in value.args)
