"""Signals and queue indices (PRM 6.8, 11.3), through which a kernel launches kernels and calls the host."""

from hsapy.abi.amd.queue_layout import AmdQueue
from hsapy.abi.amd.signal_layout import AmdSignal
from hsapy.abi.launch import Service
from hsapy.compiler.hsail.brig.model import Instruction
from hsapy.compiler.hsail.lower.context import Context
from hsapy.compiler.hsail.lower.handlers import translates
from hsapy.compiler.hsail.lower.memory import access_atomically, ordered
from hsapy.compiler.hsail.lower.places import Memory, memory_at
from hsapy.compiler.ir import Builder, Value

_CONDITIONS = {"eq": Builder.eq, "ne": Builder.ne, "lt": Builder.slt, "gte": Builder.sge}
_QUEUE_ACCESSES = {
    "addqueuewriteindex": ("add", "write_dispatch_id"),
    "casqueuewriteindex": ("cas", "write_dispatch_id"),
    "ldqueuewriteindex": ("ld", "write_dispatch_id"),
    "stqueuewriteindex": ("st", "write_dispatch_id"),
    "ldqueuereadindex": ("ld", "read_dispatch_id"),
    "stqueuereadindex": ("st", "read_dispatch_id"),
}


@translates("signal", "signalnoret")
def _signal(t: Context, i: Instruction) -> None:
    b, returns = t.b, i.opcode == "signal"
    handle, *sources = (t.read(operand, 64) for operand in i.operands[returns:])
    memory = Memory(b, "global", handle, AmdSignal.fields["value"].offset)
    waits = i.operation.startswith("wait")
    with ordered(b, i.order, "system"):
        old = _wait(memory, i, *sources) if waits else access_atomically(memory, i, i.operation, sources, "system")
    if not waits and i.operation != "ld":
        b.service(Service.NOTIFY, handle)
    if returns:
        t.write(i.operands[0], old)


def _wait(memory: Memory, i: Instruction, wanted: Value, timeout: Value | None = None) -> Value:
    b = memory.b
    deadline = timeout and b.uadd_sat(b.service(Service.CLOCK), timeout)
    look, rest, after = b.new_block(), b.new_block(), b.new_block()
    b.jump(look)
    b.start(look)
    value = access_atomically(memory, i, "ld", (), "system")
    done = _CONDITIONS[i.operation.partition("_")[2]](b, value, wanted)
    b.branch(b.or_(done, b.uge(b.service(Service.CLOCK), deadline)) if deadline else done, after, rest)
    b.start(rest)
    b.sleep()
    b.jump(look)
    b.start(after)
    return value


@translates(*_QUEUE_ACCESSES)
def _queue_index(t: Context, i: Instruction) -> None:
    operation, field = _QUEUE_ACCESSES[i.opcode]
    returns = operation != "st"
    address, *sources = i.operands[returns:]
    memory = Memory(t.b, "global", memory_at(t, "global", address).address(AmdQueue.fields[field].offset))
    with ordered(t.b, i.order, "system"):
        old = access_atomically(memory, i, operation, [t.read(source, 64) for source in sources], "system")
    if returns:
        t.write(i.operands[0], old)
