"""Turns one ELF object into an image that runs wherever it is mapped."""

import struct
from typing import NamedTuple

from hsapy.compiler import elf
from hsapy.compiler.jobs import CompileError

_RELATIVE_32 = (2, 4, 261)  # R_X86_64_PC32, R_X86_64_PLT32, R_AARCH64_PREL32
_RELATIVE_64 = (24, 260)  # R_X86_64_PC64, R_AARCH64_PREL64
_AARCH64_BRANCH = (282, 283)  # JUMP26, CALL26
_AARCH64_PAGE = 275  # ADR_PREL_PG_HI21
_AARCH64_PAGE_OFFSET = {277: 0, 278: 0, 284: 1, 285: 2, 286: 3, 299: 4}  # *_ABS_LO12_NC, with the operand's scale


class Image(NamedTuple):
    code: bytes  # With its constants. Map it at a multiple of 4096, or on x86-64 of 64.
    symbols: dict[str, int]  # Where each function starts.
    elf: bytes  # The object, with each section's place in the code as its address.


def placed_at(data: bytes, base: int, starts: dict[int, int] | None = None) -> bytes:
    """The object with its loaded sections moved up by `base`, and by any `starts`."""
    file, moved = elf.Elf(data), bytearray(data)
    for index, section in enumerate(file.sections):
        if section.flags & elf.ALLOCATED:
            address = section.address + base + (starts or {}).get(index, 0)
            row = file.header.sections_at + index * elf.SECTION.size
            elf.SECTION.pack_into(moved, row, *section._replace(address=address))
    return bytes(moved)


def link(data: bytes) -> Image:
    file, code, starts = elf.Elf(data), bytearray(), {}
    for index, section in enumerate(file.sections):
        if section.kind == elf.PROGRAM_SECTION and section.flags & (elf.ALLOCATED | elf.WRITABLE) == elf.ALLOCATED:
            code += bytes(-len(code) % max(section.alignment, 1))
            starts[index] = len(code)
            code += file.part(section.offset, section.size, "section")

    symbols, functions = [], {}
    for name, kind, _, home, offset, _ in file.symbols(elf.SYMBOL_SECTION):
        symbols.append((name, starts[home] + offset if home in starts else None))
        if kind == elf.FUNCTION_SYMBOL and home in starts:
            functions[name] = starts[home] + offset

    for section in file.sections:
        if section.kind == elf.RELOCATION_SECTION and section.info in starts:
            for offset, kind, symbol, addend in file.relocations(section):
                name, address = symbols[symbol]
                if address is None:
                    raise CompileError(f"internal error: the code refers to {name!r}, which is not in its image")
                _relocate(code, kind, starts[section.info] + offset, address + addend)
    return Image(bytes(code), functions, placed_at(data, 0, starts))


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
