"""Reads and writes a whole wave's data, given one pointer and where each lane is from it."""

from collections.abc import Sequence
from typing import NamedTuple

from hsapy.compiler.section import Section

_SMALLEST_PIECE = 8
_SPARSEST = 4  # A piece is read whole, gaps and all, if at least one element in so many is wanted.


class Piece(NamedTuple):
    """Some neighbouring lanes, and their first field's offsets in bytes."""

    pointer: str
    offsets: Sequence[int]


class Fields(NamedTuple):
    """What each lane reads or writes."""

    bits: int
    number: int
    volatile: str  # LLVM's word, or nothing.

    @property
    def size(self) -> int:
        return self.bits // 8

    def places(self, piece: Piece) -> list[list[int]] | None:
        """For each field and lane, the number of its element from the lowest one; None if they are not in step."""
        lowest = min(piece.offsets)
        if any((offset - lowest) % self.size for offset in piece.offsets):
            return None
        return [[(offset - lowest) // self.size + field for offset in piece.offsets] for field in range(self.number)]

    def is_run(self, piece: Piece) -> bool:
        step = self.size * self.number
        return all(offset == piece.offsets[0] + lane * step for lane, offset in enumerate(piece.offsets))


def split(pieces: list[Piece], fields: Fields) -> list[Piece]:
    """Halve all pieces until each is simple, or as small as a register."""
    while len(pieces[0].offsets) > _SMALLEST_PIECE:
        if all(len(set(piece.offsets)) == 1 or (fields.number == 1 and fields.is_run(piece)) for piece in pieces):
            break
        half = len(pieces[0].offsets) // 2
        pieces = [Piece(pointer, part) for pointer, offsets in pieces for part in (offsets[:half], offsets[half:])]
    return pieces


def read(code: Section, pieces: list[Piece], fields: Fields) -> list[str]:
    """A vector for each field."""
    pieces = split(pieces, fields)
    parts = [_read_piece(code, piece, fields) for piece in pieces]
    return [code.join(fields.bits, list(field), len(pieces[0].offsets)) for field in zip(*parts, strict=True)]


def _read_piece(code: Section, piece: Piece, fields: Fields) -> list[str]:
    lanes, places = len(piece.offsets), fields.places(piece)

    def load(kind: str, offset: int) -> str:
        return code.load(kind, code.at(piece.pointer, offset), fields.volatile)

    if places and len(set(piece.offsets)) > 1 and max(places[-1]) < _SPARSEST * lanes:
        kind = f"<{max(places[-1]) + 1} x i{fields.bits}>"
        whole = load(kind, min(piece.offsets))
        return [code.shuffle(kind, whole, field) for field in places]
    vectors = []
    for field in range(fields.number):
        scalars = {
            offset: load(f"i{fields.bits}", offset + field * fields.size) for offset in dict.fromkeys(piece.offsets)
        }
        kind, vector = f"<{len(scalars)} x i{fields.bits}>", "poison"
        for number, scalar in enumerate(scalars.values()):
            vector = code.let(f"insertelement {kind} {vector}, i{fields.bits} {scalar}, i32 {number}")
        vectors.append(code.shuffle(kind, vector, [list(scalars).index(offset) for offset in piece.offsets]))
    return vectors


def is_dense(pieces: list[Piece], fields: Fields) -> bool:
    """Whether each lane has its own elements, and each piece leaves no gaps."""
    return all(_sources(piece, fields) for piece in split(pieces, fields))


def _sources(piece: Piece, fields: Fields) -> list[int] | None:
    """For each element in memory, its place in the fields put end to end."""
    places = [place for field in fields.places(piece) or () for place in field]
    return sorted(range(len(places)), key=places.__getitem__) if sorted(places) == list(range(len(places))) else None


def write(code: Section, pieces: list[Piece], fields: Fields, vectors: list[str]) -> None:
    element = f"i{fields.bits}"
    whole = f"<{len(pieces) * len(pieces[0].offsets)} x {element}>"
    for number, piece in enumerate(split(pieces, fields)):
        lanes = range(number * len(piece.offsets), (number + 1) * len(piece.offsets))
        if sources := _sources(piece, fields):
            parts = [code.shuffle(whole, vector, lanes) for vector in vectors] + ["poison"] * (fields.number == 3)
            joined = code.join(fields.bits, parts, len(lanes))
            data = code.shuffle(f"<{len(parts) * len(lanes)} x {element}>", joined, sources)
            code.store(
                f"<{len(sources)} x {element}>", data, code.at(piece.pointer, min(piece.offsets)), fields.volatile
            )
            continue
        last_at = dict(zip(piece.offsets, lanes, strict=True))
        for lane, offset in sorted((lane, offset) for offset, lane in last_at.items()):
            for field, vector in enumerate(vectors):
                scalar = code.let(f"extractelement {whole} {vector}, i32 {lane}")
                code.store(element, scalar, code.at(piece.pointer, offset + field * fields.size), fields.volatile)
