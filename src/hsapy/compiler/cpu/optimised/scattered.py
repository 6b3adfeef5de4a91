"""Reads and writes the fields of a few lanes, each of which has a pointer of its own.

Neighbouring words move together and are transposed in registers, by shuffles that stay within 128 bits.
"""

from collections.abc import Sequence
from typing import NamedTuple

from hsapy.compiler.section import Section

_QUAD = 4  # The words in 128 bits.


class Fields(NamedTuple):
    """What each lane reads or writes."""

    bits: int
    number: int
    volatile: str  # LLVM's word, or nothing.

    @property
    def size(self) -> int:
        return self.bits // 8

    def transposes(self, lanes: int) -> bool:
        return self.bits == 32 and self.number > 1 and lanes % _QUAD == 0


def read_lanes(code: Section, pointers: Sequence[str], fields: Fields) -> list[str]:
    """A vector for each field."""
    lanes, element = len(pointers), f"i{fields.bits}"
    if fields.transposes(lanes):
        kind, padded = f"<{fields.number} x i32>", [min(word, fields.number) for word in range(_QUAD)]
        records = [code.shuffle(kind, code.load(kind, pointer, fields.volatile), padded) for pointer in pointers]
        return _transpose(code, [code.join(32, records[row::_QUAD], _QUAD) for row in range(_QUAD)], lanes)[
            : fields.number
        ]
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
    rows = _transpose(code, [*vectors, "poison", "poison"][:_QUAD], lanes) if fields.transposes(lanes) else None
    for lane, pointer in enumerate(pointers):
        if pointer in pointers[lane + 1 :]:
            continue
        if rows:
            start = lane - lane % _QUAD
            record = code.shuffle(kind, rows[lane % _QUAD], range(start, start + fields.number))
            code.store(f"<{fields.number} x i32>", record, pointer, fields.volatile)
            continue
        for field, vector in enumerate(vectors):
            scalar = code.let(f"extractelement {kind} {vector}, i32 {lane}")
            code.store(element, scalar, code.at(pointer, field * fields.size), fields.volatile)


def _transpose(code: Section, rows: list[str], lanes: int) -> list[str]:
    """Each 4 by 4 block of four vectors."""

    def mix(a: str, b: str, picks: Sequence[int]) -> str:
        order = [start + pick % _QUAD + pick // _QUAD * lanes for start in range(0, lanes, _QUAD) for pick in picks]
        return code.shuffle(f"<{lanes} x i32>", a, order, b)

    a, b, c, d = rows
    halves = [(mix(a, b, picks), mix(c, d, picks)) for picks in ((0, 4, 1, 5), (2, 6, 3, 7))]
    return [mix(*pair, picks) for pair in halves for picks in ((0, 1, 4, 5), (2, 3, 6, 7))]
