"""Finds the three sections of a BRIG module, bare or inside an ELF file."""

import io
from typing import NamedTuple

from hsapy.compiler.hsail.brig.errors import HsailError, VersionError
from hsapy.compiler.hsail.brig.layouts import MAGIC, MODULE_HEADER, SECTION_HEADER, SECTION_NAMES

HEADER_SIZE = MODULE_HEADER.size
_ELF_MAGIC = b"\x7fELF"
_OLD_ELF_SECTIONS = {"hsa_code", ".directives", ".brig_hsa_code", ".brig_directives"}
_OLD_VERSION = "predates HSAIL 1.0 Final, the only version supported; assemble its source again"


class Section(NamedTuple):
    data: bytes
    start: int  # of the first entry


def is_brig(data: bytes) -> bool:
    """Whether `data` is meant as BRIG, though it may be malformed or too old."""
    if not data.startswith(_ELF_MAGIC):
        return data.startswith(MAGIC)
    try:
        _unwrap_elf(data)
    except HsailError as error:
        return isinstance(error, VersionError)
    return True


def module_size(header: bytes) -> int:
    """The size of a bare module, from its first `HEADER_SIZE` bytes."""
    if not header.startswith(MAGIC):
        raise HsailError('not a BRIG module: it does not begin with "HSA BRIG"')
    if len(header) < HEADER_SIZE:
        raise HsailError("the BRIG module is cut short in its header")
    _, major, minor, size, _, _ = MODULE_HEADER.unpack_from(header)
    check_version("BRIG", major, minor)
    return int(size)


def check_version(what: str, major: int, minor: int) -> None:
    if major < 1:
        raise VersionError(f"{what} version {major}.{minor} {_OLD_VERSION}")
    if (major, minor) != (1, 0):
        raise VersionError(f"{what} version {major}.{minor} is not supported; only 1.0 Final is")


def find_sections(data: bytes) -> list[Section]:
    """The data, code and operand sections."""
    if data.startswith(_ELF_MAGIC):
        data = _unwrap_elf(data)
    size = module_size(data)
    if size > len(data):
        raise HsailError(f"the BRIG module is cut short: it has {len(data)} of its {size} bytes")
    count, index = MODULE_HEADER.unpack_from(data)[-2:]
    if count < len(SECTION_NAMES) or index + 8 * count > size:
        raise HsailError("the BRIG module's section index is malformed")
    sections = []
    for number, name in enumerate(SECTION_NAMES):
        start = int.from_bytes(data[index + 8 * number : index + 8 * number + 8], "little")
        name_start = start + SECTION_HEADER.size
        if name_start > size:
            raise HsailError(f"BRIG section {name.decode()} lies outside the module")
        length, header_length, name_length = SECTION_HEADER.unpack_from(data, start)
        fits = SECTION_HEADER.size + name_length <= header_length <= length <= size - start
        if not fits or header_length % 4 or data[name_start : name_start + name_length] != name:
            raise HsailError(f"the header of BRIG section {name.decode()} is malformed")
        sections.append(Section(data[start : start + length], header_length))
    return sections


def _unwrap_elf(data: bytes) -> bytes:
    from elftools.elf.elffile import ELFFile  # slow to import, and bare modules are the rule

    try:
        headers = {section.name: section.header for section in ELFFile(io.BytesIO(data)).iter_sections()}
    except Exception as error:  # pyelftools lets errors of many kinds through
        raise HsailError(f"the ELF container is malformed: {error}") from None
    if header := headers.get(".brig"):
        return data[header.sh_offset : header.sh_offset + header.sh_size]
    if _OLD_ELF_SECTIONS & headers.keys():
        raise VersionError(f"this BRIG is of HSAIL 0.9x or 1.0 Provisional, which {_OLD_VERSION}")
    raise HsailError("the ELF file has no .brig section")
