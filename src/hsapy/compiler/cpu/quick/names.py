"""Which routine does a masked operation. Accesses that a CPU does alike share one."""

from typing import Any

from hsapy.compiler.ir import operations as op
from hsapy.compiler.ir.operation import Operation


def masked_name(operation: Operation, attribute: Any, bits: int, lanes: int, *, uniform: bool = False) -> str:
    if operation in (op.TRAP, op.SERVICE):
        return f"{operation.name}.{attribute.name}"
    space = "global" if attribute.space == "constant" else attribute.space
    name = f"{operation.name}.{space}.{bits}"
    if operation in (op.ATOMIC, op.COMPARE_SWAP):
        return f"{name}.{attribute.atomic or 'exact'}"
    if attribute.coherent and space == "global":
        return f"{name}.coherent" + ".uniform" * uniform
    return f"{name}.{'uniform' if uniform else lanes}"
