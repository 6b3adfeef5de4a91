"""Moves, and rearrangements of packed data (PRM 5.8 to 5.10)."""

from hsapy.compiler.hsail.brig.model import Instruction
from hsapy.compiler.hsail.lower.context import Context, elements_of
from hsapy.compiler.hsail.lower.handlers import translates


@translates("mov")
def _move(t: Context, i: Instruction) -> None:
    t.write_parts(i.operands[0], t.read_words(i.operands[1], i.type.bits))


@translates("cmov")
def _conditional_move(t: Context, i: Instruction) -> None:
    b = t.b
    if i.type.is_packed:
        t.apply(i, lambda condition, x, y: b.select(b.ne(condition, 0), x, y))
    else:
        t.write(i.operands[0], b.select(*t.sources(i, 1, i.type.bits)))


@translates("combine")
def _combine(t: Context, i: Instruction) -> None:
    t.write_parts(i.operands[0], [t.read(part, i.source_type.bits) for part in elements_of(i.operands[1])])


@translates("expand")
def _expand(t: Context, i: Instruction) -> None:
    parts = t.read_parts(i.operands[1], i.source_type.bits, i.type.bits)
    for register, part in zip(elements_of(i.operands[0]), parts, strict=True):
        t.write(register, part)


@translates("shuffle")
def _shuffle(t: Context, i: Instruction) -> None:
    count = i.type.lanes
    halves = [t.read_elements(operand, i.type) for operand in i.operands[1:3]]
    selectors = t.immediate(i.operands[3])  # Digits in base `count`.
    t.write_parts(i.operands[0], [halves[2 * n // count][selectors // count**n % count] for n in range(count)])


@translates("unpacklo", "unpackhi")
def _interleave(t: Context, i: Instruction) -> None:
    pairs = zip(*(t.read_elements(operand, i.type) for operand in i.operands[1:]), strict=True)
    mixed = [element for pair in pairs for element in pair]
    t.write_parts(i.operands[0], mixed[: i.type.lanes] if i.opcode == "unpacklo" else mixed[i.type.lanes :])


@translates("pack")
def _replace_element(t: Context, i: Instruction) -> None:
    b, (destination, source, new, index) = t.b, i.operands
    element, place = t.read(new, i.type.element.bits), b.and_(t.read(index, 32), i.type.lanes - 1)
    old = t.read_elements(source, i.type)
    t.write_parts(destination, [b.select(b.eq(place, n), element, kept) for n, kept in enumerate(old)])


@translates("unpack")
def _take_element(t: Context, i: Instruction) -> None:
    b, (destination, source, index) = t.b, i.operands
    place = b.and_(t.read(index, 32), i.source_type.lanes - 1)
    chosen, *others = t.read_elements(source, i.source_type)
    for n, element in enumerate(others, 1):
        chosen = b.select(b.eq(place, n), element, chosen)
    t.write(destination, chosen, signed=i.type.kind == "s")
