"""Writes a GPU core file; `hsapy.abi.core_file` gives the format."""

import json
import os
import struct
import tempfile
from collections.abc import Iterator
from typing import Any, BinaryIO

from .. import settings
from ..abi.core_file import OWNER, VERSION, CoreNote
from ..abi.records import Failure
from ..compiler import elf
from ..compiler.jobs import Register
from .client import Client, turn
from .code.linking import LoadedKernel
from .linux import PAGE, round_up
from .memory.allocations import TABLE, Allocation
from .places import Locator

_NO_MACHINE = 0
_READ_WRITE = 6
_SEGMENT_LIMIT = 0xFFFE
_PIECE = 2**20


def write_core(client: Client, failure: Failure, loaded: LoadedKernel, report: dict[str, Any]) -> str:
    """Gives a line for the report."""
    source = loaded.kernel.source
    facts = report | {"target": source.target, "kernarg_bytes": loaded.kernel.kernarg_bytes}
    notes = [
        _note(CoreNote.VERSION, struct.pack("<I", VERSION)),
        _note(CoreNote.REPORT, json.dumps(facts).encode()),
        _note(CoreNote.PACKET, bytes(failure.packet)),
        _note(CoreNote.CODE, source.code),
        *(_group_notes(client, failure) if failure.remains else ()),
    ]
    try:
        descriptor, path = tempfile.mkstemp(".gpucore", "hsapy-", settings.core_folder())  # For its owner alone.
        with open(descriptor, "wb") as file, turn:  # Nothing is freed meanwhile.
            held = [block for block in TABLE if isinstance(block, Allocation) and block.mapping]
            nearest = sorted(held, key=lambda block: abs(block.start - failure.address))[: _SEGMENT_LIMIT - 1]
            _write(client, file, b"".join(notes), sorted(nearest, key=lambda block: block.start))
    except OSError as error:
        return f"no core file could be written in {settings.core_folder()!r}: {error.strerror}"
    return f"core file: {path}"


def _group_notes(client: Client, failure: Failure) -> Iterator[bytes]:
    locator, group_bytes = Locator(failure), failure.packet.group_segment_size
    yield _note(CoreNote.GROUP_MEMORY, client.read(failure.remains, group_bytes))
    if (binary := locator.binary()) and binary.registers:
        copy = client.read(failure.remains + group_bytes, binary.register_bytes)
        number, lane = divmod(failure.item + (locator.lanes_past_item() or 0), binary.wave_lanes)
        registers = [[each.name, each.bits, _values(each, copy, binary.wave_lanes)] for each in binary.registers]
        yield _note(CoreNote.WAVE, json.dumps({"number": number, "lane": lane, "registers": registers}).encode())


def _values(register: Register, copy: bytes, lanes: int) -> tuple[int, ...]:
    count = 1 if register.uniform else lanes
    return struct.unpack_from(f"<{count}{'Q' if register.width == 8 else 'I'}", copy, register.offset)


def _note(kind: int, contents: bytes) -> bytes:
    parts = (OWNER + b"\0", contents)
    return elf.NOTE.pack(*map(len, parts), kind) + b"".join(part + bytes(-len(part) % 4) for part in parts)


def _write(client: Client, file: BinaryIO, notes: bytes, blocks: list[Allocation]) -> None:
    count = 1 + len(blocks)
    notes_at = elf.HEADER.size + count * elf.SEGMENT.size
    sizes = (elf.HEADER.size, elf.SEGMENT.size, count)
    headers = [
        elf.HEADER.pack(elf.IDENTITY, 0, 0, elf.CORE, _NO_MACHINE, 1, 0, elf.HEADER.size, 0, 0, *sizes, 0, 0, 0),
        elf.SEGMENT.pack(elf.NOTE_SEGMENT, 0, notes_at, 0, 0, len(notes), 0, 4),
    ]
    end = notes_at + len(notes)
    for block in blocks:
        file.seek(offset := round_up(end, PAGE))
        headers.append(
            elf.SEGMENT.pack(elf.LOAD_SEGMENT, _READ_WRITE, offset, block.start, 0, block.size, block.size, 1)
        )
        _copy(client, block, file)
        end = offset + block.size
    file.truncate(end)
    file.seek(0)
    file.write(b"".join(headers) + notes)


def _copy(client: Client, block: Allocation, file: BinaryIO) -> None:
    """Zeros become holes, which take no room."""
    for start in range(block.start, block.end, _PIECE):
        piece = client.read(start, min(_PIECE, block.end - start))
        if piece == bytes(len(piece)):
            file.seek(len(piece), os.SEEK_CUR)
        else:
            file.write(piece)
