"""The state of one translation, which every inlined function shares."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hsapy.abi.launch import GROUP_LIMIT, Trap
from hsapy.compiler.ir import Block, Builder, Kernel, Space, Value
from hsapy.compiler.jobs import Site
from hsapy.compiler.python.captures import Captures
from hsapy.compiler.python.errors import Unsupported
from hsapy.compiler.python.items import Array, DType, Item, Number, element_type, part_bits
from hsapy.compiler.python.language import WAVE_SIZE
from hsapy.compiler.python.signature import ArgumentType, ArrayType, NumberType, Piece, TupleType

MEMORY_LIMITS: dict[Space, int] = {"group": GROUP_LIMIT, "private": 65536}
STEP_LIMIT = 200_000


class Emitter:
    def __init__(self, name: str, captures: Captures, checked: bool) -> None:
        self.kernel = Kernel(name, wave_size=WAVE_SIZE, form="lane")
        self.b = Builder(self.kernel)
        self.captures = captures
        self.checked = checked
        self.wrapping = False  # Whether only the low bits of the current operation's result will be used.
        self.site = Site()
        self.inlining: list[object] = []
        self.definitions: dict[object, Any] = {}
        self.memory: dict[Space, int] = {"group": 0, "private": 0}
        self.written: set[int] = set()
        self.formats: dict[tuple[Piece, ...], int] = {}
        self.kernarg_bytes = 0
        self._arrays = 0
        self._steps = 0
        self._site_numbers: dict[Site, int] = {}
        # Arguments are loaded in a block of their own, since captured ones turn up later.
        self._prologue = Builder(self.kernel)
        self.b.start(self.b.new_block())
        self._prologue.jump(self.b.block)
        self._captured: dict[int, Array] = {}
        self._print_buffer: Value | None = None

    def locate(self, site: Site) -> None:
        self.site = site
        if site not in self._site_numbers:
            self.b.locate(site)
            self._site_numbers[site] = self.b.site
        self.b.site = self._site_numbers[site]

    def count_step(self) -> None:
        self._steps += 1
        if self._steps > STEP_LIMIT:
            raise Unsupported(f"the kernel has over {STEP_LIMIT} expressions once its helpers are inlined")

    def checkpoint(self) -> Callable[[], None]:
        """Gives a function that takes back the blocks and memory added from now on."""
        blocks, memory = len(self.kernel.blocks), dict(self.memory)

        def rewind() -> None:
            del self.kernel.blocks[blocks:]
            self.memory = dict(memory)

        return rewind

    def discard(self, blocks: Sequence[Block]) -> None:
        """Take out blocks that were made since the last checkpoint, and that nothing leads to."""
        self.kernel.blocks[:] = [block for block in self.kernel.blocks if block not in blocks]

    # Exceptions

    def trap(self, kind: Trap, failed: Value, text: str, details: tuple[Value, ...] = ()) -> None:
        if failed is not self.b.false:
            site = self.site
            self.locate(site._replace(text=text))
            self.b.trap(kind, failed, details)
            self.locate(site)

    def throw(self, failed: Value, exception: type[BaseException], message: str) -> None:
        self.trap(Trap.RAISE, failed, f"{exception.__name__}: {message}")

    def check(self, failed: Value, exception: type[BaseException], message: str) -> None:
        """An exception that `checked=False` drops."""
        if self.checked:
            self.throw(failed, exception, message)

    # Memory and arguments

    def allocate(self, space: Space, size: int) -> int:
        offset = self.memory[space]
        self.memory[space] += size + -size % 16
        if self.memory[space] > MEMORY_LIMITS[space]:
            raise Unsupported(f"{space} arrays take {self.memory[space]} bytes; the limit is {MEMORY_LIMITS[space]}")
        return offset

    def argument(self, kind: ArgumentType, none: Item) -> Item:
        """Load the next argument, laid out as `signature` says."""
        match kind:
            case TupleType():
                return tuple(self.argument(element, none) for element in kind.elements)
            case ArrayType():
                return self._array(kind)
            case NumberType():
                return self._number(np.dtype(kind.dtype), kind.weak)
        return none

    def load_captured(self) -> None:
        """Give words to the captured arguments that have none yet."""
        for found in self.captures.arguments()[len(self._captured) :]:
            kind = ArrayType("u8", 1, True)  # A service's mailbox.
            if isinstance(found, np.ndarray):
                kind = ArrayType(element_type(found.dtype).str, found.ndim, found.strides[-1:] == (found.itemsize,))
            self._captured[id(found)] = self._array(kind)

    def captured(self, found: Any) -> Array:
        self.load_captured()
        return self._captured[id(found)]

    def print_buffer(self) -> Value:
        """Its word comes last, so `finish` gives the load its address."""
        if self._print_buffer is None:
            self._print_buffer = self._prologue.load("constant", 64, self._prologue.undefined(64))
        return self._print_buffer

    def finish(self) -> None:
        self.load_captured()
        if self._print_buffer is not None:
            values = self._prologue.block.values
            values.remove(self._print_buffer)
            self._print_buffer.args = (self._address(self.kernarg_bytes), *self._print_buffer.args[1:])
            values.append(self._print_buffer)
            self.kernarg_bytes += 8

    def _address(self, offset: int) -> Value:
        return self._prologue.add(self._prologue.launch("kernarg"), offset)

    def _word(self) -> Value:
        self.kernarg_bytes += 8
        return self._prologue.load("constant", 64, self._address(self.kernarg_bytes - 8))

    def _number(self, dtype: DType, weak: bool) -> Number:
        b, parts = self._prologue, []
        for index, bits in enumerate(part_bits(dtype)):
            part = b.load("constant", max(bits, 8), self._address(self.kernarg_bytes + index * bits // 8))
            parts.append(b.resize(part, bits))
        self.kernarg_bytes += max(dtype.itemsize, 8)
        return Number(dtype, tuple(parts), weak)

    def _array(self, kind: ArrayType) -> Array:
        dtype, base = np.dtype(kind.dtype), self._word()
        shape = tuple(self._word() for _ in range(kind.dimensions))
        strides = tuple(self._word() for _ in range(kind.dimensions))
        if kind.contiguous:
            strides = (*strides[:-1], self.b.constant(64, dtype.itemsize))
        self._arrays += 1
        return Array(dtype, "global", base, shape, strides, frozenset([self._arrays - 1]))
