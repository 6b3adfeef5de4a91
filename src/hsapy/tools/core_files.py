"""Reads a GPU core file; `hsapy.abi.core_file` gives the format."""

import json
import mmap
import struct
from typing import BinaryIO, NamedTuple

from ..abi.core_file import OWNER, VERSION, CoreNote
from ..abi.hsa.packets import KernelDispatchPacket
from ..compiler import elf


class CoreFileError(ValueError):
    """The message says what is wrong with the file."""


class Register(NamedTuple):
    name: str
    bits: int
    values: list[int]  # One for each lane, or just one if it is scalar.


class Wave(NamedTuple):
    number: int
    lane: int  # The one that failed.
    registers: list[Register]


def _read_wave(note: bytes) -> Wave:
    fields = json.loads(note)
    registers = [Register(str(name), int(bits), [*map(int, values)]) for name, bits, values in fields["registers"]]
    wave = Wave(int(fields["number"]), int(fields["lane"]), registers)
    for _, bits, values in registers:
        if not 0 < bits <= 64 or not (len(values) == 1 or 0 <= wave.lane < len(values)):
            raise ValueError
    return wave


class CoreFile:
    def __init__(self, file: BinaryIO) -> None:
        try:
            self._data = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
            tables = elf.Elf(self._data)
            notes = {kind: bytes(contents) for owner, kind, contents in tables.notes() if owner == OWNER}
            (self.version,) = struct.unpack("<I", notes[CoreNote.VERSION])
            if self.version <= VERSION:
                report = json.loads(notes[CoreNote.REPORT])
                self.message, self.target = str(report["message"]), str(report["target"])
                self.kernarg_bytes = int(report["kernarg_bytes"])
                self.packet = KernelDispatchPacket.unpack(notes[CoreNote.PACKET])
                self.code: bytes = notes[CoreNote.CODE]
                self.group_memory: bytes | None = notes.get(CoreNote.GROUP_MEMORY)
                self.wave = _read_wave(notes[CoreNote.WAVE]) if CoreNote.WAVE in notes else None
        except KeyError, TypeError, ValueError, OverflowError, RecursionError, OSError, struct.error:
            raise CoreFileError("it is no GPU core file of hsapy's, or is damaged") from None
        if self.version > VERSION:
            raise CoreFileError(f"it has version {self.version}, and this hsapy reads up to version {VERSION}")
        self._loads = [segment for segment in tables.segments if segment.kind == elf.LOAD_SEGMENT]

    def allocations(self) -> list[tuple[int, int]]:
        """The address and size of each."""
        return [(load.address, load.file_bytes) for load in self._loads]

    def read(self, address: int, size: int) -> bytes:
        for load in self._loads:
            if size >= 0 and load.address <= address <= load.address + load.file_bytes - size:
                offset = load.offset + address - load.address
                if offset + size > len(self._data):
                    raise CoreFileError("it has been cut short")
                return self._data[offset : offset + size]
        raise CoreFileError(f"it holds no {size} bytes at {address:#x}")
