"""Makes each loop that may be waiting for another wave, group or agent give way now and then."""

from hsapy.compiler.ir import Kernel, Value
from hsapy.compiler.ir import operations as op
from hsapy.compiler.passes.flow import Flow


def insert_pauses(kernel: Kernel) -> None:
    watchers = {value for value in kernel.values() if _watches(value)}
    if not watchers:
        return
    flow = Flow(kernel)
    watchers &= _steering(kernel)
    # A block that sleeps gives way already. A count of its turns would hide from the core that it only waits.
    awake = (block for block in flow.blocks if all(value.operation is not op.PAUSE for value in block.values))
    loops = {flow.loop_of[block] for block in awake if not watchers.isdisjoint(block.values)}
    for loop in flow.loops:
        if loop in loops:
            loop.header.values.insert(0, Value(op.PAUSE, 0, (), False, True, loop.header.site))


def _watches(value: Value) -> bool:
    if value.operation is op.LOAD:
        return bool(value.attribute.coherent) and value.attribute.space != "private"
    return value.operation in (op.ATOMIC, op.COMPARE_SWAP, op.SERVICE)


def _steering(kernel: Kernel) -> set[object]:
    """The values on which a branch may depend, through variables and the wave's own memory too."""
    written: dict[object, list[Value]] = {}
    for value in kernel.values():
        if value.operation is op.SET:
            written.setdefault(value.attribute, []).append(value)
        elif value.operation is op.STORE:
            written.setdefault(value.attribute.space, []).append(value)
    pending = [block.condition for block in kernel.blocks if block.condition]
    found: set[object] = set()
    while pending:
        value = pending.pop()
        if value not in found:
            found.add(value)
            pending += value.args
            if value.operation is op.GET:
                pending += written.pop(value.attribute, ())
            elif value.operation is op.LOAD:
                pending += written.pop(value.attribute.space, ())
    return found
