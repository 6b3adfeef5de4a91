"""BRIG to the model. Only the encoding is checked here; the language's rules are the validator's."""

import struct
from collections.abc import Callable
from typing import Any

from hsapy.compiler.hsail.brig import layouts, model
from hsapy.compiler.hsail.brig.container import check_version, find_sections
from hsapy.compiler.hsail.brig.errors import HsailError
from hsapy.compiler.hsail.brig.layouts import ENTRY_HEADER, WORD, Layout
from hsapy.compiler.hsail.brig.model import Entry, Executable, Operand, Symbol, Variable

_CODE_LAYOUTS = {layout.kind: layout for layout in layouts.DIRECTIVES + layouts.INSTRUCTIONS}
_OPERAND_LAYOUTS = {layout.kind: layout for layout in layouts.OPERAND_LAYOUTS}
_PADDING_KIND = 0
_OPERAND_LIST_AT = 8  # in every instruction
_MAX_OPERAND_DEPTH = 3  # an image in an array in an aggregate


def read_module(data: bytes) -> model.Module:
    """Decode a module, bare or in ELF. Whatever is wrong with it raises `HsailError`."""
    return _Reader(data).module()


class _Reader:
    def __init__(self, data: bytes) -> None:
        self._data, self._code, self._operands = find_sections(data)
        self._position = 0
        self._depth = 0
        # Items do not overlap, so this bounds the work that offsets into the middle of others could cause.
        self._data_left = len(self._data.data)
        self._entries: dict[int, Entry] = {}
        self._items: dict[int, bytes] = {0: b""}
        self._known_operands: dict[int, Operand] = {}
        self._known_lists: dict[int, tuple[Operand, ...]] = {}
        self._known_mnemonics: dict[bytes, dict[str, Any]] = {}
        self._follow: dict[str, Callable[[int], object]] = {
            layouts.TEXT: lambda offset: self._bytes(offset).decode(errors="surrogateescape"),
            layouts.BYTES: self._bytes,
            layouts.OPERAND: lambda offset: self._operand(offset) if offset else None,
            layouts.OPERANDS: self._operand_list,
            layouts.SYMBOL: lambda offset: self._symbol(offset) if offset else None,
            layouts.SYMBOLS: lambda offset: tuple(map(self._symbol, self._offsets(offset))),
        }

    def module(self) -> model.Module:
        # Every entry exists before any is filled in, since operands refer forward to labels.
        for position, layout in self._scan():
            self._position = position
            entry = self._entries[position]
            if layout.model_class is model.Instruction:
                entry.__dict__ = self._instruction_fields(layout)
            else:
                entry.__dict__ = self._directive_fields(layout)
            entry.position = self._position
        return self._nest()

    def _error(self, problem: str) -> HsailError:
        return HsailError(f"malformed BRIG: {problem}", self._position)

    def _scan(self) -> list[tuple[int, Layout]]:
        code, self._position = self._code
        found = []
        while self._position < len(code):
            if self._position + ENTRY_HEADER.size > len(code):
                raise self._error("the entry is cut short")
            size, kind = ENTRY_HEADER.unpack_from(code, self._position)
            layout = _CODE_LAYOUTS.get(kind)
            if layout is None and kind != _PADDING_KIND:
                raise self._error(f"unknown entry kind {kind:#x}")
            if size < (layout or ENTRY_HEADER).size or size % 4 or self._position + size > len(code):
                raise self._error(f"an entry of kind {kind:#x} cannot have {size} bytes")
            if layout:
                found.append((self._position, layout))
                self._entries[self._position] = layout.model_class()
            self._position += size
        return found

    def _fields(self, layout: Layout, section: bytes, offset: int) -> dict[str, Any]:
        fields: dict[str, Any] = dict(layout.fixed)
        numbers = layout.body.unpack_from(section, offset + ENTRY_HEADER.size)
        for (name, _, meaning), number in zip(layout.fields, numbers, strict=True):
            if meaning is None:
                fields[name] = number
            elif isinstance(meaning, str):
                fields[name] = self._follow[meaning](number)
            elif number not in meaning or fields.setdefault(name, meaning[number]) != meaning[number]:
                raise self._error(f"{number} is no valid {name.replace('_', ' ')}")
        return fields

    def _instruction_fields(self, layout: Layout) -> dict[str, Any]:
        code, start = self._code.data, self._position
        operands_at = start + _OPERAND_LIST_AT
        mnemonic = code[start:operands_at] + code[operands_at + WORD.size : start + layout.size]
        fields = self._known_mnemonics.get(mnemonic)
        if fields is None:
            fields = self._known_mnemonics[mnemonic] = self._fields(layout, code, start)
        return {**fields, "operands": self._operand_list(WORD.unpack_from(code, operands_at)[0])}

    def _directive_fields(self, layout: Layout) -> dict[str, Any]:
        fields = self._fields(layout, self._code.data, self._position)
        if layout.model_class is Variable:
            modifier = fields.pop("modifier")
            fields["is_definition"] = bool(modifier & layouts.VARIABLE_DEFINITION)
            fields["is_const"] = bool(modifier & layouts.VARIABLE_CONST)
        return fields

    def _bytes(self, offset: int) -> bytes:
        item = self._items.get(offset)
        if item is None:
            data, first = self._data
            start = offset + WORD.size
            size = int.from_bytes(data[offset:start], "little")
            self._data_left -= size
            if offset < first or offset % 4 or start + size > len(data) or self._data_left < 0:
                raise self._error(f"no data item lies at offset {offset}")
            item = self._items[offset] = data[start : start + size]
        return item

    def _offsets(self, offset: int) -> tuple[int, ...]:
        item = self._bytes(offset)
        if len(item) % WORD.size:
            raise self._error(f"the data item at offset {offset} is no list")
        return struct.unpack(f"<{len(item) // WORD.size}I", item)

    def _symbol(self, offset: int) -> Symbol:
        entry = self._entries.get(offset)
        if not isinstance(entry, Symbol):
            raise self._error(f"an operand refers to code offset {offset}, where no symbol lies")
        return entry

    def _operand_list(self, offset: int) -> tuple[Operand, ...]:
        operands = self._known_lists.get(offset)
        if operands is None:
            operands = self._known_lists[offset] = tuple(map(self._operand, self._offsets(offset)))
        return operands

    def _operand(self, offset: int) -> Operand:
        operand = self._known_operands.get(offset)
        if operand is None:
            self._depth += 1
            if self._depth > _MAX_OPERAND_DEPTH:
                raise self._error("operands are nested too deeply")
            operand = self._known_operands[offset] = self._decode_operand(offset)
            self._depth -= 1
        return operand

    def _decode_operand(self, offset: int) -> Operand:
        section, first = self._operands
        layout = None
        if first <= offset <= len(section) - ENTRY_HEADER.size and offset % 4 == 0:
            size, kind = ENTRY_HEADER.unpack_from(section, offset)
            layout = _OPERAND_LAYOUTS.get(kind)
        if layout is None or not layout.size <= size <= len(section) - offset:
            raise self._error(f"no operand lies at offset {offset}")
        if layout.model_class is model.Wavesize:
            return model.WAVESIZE
        fields = self._fields(layout, section, offset)
        operand: Operand | None = fields["symbol"] if layout.model_class is Symbol else layout.model_class(**fields)
        if operand is None or (isinstance(operand, model.Address) and not _is_well_formed(operand)):
            raise self._error(f"the operand at offset {offset} refers to the wrong kind of entry")
        return operand

    def _nest(self) -> model.Module:
        """Move each executable's arguments and body from the flat list into it."""
        waiting = list(reversed(self._entries.values()))
        top_level = []
        while waiting:
            top_level.append(entry := waiting.pop())
            if isinstance(entry, Executable):
                self._fill_executable(entry, waiting)
        header = next((entry for entry in top_level if not isinstance(entry, model.ANNOTATIONS)), None)
        if not isinstance(header, model.Module):
            raise HsailError("malformed BRIG: the code section does not begin with a module directive")
        check_version("HSAIL", header.major, header.minor)
        index = top_level.index(header)
        header.preamble, header.entries = tuple(top_level[:index]), tuple(top_level[index + 1 :])
        return header

    def _fill_executable(self, executable: Executable, waiting: list[Entry]) -> None:
        self._position = executable.position
        take = executable.__dict__.pop
        output_count, input_count = take("output_count"), take("input_count")
        body_start, body_end = take("body_start"), take("body_end")
        take("first_input")
        arguments = []
        for _ in range(output_count + input_count):
            argument = waiting.pop() if waiting else None
            if not isinstance(argument, Variable) or argument.position >= body_start:
                raise self._error(f"{executable.name!r} lacks some of its arguments")
            arguments.append(argument)
        body = []
        while waiting and waiting[-1].position < body_end:
            body.append(waiting.pop())
        if not executable.position < body_start <= body_end <= len(self._code.data):
            raise self._error(f"the body of {executable.name!r} lies outside the code section")
        executable.outputs, executable.inputs = tuple(arguments[:output_count]), tuple(arguments[output_count:])
        executable.body = tuple(body)


def _is_well_formed(address: model.Address) -> bool:
    return isinstance(address.symbol, Variable | None) and isinstance(address.register, model.Register | None)
