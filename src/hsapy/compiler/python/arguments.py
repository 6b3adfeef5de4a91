"""Loads a kernel's arguments, in a block of their own, since captured ones turn up while the rest is translated."""

from typing import Any

import numpy as np

from hsapy.compiler.ir import Builder, Value
from hsapy.compiler.python.captures import Captures
from hsapy.compiler.python.items import NONE, Array, DType, Item, Number, element_type, part_bits
from hsapy.compiler.python.signature import ArgumentType, ArrayType, NumberType, TupleType


class Arguments:
    def __init__(self, b: Builder, captures: Captures) -> None:
        """It takes the kernel's first block, and leaves `b` at the start of the next."""
        self.size = 0  # In bytes, so far.
        self._b = Builder(b.kernel)
        self._constant = b.constant  # Equal constants must be one value throughout the body.
        self._captures = captures
        self._arrays = 0
        self._captured: dict[int, Array] = {}
        self._print_buffer: Value | None = None
        b.start(b.new_block())
        self._b.jump(b.block)

    def load(self, kind: ArgumentType) -> Item:
        """Load the next argument, laid out as `signature` says."""
        match kind:
            case TupleType():
                return tuple(self.load(element) for element in kind.elements)
            case ArrayType():
                return self._array(kind)
            case NumberType():
                return self._number(np.dtype(kind.dtype), kind.weak)
        return NONE

    def _load_captured(self) -> None:
        """Give words to the captured arguments that have none yet."""
        for found in self._captures.arguments()[len(self._captured) :]:
            kind = ArrayType("u8", 1, True)  # A service's mailbox.
            if isinstance(found, np.ndarray):
                kind = ArrayType(element_type(found.dtype).str, found.ndim, found.strides[-1:] == (found.itemsize,))
            self._captured[id(found)] = self._array(kind)

    def captured(self, found: Any) -> Array:
        self._load_captured()
        return self._captured[id(found)]

    def print_buffer(self) -> Value:
        """Its word comes last, so `finish` gives the load its address."""
        if self._print_buffer is None:
            self._print_buffer = self._b.load("constant", 64, self._b.undefined(64))
        return self._print_buffer

    def finish(self) -> None:
        self._load_captured()
        if self._print_buffer is not None:
            values = self._b.block.values
            values.remove(self._print_buffer)
            self._print_buffer.args = (self._address(self.size), *self._print_buffer.args[1:])
            values.append(self._print_buffer)
            self.size += 8

    def _address(self, offset: int) -> Value:
        return self._b.add(self._b.launch("kernarg"), offset)

    def _word(self) -> Value:
        self.size += 8
        return self._b.load("constant", 64, self._address(self.size - 8))

    def _number(self, dtype: DType, weak: bool) -> Number:
        b, parts = self._b, []
        for index, bits in enumerate(part_bits(dtype)):
            part = b.load("constant", max(bits, 8), self._address(self.size + index * bits // 8))
            parts.append(b.resize(part, bits))
        self.size += max(dtype.itemsize, 8)
        return Number(dtype, tuple(parts), weak)

    def _array(self, kind: ArrayType) -> Array:
        dtype, base = np.dtype(kind.dtype), self._word()
        shape = tuple(self._word() for _ in range(kind.dimensions))
        strides = tuple(self._word() for _ in range(kind.dimensions))
        if kind.contiguous:
            strides = (*strides[:-1], self._constant(64, dtype.itemsize))
        self._arrays += 1
        return Array(dtype, "global", base, shape, strides, frozenset([self._arrays - 1]))
