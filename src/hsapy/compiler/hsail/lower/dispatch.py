"""Where a work-item is, and what it was launched with (PRM 11.1, 11.4)."""

from collections.abc import Callable

from hsapy.abi.amd.queue_layout import AmdQueue
from hsapy.abi.hsa.packets import KernelDispatchPacket
from hsapy.abi.launch import Service
from hsapy.abi.model import Field
from hsapy.compiler.hsail.brig.model import Instruction
from hsapy.compiler.hsail.lower.context import Context
from hsapy.compiler.hsail.lower.handlers import translates
from hsapy.compiler.ir import Value

PerDimension = Callable[[Context, int], Value]


def _grid_size(t: Context, dimension: int) -> Value:
    return t.b.launch("grid_size", dimension)


def _group_size(t: Context, dimension: int) -> Value:
    return t.b.launch("group_size", dimension)


def _current_group_size(t: Context, dimension: int) -> Value:
    return t.b.current_group_size(dimension)


def _local_id(t: Context, dimension: int) -> Value:
    return t.b.local_id(dimension)


def _global_id(t: Context, dimension: int) -> Value:
    return t.b.global_id(dimension)


def _flatten(t: Context, index: PerDimension, size: PerDimension, bits: int = 32) -> Value:
    b = t.b
    flat = b.resize(index(t, 2), bits)
    for dimension in (1, 0):
        flat = b.add(b.mul(flat, b.resize(size(t, dimension), bits)), b.resize(index(t, dimension), bits))
    return flat


def _field(t: Context, record: str, field: Field) -> Value:
    return t.b.load("constant", 8 * field.size, t.b.add(t.b.launch(record), field.offset))


_PER_DIMENSION: dict[str, PerDimension] = {
    "gridsize": _grid_size,
    "gridgroups": lambda t, dimension: t.b.launch("group_count", dimension),
    "workgroupsize": _group_size,
    "currentworkgroupsize": _current_group_size,
    "workgroupid": lambda t, dimension: t.b.group_id(dimension),
    "workitemid": _local_id,
    "workitemabsid": _global_id,
}
_QUERIES: dict[str, Callable[[Context], Value]] = {
    "dim": lambda t: t.b.launch("dimensions", 0),
    "workitemflatid": lambda t: _flatten(t, _local_id, _group_size),
    "currentworkitemflatid": lambda t: _flatten(t, _local_id, _current_group_size),
    "packetid": lambda t: t.b.launch("dispatch_id"),
    "packetcompletionsig": lambda t: _field(t, "packet", KernelDispatchPacket.fields["completion_signal"]),
    "kernargbaseptr": lambda t: t.b.launch("kernarg"),
    "groupbaseptr": lambda t: t.b.constant(32, 0),
    "clock": lambda t: t.b.service(Service.CLOCK),
    "laneid": lambda t: t.b.lane_id(),
    "waveid": lambda t: t.b.wave_id(),
    "maxwaveid": lambda t: _field(t, "queue", AmdQueue.fields["max_wave_id"]),
    "cuid": lambda t: t.b.unit(),
    "maxcuid": lambda t: _field(t, "queue", AmdQueue.fields["max_cu_id"]),
}


@translates(*_PER_DIMENSION)
def _query_dimension(t: Context, i: Instruction) -> None:
    t.write(i.operands[0], _PER_DIMENSION[i.opcode](t, t.immediate(i.operands[1])))


@translates(*_QUERIES)
def _query(t: Context, i: Instruction) -> None:
    t.write(i.operands[0], _QUERIES[i.opcode](t))


@translates("workitemflatabsid")
def _flat_global_id(t: Context, i: Instruction) -> None:
    t.write(i.operands[0], _flatten(t, _global_id, _grid_size, i.type.bits))
