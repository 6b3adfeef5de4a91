"""Multimedia instructions (PRM 5.15)."""

from functools import reduce

from hsapy.compiler.hsail.brig.model import Instruction
from hsapy.compiler.hsail.lower.context import Context
from hsapy.compiler.hsail.lower.handlers import translates


@translates("bitalign", "bytealign")
def _align(t: Context, i: Instruction) -> None:
    low, high, count = t.sources(i)
    t.write(i.operands[0], t.b.funnel(high, low, count if i.opcode == "bitalign" else t.b.shl(count, 3)))


@translates("lerp")
def _average(t: Context, i: Instruction) -> None:
    """All four bytes at once: x + y is twice their common bits, plus the others."""
    b, (x, y, carries) = t.b, t.sources(i)
    differing = b.xor(x, y)
    halved = b.add(b.and_(x, y), b.and_(b.lshr(differing, 1), 0x7F7F7F7F))
    t.write(i.operands[0], b.add(halved, b.and_(b.and_(differing, carries), 0x01010101)))


@translates("packcvt")
def _floats_to_bytes(t: Context, i: Instruction) -> None:
    t.write_parts(i.operands[0], [t.b.to_integer(t.b.rint(x), 8, signed=False) for x in t.sources(i, 32)])


@translates("unpackcvt")
def _byte_to_float(t: Context, i: Instruction) -> None:
    byte = t.read_elements(i.operands[1], i.source_type)[t.immediate(i.operands[2]) % 4]
    t.write(i.operands[0], t.b.to_float(byte, 32, signed=False))


@translates("sad", "sadhi")
def _sum_of_differences(t: Context, i: Instruction) -> None:
    b, (destination, first, second, addend) = t.b, i.operands
    pairs = zip(t.read_elements(first, i.source_type), t.read_elements(second, i.source_type), strict=True)
    total = reduce(b.add, [b.resize(b.sub(b.umax(x, y), b.umin(x, y)), 32) for x, y in pairs])
    t.write(destination, b.add(b.shl(total, 16) if i.opcode == "sadhi" else total, t.read(addend, 32)))
