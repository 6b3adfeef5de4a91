"""Reads and writes the fields of a few lanes, each of which has a pointer of its own.

Neighbouring fields move together and are transposed in registers, by shuffles that stay within 128 bits.
"""

from collections.abc import Sequence
from typing import NamedTuple

from hsapy.compiler.section import Section

# By the size of a block: for each round of a transposition, the two ways to pick from a pair of vectors.
_ROUNDS = {2: (((0, 2), (1, 3)),), 4: (((0, 4, 1, 5), (2, 6, 3, 7)), ((0, 1, 4, 5), (2, 3, 6, 7)))}


class Fields(NamedTuple):
    """What each lane reads or writes."""

    bits: int
    number: int
    volatile: str  # LLVM's word, or nothing.

    @property
    def size(self) -> int:
        return self.bits // 8

    @property
    def block(self) -> int:
        """The elements in 128 bits."""
        return 128 // self.bits

    def transposes(self, lanes: int) -> bool:
        return 1 < self.number <= self.block and self.block in _ROUNDS and lanes % self.block == 0


def read_lanes(code: Section, pointers: Sequence[str], fields: Fields) -> list[str]:
    """A vector for each field."""
    lanes, element = len(pointers), f"i{fields.bits}"
    if fields.transposes(lanes):
        kind, block = f"<{fields.number} x {element}>", fields.block
        padded = [min(field, fields.number) for field in range(block)]
        records = [code.shuffle(kind, code.load(kind, pointer, fields.volatile), padded) for pointer in pointers]
        rows = [code.join(fields.bits, records[row::block], block) for row in range(block)]
        return _transpose(code, rows, lanes, fields)[: fields.number]
    vectors, distinct = [], list(dict.fromkeys(pointers))
    for field in range(fields.number):
        kind, vector = f"<{len(distinct)} x {element}>", "poison"
        for number, pointer in enumerate(distinct):
            scalar = code.load(element, code.at(pointer, field * fields.size), fields.volatile)
            vector = code.let(f"insertelement {kind} {vector}, {element} {scalar}, i32 {number}")
        vectors.append(code.shuffle(kind, vector, [distinct.index(pointer) for pointer in pointers]))
    return vectors


def write_lanes(code: Section, pointers: Sequence[str], fields: Fields, vectors: Sequence[str]) -> None:
    """In the order of the lanes."""
    lanes, element = len(pointers), f"i{fields.bits}"
    kind = f"<{lanes} x {element}>"
    rows = (
        _transpose(code, [*vectors, "poison", "poison"][: fields.block], lanes, fields)
        if fields.transposes(lanes)
        else None
    )
    for lane, pointer in enumerate(pointers):
        if pointer in pointers[lane + 1 :]:
            continue
        if rows:
            start = lane - lane % fields.block
            record = code.shuffle(kind, rows[lane % fields.block], range(start, start + fields.number))
            code.store(f"<{fields.number} x {element}>", record, pointer, fields.volatile)
            continue
        for field, vector in enumerate(vectors):
            scalar = code.let(f"extractelement {kind} {vector}, i32 {lane}")
            code.store(element, scalar, code.at(pointer, field * fields.size), fields.volatile)


def _transpose(code: Section, rows: list[str], lanes: int, fields: Fields) -> list[str]:
    """Each square block of the vectors."""
    block, kind = fields.block, f"<{lanes} x i{fields.bits}>"

    def mix(a: str, b: str, picks: Sequence[int]) -> str:
        order = [start + pick % block + pick // block * lanes for start in range(0, lanes, block) for pick in picks]
        return code.shuffle(kind, a, order, b)

    first, *last = _ROUNDS[block]
    rows = [mix(a, b, picks) for picks in first for a, b in zip(rows[::2], rows[1::2], strict=True)]
    for ways in last:
        rows = [mix(a, b, picks) for a, b in zip(rows[::2], rows[1::2], strict=True) for picks in ways]
    return rows
