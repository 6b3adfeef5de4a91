"""Tells gdb and perf of a kernel's machine code, each by its interface for compilers that run inside a program."""

import os
import struct

from ..abi.hsa.system import Status
from ..compiler.amdgpu.objects.lines import line_ranges
from ..compiler.cpu.link import placed_at
from ..compiler.jobs import Binary
from .client import Client, turn
from .errors import require

_ENTRY = struct.Struct("<QQQQ")  # The next entry, the previous one, an ELF object and its size.
_DESCRIPTOR = struct.Struct("<IIQQ")  # A version, an action, the entry that it concerns, and the first entry.
_REGISTER = 1


def announce(client: Client, name: str, binary: Binary, image: int) -> None:
    with turn:
        _tell_perf(client.syscall("getpid"), name, binary, image)
        _tell_gdb(client, placed_at(binary.elf, image))


def _tell_gdb(client: Client, elf: bytes) -> None:
    descriptor = client.functions["__jit_debug_descriptor"]
    *_, first = _DESCRIPTOR.unpack(client.read(descriptor, _DESCRIPTOR.size))
    entry = client.helper("core_allocate", _ENTRY.size + len(elf))
    require(entry, Status.ERROR_OUT_OF_RESOURCES)
    client.write(entry, _ENTRY.pack(first, 0, entry + _ENTRY.size, len(elf)) + elf)
    if first:
        client.write_word(first + 8, entry)
    client.write(descriptor, _DESCRIPTOR.pack(1, _REGISTER, entry, entry))
    client.helper("__jit_debug_register_code")


def _tell_perf(process: int, name: str, binary: Binary, image: int) -> None:
    """Its map has no place for lines, so the code of each gets a name of its own."""
    entries, covered = [], 0
    for start, end, site in line_ranges(binary.elf):
        entries.append((start, end, f"{name} {os.path.basename(site.file)}:{site.line}" if site.line else name))
        covered = end
    entries.append((covered, len(binary.image), name))
    descriptor = os.open(f"/tmp/perf-{process}.map", os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW, 0o600)
    with open(descriptor, "w", encoding="utf-8") as file:
        for start, end, label in entries:
            file.write(f"{image + start:x} {end - start:x} {label if label.isprintable() else ascii(label)}\n")
