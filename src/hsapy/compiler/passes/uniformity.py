"""Finds the uniform values of a promoted wave-form kernel, and makes more of them."""

from hsapy.compiler.ir import Kernel, Value
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.builder import is_uniform
from hsapy.compiler.passes.editing import new_phi, substitute
from hsapy.compiler.passes.flow import Flow


def mark_uniform(kernel: Kernel) -> None:
    values = list(kernel.values())
    for value in values:
        value.uniform = True
    changed = True
    while changed:
        changed = False
        for value in values:
            if value.uniform and not is_uniform(value):
                value.uniform, changed = False, True


def separate_steps(kernel: Kernel) -> None:
    """Where a loop moves all lanes of a value by the same steps, carry only the distance gone."""
    flow, replacements = Flow(kernel), {}
    for loop in flow.loops:
        header = loop.header
        for phi in [phi for phi in header.phis if not phi.uniform and len(phi.args) == 2]:
            (_, start), (latch, onward) = sorted(
                zip(phi.attribute, phi.args, strict=True), key=lambda edge: flow.contains(loop, edge[0])
            )
            steps = _steps(onward, phi)
            if steps and len(flow.entries(loop)) == 1:
                gone = total = new_phi(header, phi.bits, phi.attribute, uniform=True)
                for step in steps:
                    total = Value(ar.ADD, phi.bits, (total, step), None, True, onward.site)
                    latch.values.append(total)
                zero = Value(op.CONSTANT, phi.bits, (), 0, True, 0)
                gone.args = tuple([total if source is latch else zero for source in phi.attribute])
                replacements[phi] = Value(ar.ADD, phi.bits, (start, gone), None, False, onward.site)
                header.values.insert(0, replacements[phi])
    substitute(kernel, replacements)


def _steps(value: Value, phi: Value) -> list[Value]:
    steps = []
    while value.operation is ar.ADD and value.args[1].uniform:
        value, step = value.args
        steps.append(step)
    return steps if value is phi else []
