"""Reads and writes the fields of `%launch` and `%slice`."""

from hsapy.abi.launch import GATHERING, Launch, Slice
from hsapy.compiler.cpu.fields import locate, read, write
from hsapy.compiler.section import Section


def launch(code: Section, name: str, index: int = 0) -> str:
    code.do(read(result := code.name(), Launch, name, index))
    return result


def slice_(code: Section, name: str) -> str:
    code.do(read(result := code.name(), Slice, name))
    return result


def set_slice(code: Section, name: str, value: object, index: int = 0) -> None:
    code.do(write(Slice, name, value, index, tag=code.name()[1:]))


def note_gathering(code: Section, low_addresses: str, lanes: int) -> None:
    """From these a fault's handler finds the lane."""
    code.store(f"<{lanes} x i32>", low_addresses, code.at("%slice", locate(Slice, "addresses")[1]), "volatile")
    set_slice(code, "base", GATHERING)
