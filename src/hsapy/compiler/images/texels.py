"""IR that loads and stores one element of an image (PRM 7.1.4).

The format is known only when the kernel runs. Every branch here depends on the descriptor alone, so the lanes of a
wave take it together. `kind` is that of the instruction's type: "u", "s" or "f".
"""

from collections.abc import Callable, Sequence
from functools import reduce

from hsapy.compiler.images import handles, srgb
from hsapy.compiler.images.handles import Channel, Header
from hsapy.compiler.ir import Builder, Value, Variable

_ALPHA = 3
_Conversion = Callable[[int, Value], Value]  # Takes the channel's number and its value.


class Image:
    """An image handle in a kernel."""

    def __init__(self, b: Builder, handle: Value, kind: str = "u", components: int = 4) -> None:
        self.b = b
        self.kind = kind
        self.channels = range(components)
        self._handle = handle

    def _read(self, offset: int | Value, bits: int = 32) -> Value:
        return self.b.load("constant", bits, self.b.add(self._handle, offset))

    def header(self, name: str) -> Value:
        return self._read(handles.HEADER_AT + 4 * Header._fields.index(name))

    def size(self, axis: int) -> Value:
        return self.header(Header._fields[axis])

    def channel(self, channel: int, name: str) -> Value:
        return self._read(handles.CHANNELS_AT + channel * handles.CHANNEL_BYTES + 4 * Channel._fields.index(name))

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
        words = self._load_words(address)
        values = [self._extract(channel, words) for channel in self.channels]
        if self.kind == "f":
            values = self._convert(values, self._from_normalized, self._from_srgb, self._from_half)
        # Only alpha has a default other than 0.
        return [b.or_(value, self.channel(n, "default")) if n == _ALPHA else value for n, value in enumerate(values)]

    def _load_words(self, address: Value) -> list[Value]:
        b, size = self.b, self.header("channel_bytes")
        words = [Variable(32, "texel") for _ in self.channels]
        for word in words:
            b.set(word, 0)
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

    def _whole_words(self) -> list[tuple[int, tuple[int, ...]]]:
        """The words that an element of at least so many bytes has."""
        return [(4, (0,)), (8, (1,)), (16, (2, 3))] if len(self.channels) > 1 else [(4, (0,))]

    def _extract(self, channel: int, words: list[Value]) -> Value:
        b, word = self.b, words[channel]
        for number in range(min(channel, 2)):  # Past the second word, a channel has the word of its own number.
            word = b.select(b.eq(self.channel(channel, "word"), number), words[number], word)
        bits = b.and_(b.lshr(word, self.channel(channel, "shift")), self.channel(channel, "mask"))
        if self.kind == "u":
            return bits
        sign = self.channel(channel, "sign")
        return b.sub(b.xor(bits, sign), sign)

    def _from_normalized(self, channel: int, value: Value) -> Value:
        b = self.b
        return b.fmax(b.fdiv(b.to_float(value, 32, signed=True), self.channel(channel, "scale")), -1.0)

    def _from_srgb(self, channel: int, value: Value) -> Value:
        return self._from_normalized(channel, value) if channel == _ALPHA else self._look_up(srgb.LINEAR_AT, value, 32)

    def _from_half(self, _: int, value: Value) -> Value:
        return self.b.fconvert(self.b.resize(value, 16), 32)

    # Storing

    def store(self, address: Value, values: Sequence[Value], mask: Value) -> None:
        b = self.b
        if self.kind == "f":
            values = self._convert(values, self._to_normalized, self._to_srgb, self._to_half)
        else:
            values = [self._saturate(channel, value) for channel, value in enumerate(values)]
        words, size = self._merge(values), self.header("channel_bytes")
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

    def _merge(self, values: Sequence[Value]) -> list[Value]:
        b = self.b
        words = [
            b.shl(b.and_(value, self.channel(channel, "store_mask")), self.channel(channel, "shift"))
            for channel, value in enumerate(values)
        ]
        for number in range(min(len(words), 2)):
            parts = [b.select(b.eq(self.channel(n, "word"), number), words[n], 0) for n in self.channels[number:]]
            words[number] = reduce(b.or_, parts)
        return words

    def _saturate(self, channel: int, value: Value) -> Value:
        b, mask = self.b, self.channel(channel, "mask")
        if self.kind == "u":
            return b.umin(value, mask)
        sign = self.channel(channel, "sign")
        return b.smax(b.smin(value, b.sub(mask, sign)), b.neg(sign))

    def _to_normalized(self, channel: int, value: Value) -> Value:
        b = self.b
        bits = 64 if len(self.channels) == 1 else 32  # An f32 product is too coarse for a 24-bit depth.
        scaled = b.fmul(b.fconvert(value, bits), b.fconvert(self.channel(channel, "scale"), bits))
        return self._saturate(channel, b.to_integer(b.rint(scaled), 32, signed=True))

    def _to_srgb(self, channel: int, value: Value) -> Value:
        if channel == _ALPHA:
            return self._to_normalized(channel, value)
        b = self.b
        cell = b.umin(b.to_integer(b.fmul(value, float(srgb.CELLS)), 32, signed=False), srgb.CELLS)
        level = b.resize(self._look_up(srgb.CELLS_AT, cell, 8), 32)
        rises = b.fge(value, self._look_up(srgb.CEILINGS_AT, level, 32))
        return b.umin(b.add(level, b.resize(rises, 32)), srgb.LEVELS - 1)

    def _to_half(self, _: int, value: Value) -> Value:
        return self.b.resize(self.b.fconvert(value, 16), 32)

    # Both ways

    def _look_up(self, table: int, index: Value, bits: int) -> Value:
        b = self.b
        return self._read(b.resize(b.add(b.mul(index, bits // 8), handles.TABLES_AT + table), 64), bits)

    def _convert(
        self, values: Sequence[Value], normalized: _Conversion, curved: _Conversion, half: _Conversion
    ) -> list[Value]:
        b, wanted = self.b, self.header("conversion")
        conversions = {handles.NORMALIZED: normalized}
        if len(values) > 1:  # Depths are neither.
            conversions |= {handles.SRGB: curved, handles.HALF: half}
        results = [Variable(32, "channel") for _ in values]
        for result, value in zip(results, values, strict=True):
            b.set(result, value)
        for code, conversion in conversions.items():
            with b.when(b.eq(wanted, code)):
                for channel, value in enumerate(values):
                    b.set(results[channel], conversion(channel, value))
        return [b.get(result) for result in results]
