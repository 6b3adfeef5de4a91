"""Reads and writes the fields of `%launch` and `%slice`."""

import ctypes

from hsapy.abi.launch import Launch, Slice
from hsapy.compiler.cpu.optimised.section import Section


def _place(code: Section, structure: type[ctypes.Structure], name: str, index: int) -> tuple[str, str]:
    kind = dict(structure._fields_)[name]
    size = ctypes.sizeof(kind._type_ if issubclass(kind, ctypes.Array) else kind)
    offset = getattr(structure, name).offset + index * size
    return f"i{8 * size}", code.let(f"getelementptr i8, ptr %{structure.__name__.lower()}, i64 {offset}")


def launch(code, name, index=0):
    kind, place = _place(code, Launch, name, index)
    return code.let(f"load {kind}, ptr {place}")


def slice_(code, name):
    kind, place = _place(code, Slice, name, 0)
    return code.let(f"load {kind}, ptr {place}")


def set_slice(code, name, value, index=0):
    kind, place = _place(code, Slice, name, index)
    code.do(f"store volatile {kind} {value}, ptr {place}")
