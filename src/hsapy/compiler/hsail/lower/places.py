"""What an address operand leads to: memory, or the registers that stand in for an arg or spill variable."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple, cast

from hsapy.compiler.hsail.brig import model
from hsapy.compiler.hsail.lower.context import Context
from hsapy.compiler.hsail.lower.frames import Frame
from hsapy.compiler.ir import Builder, Space, Value, Variable
from hsapy.compiler.ir.numbers import ones
from hsapy.compiler.routines.flat import access_flat

_SPACES: dict[str, Space] = {
    "flat": "global",
    "global": "global",
    "readonly": "constant",
    "kernarg": "constant",
    "group": "group",
    "private": "private",
    "spill": "private",
    "arg": "private",
}


class Memory(NamedTuple):
    b: Builder
    space: Space
    base: Value
    offset: int = 0
    apertures: Collection[Space] = ()  # Where else a flat address may lead.

    def address(self, offset: int = 0) -> Value:
        offset += self.offset
        return self.b.add(self.base, offset) if offset else self.base

    def access(self, action: Callable[[Space, Value, Value], Value | None], offset: int = 0) -> Value:
        """Call `action(space, address, mask)`, and give what it gives."""
        if self.apertures:
            return cast(Value, access_flat(self.b, self.address(offset), self.b.true, action, self.apertures))
        return cast(Value, action(self.space, self.address(offset), self.b.true))

    def load(self, offset: int, bits: int) -> Value:
        return self.access(lambda space, address, mask: self.b.load(space, bits, address, mask), offset)

    def store(self, offset: int, value: Value) -> None:
        self.access(lambda space, address, mask: self.b.store(space, address, value, mask), offset)


class Cells(NamedTuple):
    """Variables of one width, seen as bytes. An access past their end, which is undefined, wraps around."""

    b: Builder
    cells: Sequence[Variable]
    offset: int = 0

    def load(self, offset: int, bits: int) -> Value:
        b, (cell, shift) = self.b, self._find(offset)
        if shift + bits > cell.bits:
            return b.pack(self.load(offset, bits // 2), self.load(offset + bits // 16, bits // 2))
        return b.resize(b.lshr(b.get(cell), shift) if shift else b.get(cell), bits)

    def store(self, offset: int, value: Value) -> None:
        b, (cell, shift) = self.b, self._find(offset)
        if shift + value.bits > cell.bits:
            self.store(offset, b.low(value))
            self.store(offset + value.bits // 16, b.high(value))
        elif value.bits == cell.bits:
            b.set(cell, value)
        else:
            kept = b.and_(b.get(cell), ~(ones(value.bits) << shift))
            b.set(cell, b.or_(kept, b.shl(b.resize(value, cell.bits), shift)))

    def _find(self, offset: int) -> tuple[Variable, int]:
        index, shift = divmod(8 * (self.offset + offset), self.cells[0].bits)
        return self.cells[index % len(self.cells)], shift


def cells_of(frame: Frame, variable: model.Variable) -> list[Variable]:
    bits = min(variable.type.bits, 64) if variable.size < 4 or variable.type.bits > 32 else 32
    name = variable.name[1:]
    return [frame.variable((variable, at), bits, f"{name}_{at}") for at in range(0, variable.size, bits // 8)]


def reference_to(frame: Frame, formal: model.Variable) -> Variable:
    """Holds the private address of an argument that is passed by reference."""
    return frame.variable(formal, 32, formal.name[1:])


def place_of(t: Context, segment: str, operand: model.Operand) -> Memory | Cells:
    symbol, _, offset = cast(model.Address, operand)
    if symbol and segment in ("arg", "spill") and symbol not in t.usage(t.frame.function).in_memory:
        return Cells(t.b, cells_of(t.frame, symbol), offset)
    return memory_at(t, segment, operand)


def memory_at(t: Context, segment: str, operand: model.Operand) -> Memory:
    symbol, register, offset = cast(model.Address, operand)
    space = _SPACES[segment]
    bits = 32 if space in ("group", "private") else 64
    base, start = _locate(t, t.program.resolve(symbol)) if symbol else (None, 0)
    if register:
        index = t.read(register, bits)
        base = t.b.add(base, index) if base else index
    apertures = t.flat_spaces if segment == "flat" else ()
    return Memory(t.b, space, base or t.b.constant(bits, 0), start + offset, apertures)


def _locate(t: Context, variable: model.Variable) -> tuple[Value | None, int]:
    """Its address in its segment, as a value and a number to add."""
    if variable in t.finalized.slots:
        return t.b.symbol(t.finalized.slots[variable]), 0
    if variable not in t.layout.offsets:
        return t.b.get(reference_to(t.frame, variable)), 0
    offset = t.layout.offsets[variable]
    if variable.segment == "kernarg":
        return t.b.launch("kernarg"), offset
    on_stack = t.frame.recursive and variable.segment != "group" and variable not in t.program.home
    return t.b.get(t.frame.base) if on_stack else None, offset
