"""Accesses to group memory (the LDS)."""

from hsapy.compiler.amdgpu.isa.instruction import M0, Instruction
from hsapy.compiler.amdgpu.registers import Unsupported
from hsapy.compiler.amdgpu.semantics import access
from hsapy.compiler.amdgpu.semantics.registry import Compute, handles, handles_family
from hsapy.compiler.amdgpu.wave import Wave
from hsapy.compiler.ir import Value

_SPARE_OFFSET, _SPARE_WORDS = 92, 9  # amd_queue_t.reserved2
_ROUND = 1 << 24


def _exchange_words(w: Wave, old: Value, new: Value) -> Value:
    """Each word is replaced only if its top bit is set, which is not stored."""
    words = ((w.half(old, high), w.half(new, high)) for high in (0, 1))
    return w.pack(*(w.select(w.slt(offered, 0), w.and_(offered, 0x7FFFFFFF), kept) for kept, offered in words))


_UPDATES: dict[str, Compute] = {
    "rsub": lambda w, old, a: w.sub(a, old),
    "mskor": lambda w, old, a, b: w.or_(w.and_(old, w.not_(a)), b),
    "wrap": lambda w, old, a, b: w.select(w.uge(old, a), w.sub(old, a), w.add(old, b)),
    "condxchg32": _exchange_words,
}


def _refuse_global_share(instruction: Instruction) -> None:
    if "gds" in instruction.flags:
        raise Unsupported("the global data share is not supported")


def _offsets(instruction: Instruction, data: access.Data) -> list[int]:
    if "2addr" not in instruction.opcode.meaning:
        return [instruction.offset]
    unit = data.bits // 8 * (64 if "stride64" in instruction.opcode.meaning else 1)
    return [unit * (instruction.offset & 255), unit * (instruction.offset >> 8)]


@handles_family("ds")
def _access(w: Wave, instruction: Instruction) -> None:
    _refuse_global_share(instruction)
    data, (first, *sources) = access.data_of(instruction.opcode), instruction.sources
    if "addtid" in instruction.opcode.meaning:
        address = w.add(w.field(w.scalar(M0), 0, 16), w.shl(w.lane_id(), 2))
    else:
        address = w.vector(first)
    places = [access.fixed_place(w, "group", address, offset, w.lanes()) for offset in _offsets(instruction, data)]
    if data.verb == "load":
        for index, place in enumerate(places):
            access.load(w, instruction, place, instruction.destination + index * data.bits // 32)
    elif data.verb == "store":
        for place, source in zip(places, sources, strict=False):
            access.store(w, instruction, place, source)
    else:
        olds = _atomics(w, data, places, list(map(w.read, sources, instruction.opcode.types, strict=False)))
        if instruction.returns:
            w.set_vectors(instruction.destination, olds)


def _atomics(w: Wave, data: access.Data, places: list[access.Place], operands: list[Value]) -> list[Value]:
    if data.verb in _UPDATES:
        return [access.update(w, places[0], data.bits, lambda old: _UPDATES[data.verb](w, old, *operands))]
    if data.verb in ("cmpstore", "cmpst"):  # CDNA's has the expected value first.
        return [access.atomic(w, data, places[0], *(reversed(operands) if data.verb == "cmpst" else operands))]
    return [access.atomic(w, data, place, operand) for place, operand in zip(places, operands, strict=True)]


@handles("ds_append ds_consume")
def _count(w: Wave, instruction: Instruction) -> None:
    """The wave moves a counter by its count of enabled lanes, and all get the old value."""
    _refuse_global_share(instruction)
    address = w.plus(w.field(w.scalar(M0), 0, 16), instruction.offset)
    step = w.constant(32, 1 if instruction.opcode.meaning == "ds_append" else -1)
    w.set_vector(instruction.destination, w.first_lane(w.atomic("group", "add", address, step, w.lanes()), w.lanes()))


def _barrier_word(w: Wave, instruction: Instruction) -> Value:
    """A global barrier lives in spare words of the queue. It counts waves below `_ROUND`, and rounds above."""
    resource = w.urem(w.plus(w.field(w.scalar(M0), 16, 6), instruction.offset), _SPARE_WORDS)
    return w.add(w.launch("queue"), w.resize(w.add(w.shl(resource, 2), _SPARE_OFFSET), 64))


@handles("ds_gws_init")
def _reset_global_barrier(w: Wave, instruction: Instruction) -> None:
    w.store("global", _barrier_word(w, instruction), w.constant(32, 0), w.eq(w.lane_id(), 0), coherent=True)


@handles("ds_gws_barrier")
def _global_barrier(w: Wave, instruction: Instruction) -> None:
    """The operand is one less than the count of waves that meet."""
    address, one_lane = _barrier_word(w, instruction), w.eq(w.lane_id(), 0)
    others = w.first_lane(w.vector(instruction.sources[0]), w.lanes())
    w.fence("agent")
    before = w.read_lane(w.atomic("global", "add", address, w.constant(32, 1), one_lane), 0)
    is_last = w.eq(w.and_(before, _ROUND - 1), others)
    w.atomic("global", "add", address, w.sub(_ROUND - 1, others), w.and_(one_lane, is_last))
    with w.repeat_while(lambda: w.ult(w.xor(w.load("global", 32, address, coherent=True), before), _ROUND)):
        w.sleep()
    w.fence("agent")
