"""Loads, stores and atomics, whichever way their address is formed."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from hsapy.compiler.amdgpu.isa.instruction import M0, VGPR, Instruction, Opcode
from hsapy.compiler.amdgpu.isa.signatures import name_types
from hsapy.compiler.amdgpu.wave import Wave
from hsapy.compiler.ir import Atomic, Space, Value, Variable

# Does one access in a space, at an address, under a mask.
Access = Callable[[Space, Value, Value], Value | None]
# Does an access to so many bytes at an offset from the instruction's address, and gives what that gives.
Place = Callable[[int, int, Access], Value | None]

_ATOMICS: dict[str, Atomic] = {
    **{"add": "add", "sub": "sub", "csub": "sub_sat", "inc": "inc", "dec": "dec", "add_f": "fadd"},
    **{"pk_f": "fadd2", "pk_bf": "bfadd2"},
    **{"and": "and", "or": "or", "xor": "xor", "swap": "swap", "storexchg": "swap"},
    **{"min_i": "smin", "min_u": "umin", "min_f": "fmin", "max_i": "smax", "max_u": "umax", "max_f": "fmax"},
}


class Data(NamedTuple):
    """What a mnemonic says of the data."""

    verb: str  # "load", "store", or an atomic's name.
    kind: str
    bits: int
    half: int | None  # Which half of the register a d16 form uses.


@cache
def data_of(opcode: Opcode) -> Data:
    words = opcode.meaning.split("_")
    type_name = name_types(opcode.meaning)[-1]
    verb = next(word for word in words[1:] if word not in ("atomic", "buffer"))
    kind = type_name.rstrip("0123456789")
    return Data(verb, kind, int(type_name[len(kind) :]), int("hi" in words) if "d16" in words else None)


def fixed_place(w: Wave, space: Space, address: Value, offset: int, mask: Value) -> Place:
    return lambda step, _size, access: access(space, w.plus(address, offset + step), mask)


def _pieces(bits: int, *, words: bool) -> list[tuple[int, int]]:
    """Offsets and widths. A pair of registers is likely one number; more are likely separate words."""
    return [(0, bits)] if bits <= (32 if words else 64) else [(step, 32) for step in range(0, bits // 8, 4)]


def _given(value: Value | None) -> Value:
    assert value is not None
    return value


def load_values(w: Wave, place: Place, bits: int, *, coherent: bool, words: bool = False) -> list[Value]:
    def load_piece(step: int, width: int) -> Value | None:
        return place(step, width // 8, lambda space, at, mask: w.load(space, width, at, mask, coherent=coherent))

    return [_given(load_piece(*piece)) for piece in _pieces(bits, words=words)]


def store_value(w: Wave, place: Place, step: int, value: Value) -> None:
    coherent = w.instruction.coherent
    place(step, value.bits // 8, lambda space, at, mask: w.store(space, at, value, mask, coherent=coherent))


def load(w: Wave, instruction: Instruction, place: Place, register: int, *, words: bool = False) -> None:
    data = data_of(instruction.opcode)
    coherent = instruction.coherent or w.address in w.program.waiting_loads
    values = load_values(w, place, data.bits, coherent=coherent, words=words)
    if instruction.to_group:
        address = w.add(w.plus(w.field(w.scalar(M0), 0, 16), instruction.offset), w.shl(w.lane_id(), 2))
        w.store("group", address, w.resize(values[0], 32, signed=data.kind == "i"), w.lanes())
    elif data.half is not None:
        w.set_half(register, data.half, w.resize(values[0], 16, signed=data.kind == "i"))
    elif data.bits < 32:
        w.set_vector(register, w.resize(values[0], 32, signed=data.kind == "i"))
    else:
        w.set_vectors(register, values)


def store(w: Wave, instruction: Instruction, place: Place, register: int, *, words: bool = False) -> None:
    data = data_of(instruction.opcode)
    for step, width in _pieces(data.bits, words=words):
        value = w.read(register + step // 4, "b64" if width == 64 else "b32")
        store_value(w, place, step, w.resize(w.high(value) if data.half else value, width))


def update(w: Wave, place: Place, bits: int, change: Callable[[Value], Value]) -> Value:
    """An atomic that the IR lacks, by compare and swap. Gives the old value."""

    def access(space: Space, address: Value, mask: Value) -> Value:
        waiting, old = Variable(1, "waiting"), Variable(bits, "old")
        w.set(waiting, mask)
        w.set(old, 0)
        with w.repeat_while(lambda: w.any(w.get(waiting))):
            trying = w.get(waiting)
            seen = w.load(space, bits, address, trying, coherent=True)
            found = w.compare_swap(space, address, seen, change(seen), trying, system=space == "global")
            w.set(old, w.select(trying, found, w.get(old)))
            w.set(waiting, w.and_(trying, w.ne(found, seen)))
        return w.get(old)

    return _given(place(0, bits // 8, access))


def atomic(w: Wave, data: Data, place: Place, operand: Value, expected: Value | None = None) -> Value:
    """Gives the old value. With `expected`, it is a compare and swap."""
    if expected and data.kind == "f":
        return update(w, place, data.bits, lambda old: w.select(w.feq(old, expected), operand, old))

    def access(space: Space, address: Value, mask: Value) -> Value:
        if expected:
            return w.compare_swap(space, address, expected, operand, mask, system=space == "global")
        kind = _ATOMICS.get(f"{data.verb}_{data.kind}") or _ATOMICS[data.verb]
        return w.atomic(space, kind, address, operand, mask, system=space == "global")

    return _given(place(0, operand.bits // 8, access))


def transfer(w: Wave, instruction: Instruction, place: Place, *, words: bool = False) -> None:
    """Any load, store or atomic of the flat and buffer families, or a scalar store or atomic."""
    data, source = data_of(instruction.opcode), instruction.sources[1]
    if data.verb == "load":
        load(w, instruction, place, instruction.destination, words=words)
    elif data.verb == "store":
        store(w, instruction, place, source, words=words)
    else:
        type_name = instruction.opcode.result
        expected = w.read(source + data.bits // 32, type_name) if data.verb == "cmpswap" else None
        old = atomic(w, data, place, w.read(source, type_name), expected)
        if instruction.returns and instruction.destination < VGPR:
            w.set_scalar(instruction.destination, w.read_lane(old, 0))
        elif instruction.returns:
            w.set_vector(instruction.destination, old)
