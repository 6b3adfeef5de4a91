"""Removes decided branches, needless phis and needless blocks from a promoted kernel."""

from hsapy.compiler.ir import Kernel, Value
from hsapy.compiler.ir import operations as op
from hsapy.compiler.passes.editing import rename_predecessor, substitute
from hsapy.compiler.passes.flow import Flow


def tidy(kernel: Kernel) -> None:
    for block in kernel.blocks:
        if block.condition and block.condition.operation in (op.CONSTANT, op.UNDEFINED):
            block.targets, block.condition = [block.targets[0 if block.condition.attribute else 1]], None
    flow = Flow(kernel)
    for block in flow.blocks:
        sources = flow.predecessors[block]
        for phi in block.phis:
            arriving = dict(zip(phi.attribute, phi.args, strict=True))
            phi.attribute, phi.args = list(sources), tuple([arriving[source] for source in sources])
    substitute(kernel, _needless_phis(flow))
    _merge_blocks(kernel, flow)


def _needless_phis(flow: Flow) -> dict[Value, Value]:
    """Assume that each phi stands for just one other value, until it shows a second."""
    home = {value: block for block in flow.blocks for value in (*block.phis, *block.values)}
    phis = [phi for block in flow.blocks for phi in block.phis]
    needed: set[Value] = set()
    while True:
        stands_for: dict[Value, Value | None] = {phi: None for phi in phis if phi not in needed}
        count = len(needed)
        for _ in range(2):  # The second round sees what comes round a loop.
            for phi in phis:
                if phi not in needed:
                    seen = {stands_for.get(arg, arg) for arg in phi.args if arg.operation is not op.UNDEFINED} - {None}
                    only = next(iter(seen), None)
                    elsewhere = only in home and (home[only] is home[phi] or not flow.dominates(home[only], home[phi]))
                    if len(seen) > 1 or elsewhere:
                        needed.add(phi)
                        del stands_for[phi]
                    else:
                        stands_for[phi] = only
        if len(needed) == count and _settled(stands_for):
            return {phi: only or Value(op.UNDEFINED, phi.bits, (), None, True, 0) for phi, only in stands_for.items()}
        if len(needed) == count:
            needed.update(phi for phi in stands_for if not _agrees(phi, stands_for))


def _agrees(phi: Value, stands_for: dict[Value, Value | None]) -> bool:
    arriving = (stands_for.get(arg, arg) for arg in phi.args if arg.operation is not op.UNDEFINED)
    return all(value is None or value is stands_for[phi] for value in arriving)


def _settled(stands_for: dict[Value, Value | None]) -> bool:
    return all(_agrees(phi, stands_for) for phi in stands_for)


def _merge_blocks(kernel: Kernel, flow: Flow) -> None:
    merged = set()
    for block in flow.blocks:
        while block not in merged and len(block.targets) == 1 and len(flow.predecessors[block.targets[0]]) == 1:
            follower = block.targets[0]
            merged.add(follower)
            block.values += follower.values
            block.condition, block.targets, block.site = follower.condition, follower.targets, follower.site
            for target in follower.targets:
                rename_predecessor(target, follower, block)
    kernel.blocks = [block for block in flow.blocks if block not in merged]
