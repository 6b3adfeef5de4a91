"""Reads and writes a whole wave's data, given one pointer and where each lane is from it."""

from collections.abc import Sequence
from typing import NamedTuple

from hsapy.compiler.cpu.optimised.accesses.scattered import Fields, read_lanes, write_lanes
from hsapy.compiler.section import Section

PAGE = 4096  # The smallest.
_SMALLEST_PIECE = 8
_SPARSEST = 4  # A piece is read whole, gaps and all, if at least one element in so many is wanted.


class Piece(NamedTuple):
    """Some neighbouring lanes, and their first field's offsets in bytes."""

    pointer: str
    offsets: Sequence[int]

    def places(self, fields: Fields) -> list[list[int]] | None:
        """For each field and lane, the number of its element from the lowest one; None if they are not in step."""
        lowest, size = min(self.offsets), fields.size
        if any((offset - lowest) % size for offset in self.offsets):
            return None
        return [[(offset - lowest) // size + field for offset in self.offsets] for field in range(fields.number)]

    def is_run(self, fields: Fields) -> bool:
        step = fields.size * fields.number
        return all(offset == self.offsets[0] + lane * step for lane, offset in enumerate(self.offsets))

    def pointers(self, code: Section) -> list[str]:
        distinct = {offset: code.at(self.pointer, offset) for offset in dict.fromkeys(self.offsets)}
        return [distinct[offset] for offset in self.offsets]


def split(pieces: list[Piece], fields: Fields) -> list[Piece]:
    """Halve all pieces until each is simple, or as small as a register."""
    while len(pieces[0].offsets) > _SMALLEST_PIECE:
        if all(len(set(piece.offsets)) == 1 or (fields.number == 1 and piece.is_run(fields)) for piece in pieces):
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
    places = piece.places(fields)
    if places and len(set(piece.offsets)) > 1 and max(places[-1]) < _SPARSEST * len(piece.offsets):
        kind = f"<{max(places[-1]) + 1} x i{fields.bits}>"
        whole = code.load(kind, code.at(piece.pointer, min(piece.offsets)), fields.volatile)
        return [code.shuffle(kind, whole, field) for field in places]
    return read_lanes(code, piece.pointers(code), fields)


def is_dense(pieces: list[Piece], fields: Fields) -> bool:
    """Whether each lane has its own elements, and each piece leaves no gaps."""
    return all(_sources(piece, fields) for piece in split(pieces, fields))


def _sources(piece: Piece, fields: Fields) -> list[int] | None:
    """For each element in memory, its place in the fields put end to end."""
    places = [place for field in piece.places(fields) or () for place in field]
    return sorted(range(len(places)), key=places.__getitem__) if sorted(places) == list(range(len(places))) else None


def write(code: Section, pieces: list[Piece], fields: Fields, vectors: list[str]) -> None:
    element = f"i{fields.bits}"
    whole = f"<{len(pieces) * len(pieces[0].offsets)} x {element}>"
    for number, piece in enumerate(split(pieces, fields)):
        lanes = range(number * len(piece.offsets), (number + 1) * len(piece.offsets))
        parts = [code.shuffle(whole, vector, lanes) for vector in vectors]
        if sources := _sources(piece, fields):
            parts += ["poison"] * (fields.number == 3)
            data = code.shuffle(
                f"<{len(parts) * len(lanes)} x {element}>", code.join(fields.bits, parts, len(lanes)), sources
            )
            code.store(
                f"<{len(sources)} x {element}>", data, code.at(piece.pointer, min(piece.offsets)), fields.volatile
            )
        else:
            write_lanes(code, piece.pointers(code), fields, parts)


def read_masked(code: Section, pointer: str, kind: str, mask: str) -> str:
    """`mask` has its type before it."""
    return code.let(f"call {kind} @llvm.masked.load(ptr align 1 {pointer}, {mask}, {kind} zeroinitializer)")


def write_masked(code: Section, pointer: str, kind: str, mask: str, data: str) -> None:
    code.do(f"call void @llvm.masked.store({kind} {data}, ptr align 1 {pointer}, {mask})")


def on_one_page(code: Section, address: str, size: int) -> str:
    """Then reading all of those bytes is as safe as reading any."""
    return code.let(f"icmp ule i64 {code.let(f'and i64 {address}, {PAGE - 1}')}, {PAGE - size}")
