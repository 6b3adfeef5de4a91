"""The model to bare BRIG."""

import struct
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from hsapy.compiler.hsail.brig import layouts, model
from hsapy.compiler.hsail.brig.layouts import ENTRY_HEADER, MODULE_HEADER, SECTION_HEADER, WORD, Layout
from hsapy.compiler.hsail.brig.model import Entry, Executable, Instruction, Module, Operand, Symbol, Variable

_SECTION_ALIGNMENT = 16
_NAME_SLACK = bytes(7)  # HSAILasm counts the padding of its C structure as part of a section's header
_ALL_LAYOUTS = layouts.DIRECTIVES + layouts.INSTRUCTIONS + layouts.OPERAND_LAYOUTS
_LAYOUTS = {(layout.model_class, *layout.fixed.values()): layout for layout in _ALL_LAYOUTS}
_CODES = {
    id(field.meaning): {value: code for code, value in field.meaning.items()}
    for layout in _ALL_LAYOUTS
    for field in layout.fields
    if isinstance(field.meaning, Mapping)
}


def write_module(module: Module) -> bytes:
    """Encode a module that the validator has passed."""
    return _Writer(module).encode()


def _layout(entry: Entry) -> Layout:
    if isinstance(entry, Instruction):
        return _LAYOUTS[Instruction, entry.format]
    if isinstance(entry, Executable):
        return _LAYOUTS[Executable, entry.kind]
    return _LAYOUTS[type(entry),]


def _flatten(module: Module) -> Iterator[Entry]:
    for entry in (*module.preamble, module, *module.entries):
        yield entry
        if isinstance(entry, Executable):
            yield from (*entry.outputs, *entry.inputs, *entry.body)


def _padded(data: bytes | bytearray, alignment: int) -> bytes:
    return bytes(data) + bytes(-len(data) % alignment)


def _section_header(name: bytes, size: int) -> bytes:
    padded_name = _padded(name + _NAME_SLACK, WORD.size)
    return SECTION_HEADER.pack(size, SECTION_HEADER.size + len(padded_name), len(name)) + padded_name


class _Writer:
    def __init__(self, module: Module) -> None:
        self._sections = [bytearray(_section_header(name, 0)) for name in layouts.SECTION_NAMES]
        self._data, self._code, self._operands = self._sections
        self._items: dict[bytes, int] = {}
        self._operand_offsets: dict[bytes, int] = {}
        self._offsets: dict[Entry, int] = {}
        offset = len(self._code)
        for entry in _flatten(module):
            self._offsets[entry] = offset
            offset += _layout(entry).size
        self._canonical = model.canonical_symbols(module)
        self._place: dict[str, Callable[[Any], int]] = {
            layouts.TEXT: lambda text: self._item(text.encode(errors="surrogateescape")),
            layouts.BYTES: self._item,
            layouts.OPERAND: lambda operand: 0 if operand is None else self._operand(operand),
            layouts.OPERANDS: lambda operands: self._list(map(self._operand, operands)),
            layouts.SYMBOL: lambda symbol: 0 if symbol is None else self._symbol(symbol),
            layouts.SYMBOLS: lambda symbols: self._list(map(self._symbol, symbols)),
        }

    def encode(self) -> bytes:
        for entry in self._offsets:
            self._code += self._pack(_layout(entry), entry, self._derived_fields(entry))
        index = struct.Struct(f"<{len(self._sections)}Q")
        starts, blocks = [], []
        size = len(_padded(bytes(MODULE_HEADER.size + index.size), _SECTION_ALIGNMENT))
        for name, section in zip(layouts.SECTION_NAMES, self._sections, strict=True):
            header = _section_header(name, len(section))
            section[: len(header)] = header
            starts.append(size)
            blocks.append(_padded(section, _SECTION_ALIGNMENT))
            size += len(blocks[-1])
        header = MODULE_HEADER.pack(layouts.MAGIC, 1, 0, size, len(starts), MODULE_HEADER.size) + index.pack(*starts)
        return b"".join([_padded(header, _SECTION_ALIGNMENT), *blocks])

    def _derived_fields(self, entry: Entry) -> dict[str, object]:
        """The fields that BRIG has and the model does not."""
        if isinstance(entry, Variable):
            definition, const = layouts.VARIABLE_DEFINITION, layouts.VARIABLE_CONST
            return {"modifier": definition * entry.is_definition | const * entry.is_const}
        if not isinstance(entry, Executable):
            return {}
        first_input = self._end((entry, *entry.outputs)[-1])
        body_start = self._end((entry, *entry.outputs, *entry.inputs)[-1])
        return {
            "output_count": len(entry.outputs),
            "input_count": len(entry.inputs),
            "first_input": first_input,
            "body_start": body_start,
            "body_end": self._end(entry.body[-1]) if entry.body else body_start,
        }

    def _end(self, entry: Entry) -> int:
        return self._offsets[entry] + _layout(entry).size

    def _pack(self, layout: Layout, item: object, derived: dict[str, object]) -> bytes:
        numbers = []
        for name, _, meaning in layout.fields:
            value = derived[name] if name in derived else getattr(item, name)
            if isinstance(meaning, str):
                value = self._place[meaning](value)
            elif meaning is not None:
                value = _CODES[id(meaning)][value]
            numbers.append(value)
        return ENTRY_HEADER.pack(layout.size, layout.kind) + layout.body.pack(*numbers)

    def _item(self, data: bytes) -> int:
        if data not in self._items:
            self._items[data] = len(self._data)
            self._data += WORD.pack(len(data)) + _padded(data, WORD.size)
        return self._items[data]

    def _list(self, offsets: Iterable[int]) -> int:
        return self._item(b"".join(map(WORD.pack, offsets)))

    def _symbol(self, symbol: Symbol) -> int:
        return self._offsets[self._canonical.get(symbol, symbol)]

    def _operand(self, operand: Operand) -> int:
        if isinstance(operand, Symbol):
            packed = self._pack(_LAYOUTS[Symbol,], operand, {"symbol": operand})
        else:
            packed = self._pack(_LAYOUTS[type(operand),], operand, {})
        if packed not in self._operand_offsets:
            self._operand_offsets[packed] = len(self._operands)
            self._operands += packed
        return self._operand_offsets[packed]
