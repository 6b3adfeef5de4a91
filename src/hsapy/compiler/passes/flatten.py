"""Removes the branches that skip a little arithmetic when a mask is empty."""

from hsapy.compiler.ir import Block, Kernel, Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.passes.editing import incoming
from hsapy.compiler.passes.flow import Flow

_MOST_SKIPPED = 24
_SLOW = (ar.UDIV, ar.SDIV, ar.UREM, ar.SREM, ar.FDIV, ar.FSQRT)


def flatten_skips(kernel: Kernel) -> None:
    """The phis become selects on the branch's condition, which a rule then folds into the masks."""
    flow = Flow(kernel)
    for block in flow.blocks:
        if not block.condition or block.condition.operation is not op.OCCUPIED:
            continue
        arms = [target if _is_cheap(target, flow) else block for target in block.targets]
        join, other = (
            target if arm is block else arm.targets[0] for arm, target in zip(arms, block.targets, strict=True)
        )
        if join is not other or flow.number[join] <= flow.number[block]:
            continue
        block.values += [value for arm in arms if arm is not block for value in arm.values]
        for phi in join.phis:
            choice = Value(
                ar.SELECT,
                phi.bits,
                (block.condition, *(incoming(phi, arm) for arm in arms)),
                None,
                phi.uniform,
                block.site,
            )
            block.values.append(choice)
            edges = [edge for edge in zip(phi.attribute, phi.args, strict=True) if edge[0] not in arms]
            phi.attribute, phi.args = [*(source for source, _ in edges), block], (*(arg for _, arg in edges), choice)
        block.condition, block.targets = None, [join]


def _is_cheap(block: Block, flow: Flow) -> bool:
    if len(flow.predecessors[block]) > 1 or len(block.targets) > 1 or not block.targets or block.phis:
        return False
    plain = all(value.operation.kind == "pure" and value.operation not in _SLOW for value in block.values)
    return plain and sum(not value.uniform for value in block.values) <= _MOST_SKIPPED
