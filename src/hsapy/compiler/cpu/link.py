"""Turns one ELF object into an image that runs wherever it is mapped.

It reads the few tables itself, since importing pyelftools takes longer than compiling a small kernel.
"""

import struct
from typing import NamedTuple

from hsapy.compiler.jobs import CompileError

_SECTION = struct.Struct("<IIQQQQIIQQ")
_SYMBOL = struct.Struct("<IBBHQQ")
_RELOCATION = struct.Struct("<QIIq")
_PROGRAM_BITS, _SYMBOL_TABLE, _RELOCATIONS = 1, 2, 4
_WRITABLE, _ALLOCATED = 1, 2
_FUNCTION = 2

_RELATIVE_32 = (2, 4, 261)  # R_X86_64_PC32, R_X86_64_PLT32, R_AARCH64_PREL32
_RELATIVE_64 = (24, 260)  # R_X86_64_PC64, R_AARCH64_PREL64
_AARCH64_BRANCH = (282, 283)  # JUMP26, CALL26
_AARCH64_PAGE = 275  # ADR_PREL_PG_HI21
_AARCH64_PAGE_OFFSET = {277: 0, 278: 0, 284: 1, 285: 2, 286: 3, 299: 4}  # *_ABS_LO12_NC, with the operand's scale


class Image(NamedTuple):
    code: bytes  # With its constants. Map it at a multiple of 4096, or on x86-64 of 64.
    symbols: dict[str, int]  # Where each function starts.
    elf: bytes  # The object, with each section's place in the code as its address.


class _Section(NamedTuple):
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


def _read_sections(elf: bytes) -> tuple[int, list[_Section]]:
    """With the offset of their table."""
    (table,), (count,) = struct.unpack_from("<Q", elf, 0x28), struct.unpack_from("<H", elf, 0x3C)
    return table, [_Section(*fields) for fields in _SECTION.iter_unpack(elf[table : table + count * _SECTION.size])]


def placed_at(elf: bytes, base: int, starts: dict[int, int] | None = None) -> bytes:
    """The object with its loaded sections moved up by `base`, and by any `starts`."""
    table, sections = _read_sections(elf)
    moved = bytearray(elf)
    for index, section in enumerate(sections):
        if section.flags & _ALLOCATED:
            address = section.address + base + (starts or {}).get(index, 0)
            _SECTION.pack_into(moved, table + index * _SECTION.size, *section._replace(address=address))
    return bytes(moved)


def link(elf: bytes) -> Image:
    _, sections = _read_sections(elf)

    def contents(section: _Section) -> bytes:
        return elf[section.offset : section.offset + section.size]

    code, starts = bytearray(), {}
    for index, section in enumerate(sections):
        if section.kind == _PROGRAM_BITS and section.flags & (_ALLOCATED | _WRITABLE) == _ALLOCATED:
            code += bytes(-len(code) % max(section.alignment, 1))
            starts[index] = len(code)
            code += contents(section)

    symbol_table = next(section for section in sections if section.kind == _SYMBOL_TABLE)
    strings = contents(sections[symbol_table.link])
    symbols, functions = [], {}
    for name_offset, info, _, home, offset, _ in _SYMBOL.iter_unpack(contents(symbol_table)):
        name = strings[name_offset : strings.index(0, name_offset)].decode()
        symbols.append((name, starts[home] + offset if home in starts else None))
        if info & 0xF == _FUNCTION and home in starts:
            functions[name] = starts[home] + offset

    for section in sections:
        if section.kind == _RELOCATIONS and section.info in starts:
            for offset, kind, symbol, addend in _RELOCATION.iter_unpack(contents(section)):
                name, address = symbols[symbol]
                if address is None:
                    raise CompileError(f"internal error: the code refers to {name!r}, which is not in its image")
                _relocate(code, kind, starts[section.info] + offset, address + addend)
    return Image(bytes(code), functions, placed_at(elf, 0, starts))


def _relocate(code: bytearray, kind: int, place: int, target: int) -> None:
    if kind in _RELATIVE_32 or kind in _RELATIVE_64:
        struct.pack_into("<i" if kind in _RELATIVE_32 else "<q", code, place, target - place)
        return
    if kind in _AARCH64_BRANCH:
        field = (target - place) >> 2 & 0x3FF_FFFF
    elif kind == _AARCH64_PAGE:
        pages = (target >> 12) - (place >> 12)
        field = (pages & 3) << 29 | (pages >> 2 & 0x7_FFFF) << 5
    elif kind in _AARCH64_PAGE_OFFSET:
        field = (target & 0xFFF) >> _AARCH64_PAGE_OFFSET[kind] << 10
    else:
        raise CompileError(f"internal error: the code needs a relocation of type {kind}")
    struct.pack_into("<I", code, place, struct.unpack_from("<I", code, place)[0] | field)
