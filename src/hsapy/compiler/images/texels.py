"""IR that loads and stores one element of an image (PRM 7.1.4).

The format is known only when the kernel runs. As on hardware, it alone decides how a register's bits are converted,
whatever type the instruction names. Every branch here depends only on the descriptor, so the lanes of a wave take it
together. The channels take turns in a loop, which keeps the code short.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import reduce

from hsapy.compiler.images import handles, srgb
from hsapy.compiler.images.handles import Channel, Header
from hsapy.compiler.ir import Builder, Value, Variable

_Field = Callable[[str], Value]  # Reads a field of one channel's record.
_Conversion = Callable[[_Field, Value], Value]


class Image:
    """An image handle in a kernel. A depth image has one component, and every other four."""

    def __init__(self, b: Builder, handle: Value, components: int = 4) -> None:
        self.b = b
        self.components = components
        self._handle = handle

    def _read(self, offset: int | Value, bits: int = 32) -> Value:
        return self.b.load("constant", bits, self.b.add(self._handle, offset))

    def header(self, name: str) -> Value:
        return self._read(handles.HEADER_AT + 4 * Header._fields.index(name))

    def size(self, axis: int) -> Value:
        return self.header(Header._fields[axis])

    def address(self, indices: Sequence[Value]) -> Value:
        """Of an element that lies inside the image."""
        b = self.b
        x, *others = indices
        offsets = [b.resize(b.mul(x, self._read(handles.PITCHES_AT)), 64)]
        for axis, index in enumerate(others, 1):
            offsets.append(b.mul(b.resize(index, 64), self._read(handles.PITCHES_AT + 8 * axis, 64)))
        return reduce(b.add, offsets, self._read(handles.DATA_AT, 64))

    # Loading

    def load(self, address: Value) -> list[Value]:
        b = self.b
        words, results = self._load_words(address), self._variables([0] * self.components)
        conversions = {
            handles.NORMALIZED: self._from_normalized,
            handles.SRGB: self._from_srgb,
            handles.HALF: self._from_half,
        }
        with self._each_channel() as field:
            word = words[0]
            for number, other in enumerate(words[1:], 1):
                word = b.select(b.eq(field("word"), number), other, word)
            bits = b.and_(b.lshr(word, field("shift")), field("mask"))
            value = b.sub(b.xor(bits, field("sign")), field("bias"))
            self._rotate(results, self._convert(field, value, conversions))
        return [b.get(result) for result in results]

    def _load_words(self, address: Value) -> list[Value]:
        b, size = self.b, self.header("channel_bytes")
        words = self._variables([0] * self.components)
        with b.when(b.ult(size, 4)):
            even = b.and_(size, 2)
            with b.when(b.ne(even, 0)):
                b.set(words[0], b.resize(b.load("global", 16, address), 32))
            with b.when(b.ne(even, size)):
                last = b.resize(b.load("global", 8, b.add(address, b.resize(even, 64))), 32)
                b.set(words[0], b.or_(b.get(words[0]), b.shl(last, b.shl(even, 3))))
        for least, numbers in self._whole_words():
            with b.when(b.uge(size, least)):
                for number in numbers:
                    b.set(words[number], b.load("global", 32, b.add(address, 4 * number)))
        return [b.get(word) for word in words]

    def _from_normalized(self, field: _Field, value: Value) -> Value:
        b = self.b
        return b.fmax(b.fdiv(b.to_float(value, 32, signed=True), field("scale")), -1.0)

    def _from_srgb(self, _: _Field, value: Value) -> Value:
        return self._look_up(srgb.LINEAR_AT, value, 32)

    def _from_half(self, _: _Field, value: Value) -> Value:
        return self.b.fconvert(self.b.resize(value, 16), 32)

    # Storing

    def store(self, address: Value, values: Sequence[Value], mask: Value) -> None:
        b = self.b
        waiting, words = self._variables(values), self._variables([0] * self.components)
        conversions = {
            handles.NORMALIZED: self._to_normalized,
            handles.SRGB: self._to_srgb,
            handles.HALF: self._to_half,
            handles.INTEGER: self._to_integer,
        }
        with self._each_channel() as field:
            value = b.get(waiting[0])
            self._rotate(waiting, value)
            bits = b.shl(b.and_(self._convert(field, value, conversions), field("store_mask")), field("shift"))
            for number, word in enumerate(words):
                b.set(word, b.or_(b.get(word), b.select(b.eq(field("word"), number), bits, 0)))
        self._store_words(address, [b.get(word) for word in words], mask)

    def _store_words(self, address: Value, words: list[Value], mask: Value) -> None:
        b, size = self.b, self.header("channel_bytes")
        with b.when(b.ult(size, 4)):
            even = b.and_(size, 2)
            with b.when(b.ne(even, 0)):
                b.store("global", address, b.resize(words[0], 16), mask)
            with b.when(b.ne(even, size)):
                last = b.resize(b.lshr(words[0], b.shl(even, 3)), 8)
                b.store("global", b.add(address, b.resize(even, 64)), last, mask)
        for least, numbers in self._whole_words():
            with b.when(b.uge(size, least)):
                for number in numbers:
                    b.store("global", b.add(address, 4 * number), words[number], mask)

    def _clamp_signed(self, field: _Field, value: Value) -> Value:
        b, sign = self.b, field("sign")
        return b.smax(b.smin(value, b.sub(field("mask"), sign)), b.neg(sign))

    def _to_integer(self, field: _Field, value: Value) -> Value:
        b = self.b
        return b.select(b.eq(field("sign"), 0), b.umin(value, field("mask")), self._clamp_signed(field, value))

    def _to_normalized(self, field: _Field, value: Value) -> Value:
        b = self.b
        bits = 64 if self.components == 1 else 32  # An f32 product is too coarse for a 24-bit depth.
        scaled = b.fmul(b.fconvert(value, bits), b.fconvert(field("scale"), bits))
        return self._clamp_signed(field, b.to_integer(b.rint(scaled), 32, signed=True))

    def _to_srgb(self, _: _Field, value: Value) -> Value:
        b = self.b
        cell = b.umin(b.to_integer(b.fmul(value, float(srgb.CELLS)), 32, signed=False), srgb.CELLS)
        level = b.resize(self._look_up(srgb.CELLS_AT, cell, 8), 32)
        rises = b.fge(value, self._look_up(srgb.CEILINGS_AT, level, 32))
        return b.umin(b.add(level, b.resize(rises, 32)), srgb.LEVELS - 1)

    def _to_half(self, _: _Field, value: Value) -> Value:
        return self.b.resize(self.b.fconvert(value, 16), 32)

    # Both ways

    def _whole_words(self) -> list[tuple[int, tuple[int, ...]]]:
        """The words that an element of at least so many bytes has."""
        return [(4, (0,)), (8, (1,)), (16, (2, 3))] if self.components > 1 else [(4, (0,))]

    def _variables(self, values: Sequence[Value | int]) -> list[Variable]:
        variables = [Variable(32, "texel") for _ in values]
        for variable, value in zip(variables, values, strict=True):
            self.b.set(variable, value)
        return variables

    def _rotate(self, variables: list[Variable], last: Value) -> None:
        b = self.b
        for variable, value in zip(variables, [*map(b.get, variables[1:]), last], strict=True):
            b.set(variable, value)

    @contextmanager
    def _each_channel(self) -> Iterator[_Field]:
        b, offset = self.b, Variable(64, "channel")
        b.set(offset, handles.CHANNELS_AT)
        body, after = b.new_block(), b.new_block()
        b.jump(body)
        b.start(body)
        following = b.add(b.get(offset), handles.CHANNEL_BYTES)
        record = b.add(self._handle, b.get(offset))
        yield lambda name: b.load("constant", 32, b.add(record, 4 * Channel._fields.index(name)))
        b.set(offset, following)
        b.branch(b.ult(following, handles.CHANNELS_AT + self.components * handles.CHANNEL_BYTES), body, after)
        b.start(after)

    def _convert(self, field: _Field, value: Value, conversions: Mapping[int, _Conversion]) -> Value:
        b, wanted = self.b, field("conversion")
        (result,) = self._variables([value])
        for code, conversion in conversions.items():
            with b.when(b.eq(wanted, code)):
                b.set(result, conversion(field, value))
        return b.get(result)

    def _look_up(self, table: int, index: Value, bits: int) -> Value:
        b = self.b
        return self._read(b.resize(b.add(b.mul(index, bits // 8), handles.TABLES_AT + table), 64), bits)
