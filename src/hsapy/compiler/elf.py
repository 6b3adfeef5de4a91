"""The tables of a 64-bit little-endian ELF file. Importing pyelftools takes longer than loading a kernel may."""

import struct
from collections.abc import Iterator
from functools import cached_property
from mmap import mmap

from hsapy.tuples import NamedTuple

IDENTITY = b"\x7fELF\2\1\1"
HEADER = struct.Struct("<7sBB7xHHIQQQIHHHHHH")
SEGMENT = struct.Struct("<IIQQQQQQ")
SECTION = struct.Struct("<IIQQQQIIQQ")
NOTE = struct.Struct("<III")
_SYMBOL = struct.Struct("<IBxHQQ")
_RELOCATION = struct.Struct("<QIIq")

SHARED_OBJECT, CORE = 3, 4  # Kinds of file.
LOAD_SEGMENT, NOTE_SEGMENT, RELRO_SEGMENT = 1, 4, 0x6474E552
PROGRAM_SECTION, SYMBOL_SECTION, RELOCATION_SECTION, DYNAMIC_SYMBOL_SECTION = 1, 2, 4, 11
WRITABLE, ALLOCATED, EXECUTABLE = 1, 2, 4  # A section's flags.
VARIABLE_SYMBOL, FUNCTION_SYMBOL = 1, 2

_MOST_READINGS = 16  # Of each byte, on average. Only names overlap in a sound file.


class Header(NamedTuple):
    identity: bytes
    abi: int
    abi_version: int
    kind: int
    machine: int
    version: int
    entry: int
    segments_at: int
    sections_at: int
    flags: int
    header_bytes: int
    segment_bytes: int
    segment_count: int
    section_bytes: int
    section_count: int
    names_section: int


class Segment(NamedTuple):
    """`file_bytes` at `offset` go to `address`; zeros follow up to `memory_bytes`."""

    kind: int
    flags: int
    offset: int
    address: int
    physical_address: int
    file_bytes: int
    memory_bytes: int
    alignment: int

    @property
    def executable(self) -> bool:
        return bool(self.flags & 1)

    @property
    def writable(self) -> bool:
        return bool(self.flags & 2)


class Section(NamedTuple):
    name: int
    kind: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int
    entry_size: int


class Elf:
    """Each table is read when asked for. One that is unsound raises `error`, whose message begins with `called`."""

    def __init__(self, data: bytes | mmap, called: str = "the file", error: type[Exception] = ValueError) -> None:
        self._data, self._called, self._error = data, called, error
        self._allowance = _MOST_READINGS * len(data)
        if data[: len(IDENTITY)] != IDENTITY:
            raise error(f"{called} is not in the 64-bit ELF format")
        self.header = Header(*HEADER.unpack(self.part(0, HEADER.size, "header")))

    def part(self, offset: int, size: int, name: str) -> bytes:
        self.check_part(offset, size, name)
        self.count_reading(size)
        return self._data[offset : offset + size]

    def check_part(self, offset: int, size: int, name: str) -> None:
        if offset + size > len(self._data):
            raise self._error(f"{self._called} is cut short: its {name} ends past byte {len(self._data)}")

    def count_reading(self, size: int) -> None:
        """Keeps the work in proportion to the file, though its tables may point to the same bytes again and again."""
        self._allowance -= size
        if self._allowance < 0:
            raise self._error(f"{self._called} is damaged: its parts overlap")

    @cached_property
    def segments(self) -> list[Segment]:
        table = self.part(self.header.segments_at, self.header.segment_count * SEGMENT.size, "segment table")
        return list(map(Segment._make, SEGMENT.iter_unpack(table)))

    @cached_property
    def sections(self) -> list[Section]:
        table = self.part(self.header.sections_at, self.header.section_count * SECTION.size, "section table")
        return list(map(Section._make, SECTION.iter_unpack(table)))

    def named_sections(self) -> Iterator[tuple[str, Section]]:
        names = self._strings(self.header.names_section)
        return ((self._name(names, section.name), section) for section in self.sections)

    def symbols(self, kind: int) -> Iterator[tuple[str, int, int, int, int, int]]:
        """Those of the first section of that kind: the name, type, binding, section, value and size of each."""
        if table := next((section for section in self.sections if section.kind == kind), None):
            names = self._strings(table.link)
            for start, info, section, value, size in self._rows(table, _SYMBOL, "symbol table"):
                yield self._name(names, start), info & 15, info >> 4, section, value, size

    def relocations(self, table: Section) -> Iterator[tuple[int, ...]]:
        """The place, type, symbol and addend of each."""
        return self._rows(table, _RELOCATION, "relocation table")

    def notes(self) -> Iterator[tuple[bytes, int, memoryview]]:
        """The owner, type and contents of each."""
        for segment in self.segments:
            if segment.kind == NOTE_SEGMENT:
                rest = memoryview(self.part(segment.offset, segment.file_bytes, "notes"))
                while len(rest) >= NOTE.size:
                    owner_bytes, size, kind = NOTE.unpack_from(rest)
                    start = NOTE.size + (owner_bytes + 3 & -4)
                    yield bytes(rest[NOTE.size :][:owner_bytes]).rstrip(b"\0"), kind, rest[start : start + size]
                    rest = rest[start + (size + 3 & -4) :]

    def _rows(self, table: Section, row: struct.Struct, name: str) -> Iterator[tuple[int, ...]]:
        return row.iter_unpack(self.part(table.offset, table.size - table.size % row.size, name))

    def _strings(self, index: int) -> bytes:
        if index >= len(self.sections):
            raise self._error(f"{self._called} lacks a string table")
        return self.part(self.sections[index].offset, self.sections[index].size, "string table")

    def _name(self, strings: bytes, start: int) -> str:
        name = strings[start : strings.find(0, start)]
        self.count_reading(len(name))
        return name.decode(errors="surrogateescape")
