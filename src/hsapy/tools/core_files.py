"""Reads a GPU core file; `hsapy.abi.core_file` gives the format."""

import json
import struct
from typing import Any, BinaryIO, NamedTuple

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile
from elftools.elf.segments import NoteSegment

from ..abi.core_file import OWNER, VERSION, CoreNote
from ..abi.hsa.packets import KernelDispatchPacket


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
        self._file = file
        try:
            segments = list(ELFFile(file).iter_segments())
            notes: dict[Any, Any] = {
                note["n_type"]: note["n_descdata"]
                for segment in segments
                if isinstance(segment, NoteSegment)
                for note in segment.iter_notes()
                if note["n_name"] == OWNER
            }
            (self.version,) = struct.unpack("<I", notes[CoreNote.VERSION])
            if self.version <= VERSION:
                report = json.loads(notes[CoreNote.REPORT])
                self.message, self.target = str(report["message"]), str(report["target"])
                self.kernarg_bytes = int(report["kernarg_bytes"])
                self.packet = KernelDispatchPacket.unpack(notes[CoreNote.PACKET])
                self.code: bytes = notes[CoreNote.CODE]
                self.group_memory: bytes | None = notes.get(CoreNote.GROUP_MEMORY)
                self.wave = _read_wave(notes[CoreNote.WAVE]) if CoreNote.WAVE in notes else None
        except (ELFError, KeyError, TypeError, ValueError, OverflowError, OSError, struct.error):
            raise CoreFileError("it is no GPU core file of hsapy's, or is damaged") from None
        if self.version > VERSION:
            raise CoreFileError(f"it has version {self.version}, and this hsapy reads up to version {VERSION}")
        self._loads: list[Any] = [segment.header for segment in segments if segment["p_type"] == "PT_LOAD"]

    def allocations(self) -> list[tuple[int, int]]:
        """The address and size of each."""
        return [(load.p_vaddr, load.p_filesz) for load in self._loads]

    def read(self, address: int, size: int) -> bytes:
        for load in self._loads:
            if load.p_vaddr <= address <= load.p_vaddr + load.p_filesz - size:
                offset = load.p_offset + address - load.p_vaddr
                if offset + size > self._file.seek(0, 2):
                    raise CoreFileError("it has been cut short")
                self._file.seek(offset)
                return self._file.read(size)
        raise CoreFileError(f"it holds no {size} bytes at {address:#x}")
