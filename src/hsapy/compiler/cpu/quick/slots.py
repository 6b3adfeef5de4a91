"""Hands out the places in a wave's frame."""

import ctypes
from collections import defaultdict

from hsapy.compiler.cpu.quick.layout import ALIGNMENT, Frame
from hsapy.compiler.ir import Value, Variable
from hsapy.compiler.ir.numbers import ones

SCALAR = 1  # A slot's kind is this, or the width of a vector's elements.


def kind_of(held: Value | Variable) -> int:
    return SCALAR if held.uniform else held.bits


def _rounded(size: int, multiple: int) -> int:
    return size + -size % multiple


class Slots:
    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        self.end = _rounded(ctypes.sizeof(Frame), ALIGNMENT)
        self.free = defaultdict[int, list[int]](list)  # By kind. Whoever takes a slot for a while puts it here after.
        self._unused_scalars: list[int] = []
        self._constants: dict[int, int] = {}

    def new(self, kind: int) -> int:
        """A slot that nothing else has used."""
        start = self.end
        if kind != SCALAR:
            self.end += kind // 8 * self.lanes
            return start
        if not self._unused_scalars:
            self.end += ALIGNMENT
            self._unused_scalars += range(start, self.end, 8)
        return self._unused_scalars.pop()

    def take(self, kind: int) -> int:
        free = self.free[kind]
        return free.pop() if free else self.new(kind)

    def constant(self, value: Value) -> int:
        """An undefined value is 0."""
        pattern = (value.attribute or 0) * (ones(64) if value.bits == 1 else 1)
        return self._constants.setdefault(pattern, -8 * (len(self._constants) + 1))

    def constant_bytes(self) -> bytes:
        """As they lie below the frame."""
        table = b"".join([pattern.to_bytes(8, "little") for pattern in reversed(self._constants)])
        return table.rjust(_rounded(len(table), 64), b"\0")

    def frame_bytes(self) -> int:
        return _rounded(self.end, 64)
