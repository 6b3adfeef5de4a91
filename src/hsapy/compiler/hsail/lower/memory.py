"""Addresses, loads, stores, atomics and fences (PRM 5.16, 5.17, 6)."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from typing import Literal, cast

from hsapy.compiler.hsail.brig.model import Instruction
from hsapy.compiler.hsail.lower.context import Context, elements_of
from hsapy.compiler.hsail.lower.handlers import translates
from hsapy.compiler.hsail.lower.places import Memory, memory_at, place_of
from hsapy.compiler.ir import Atomic, Builder, Space, Value
from hsapy.compiler.routines.flat import APERTURES

Scope = Literal["group", "agent", "system"]

_SEGMENT_NULL = 0xFFFF_FFFF  # Of group and private memory, where 0 is an address.
_ATOMICS = {"exch": "swap", "wrapinc": "inc", "wrapdec": "dec"}  # Those that the IR names otherwise.


@translates("ld")
def _load(t: Context, i: Instruction) -> None:
    place = place_of(t, i.segment, i.operands[1])
    bits = min(i.type.bits, 64)
    for number, register in enumerate(elements_of(i.operands[0])):
        start = number * i.type.size
        words = [place.load(offset, bits) for offset in range(start, start + i.type.size, 8)]
        t.write_parts(register, words, signed=i.type.kind == "s")


@translates("st")
def _store(t: Context, i: Instruction) -> None:
    place = place_of(t, i.segment, i.operands[1])
    words = [word for source in elements_of(i.operands[0]) for word in t.read_words(source, i.type.bits)]
    for number, word in enumerate(words):
        place.store(number * word.bits // 8, word)


@translates("atomic", "atomicnoret")
def _atomic(t: Context, i: Instruction) -> None:
    returns = i.opcode == "atomic"
    address, *sources = i.operands[returns:]
    memory = memory_at(t, i.segment, address)
    memory = memory._replace(apertures=[space for space in memory.apertures if space != "private"])
    scope = "group" if i.segment == "group" else _scope(i)
    with ordered(t.b, i.order, scope):
        old = access_atomically(memory, i, i.operation, [t.read(source, i.type.bits) for source in sources], scope)
    if returns:
        t.write(i.operands[0], old)


@translates("memfence")
def _fence(t: Context, i: Instruction) -> None:
    t.b.fence(_scope(i))


def _scope(i: Instruction) -> Scope:
    return cast(Scope, i.scope) if i.scope in ("agent", "system") else "group"


@contextmanager
def ordered(b: Builder, order: str, scope: Scope) -> Iterator[None]:
    """Even a release is followed by a fence, as a later acquire must not pass it."""
    if order in ("screl", "scar"):
        b.fence(scope)
    yield
    if order != "rlx":
        b.fence(scope)


def access_atomically(memory: Memory, i: Instruction, operation: str, sources: Sequence[Value], scope: Scope) -> Value:
    """One relaxed access of the instruction's type. Gives the old value, unless it is a store."""
    b, system = memory.b, scope == "system"

    def action(space: Space, address: Value, mask: Value) -> Value | None:
        if operation == "ld":
            return b.load(space, i.type.bits, address, mask, coherent=True)
        if operation == "st":
            b.store(space, address, sources[0], mask, coherent=True)
            return None
        if operation == "cas":
            return b.compare_swap(space, address, sources[0], sources[1], mask, system=system)
        kind = i.type.kind + operation if operation in ("min", "max") else _ATOMICS.get(operation, operation)
        return b.atomic(space, cast(Atomic, kind), address, sources[0], mask, system=system)

    return memory.access(action)


@translates("lda")
def _address(t: Context, i: Instruction) -> None:
    t.write(i.operands[0], memory_at(t, i.segment, i.operands[1]).address())


@translates("nullptr")
def _null(t: Context, i: Instruction) -> None:
    t.write(i.operands[0], t.b.constant(i.type.bits, _SEGMENT_NULL if i.segment in APERTURES else 0))


@translates("stof")
def _segment_to_flat(t: Context, i: Instruction) -> None:
    b, (address,) = t.b, t.sources(i, 32)
    flat = b.pack(address, APERTURES[cast(Space, i.segment)])
    t.write(i.operands[0], flat if i.nonull else b.select(b.eq(address, _SEGMENT_NULL), 0, flat))


@translates("ftos")
def _flat_to_segment(t: Context, i: Instruction) -> None:
    b, (flat,) = t.b, t.sources(i, 64)
    t.write(i.operands[0], b.low(flat) if i.nonull else b.select(b.eq(flat, 0), _SEGMENT_NULL, b.low(flat)))


@translates("segmentp")
def _is_in_segment(t: Context, i: Instruction) -> None:
    b, (flat,) = t.b, t.sources(i, 64)
    if i.segment == "global":
        inside = reduce(b.and_, [b.ne(b.high(flat), aperture) for aperture in APERTURES.values()])
    else:
        inside = b.or_(b.eq(b.high(flat), APERTURES[cast(Space, i.segment)]), b.eq(flat, 0))
    t.write(i.operands[0], inside)
