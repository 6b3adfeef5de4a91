"""Indexing, slicing, loads and stores."""

import math
from collections.abc import Sequence
from dataclasses import replace

from hsapy.abi.launch import Trap
from hsapy.compiler.ir import Space, Value
from hsapy.compiler.ir.operations import CONSTANT
from hsapy.compiler.python.conversions import convert, integer, number
from hsapy.compiler.python.emitter import Emitter
from hsapy.compiler.python.errors import Unsupported
from hsapy.compiler.python.items import (
    INT_MAX,
    NONE,
    Array,
    DType,
    Fixed,
    Item,
    Number,
    Slice,
    constant_int,
    describe,
    is_numeric,
    part_bits,
    python_int,
)


def length(value: Value) -> Item:
    return Fixed(value.attribute) if value.operation is CONSTANT else python_int(value, (0, INT_MAX))


def allocate(e: Emitter, space: Space, shape: Sequence[int], dtype: DType) -> Array:
    if any(size < 0 for size in shape):
        raise Unsupported("negative dimensions are not allowed")
    b, offset = e.b, e.allocate(space, math.prod(shape) * dtype.itemsize)
    strides = [b.constant(32, math.prod(shape[axis + 1 :]) * dtype.itemsize) for axis in range(len(shape))]
    return Array(dtype, space, b.constant(32, offset), tuple(b.constant(64, size) for size in shape), tuple(strides))


def view(e: Emitter, array: Array, index: Item) -> Array:
    """What basic indexing gives. An element is a view with no dimensions."""
    indices = list(index) if isinstance(index, tuple) else [index]
    spare = len(array.shape) - len([each for each in indices if each != Fixed(...)])
    if spare < 0:
        raise Unsupported(f"too many indices for a {describe(array)}")
    place = indices.index(Fixed(...)) if Fixed(...) in indices else len(indices)
    indices[place : place + 1] = [Slice(NONE, NONE, NONE)] * spare
    base, shape, strides = array.base, [], []
    for axis, (each, size, stride) in enumerate(zip(indices, array.shape, array.strides, strict=False)):
        if isinstance(each, Slice):
            first, count, step = _slice(e, each, size)
            shape.append(count)
            strides.append(stride if step == 1 else e.b.mul(stride, step))
        else:
            first = position(e, each, size, f"axis {axis}")
        base = advance(e, base, first, stride)
    return replace(array, base=base, shape=tuple(shape), strides=tuple(strides))


def advance(e: Emitter, base: Value, count: Value, stride: Value) -> Value:
    if count.operation is CONSTANT and count.attribute == 0:
        return base
    return e.b.add(base, e.b.mul(e.b.resize(count, base.bits), stride))


def position(e: Emitter, index: Item, size: Value, where: str) -> Value:
    """Wrap a negative index, and check it. The result is not negative, and may have only 32 bits."""
    b = e.b
    if is_numeric(index) and number(e, index).kind == "b":
        raise Unsupported("an index must be an integer, not bool")
    wide = integer(e, index, "an index")
    (least, most), value = wide.span, wide.value
    constant = size.operation is CONSTANT
    if constant and number(e, index).value.bits <= 32 and size.attribute < 2**31:
        value, size = b.resize(number(e, index).value, 32, signed=least < 0), b.low(size)
    if least < 0 and number(e, index).kind == "i":
        value = b.select(b.slt(value, 0), b.add(value, size), value)
    if e.checked and not (constant and -size.attribute <= least and most < size.attribute):
        e.trap(Trap.INDEX, b.uge(value, size), where, (wide.value, size))
    return value


def _slice(e: Emitter, given: Slice, size: Value) -> tuple[Value, Value, int]:
    """The first index, the count and the step, as `slice.indices` has them."""
    b = e.b
    step = 1 if given.step == NONE else constant_int(given.step, "the step of a slice")
    if step == 0:
        raise Unsupported("the step of a slice cannot be zero")
    if given == Slice(NONE, NONE, NONE):
        return b.constant(64, 0), size, 1
    lowest, highest = (b.constant(64, 0), size) if step > 0 else (b.constant(64, -1), b.sub(size, 1))

    def bound(item: Item, default: Value) -> Value:
        if item == NONE:
            return default
        index = integer(e, item, "a slice index")
        clipped = b.smin(index.value, highest)
        if index.span[0] >= 0:
            return clipped
        return b.select(b.slt(index.value, 0), b.smax(b.add(index.value, size), lowest), clipped)

    start, stop = (lowest, highest) if step > 0 else (highest, lowest)
    start, stop = bound(given.start, start), bound(given.stop, stop)
    distance = b.smax(b.sub(stop, start) if step > 0 else b.sub(start, stop), 0)
    return start, distance if abs(step) == 1 else b.udiv(b.add(distance, abs(step) - 1), abs(step)), step


def element(e: Emitter, array: Array, index: Item) -> Array:
    found = view(e, array, index)
    if found.shape:
        raise Unsupported(f"this needs one element, so give {len(array.shape)} integer indices")
    return found


def _addresses(e: Emitter, place: Array) -> list[Value]:
    return [place.base, e.b.add(place.base, place.dtype.itemsize // 2)] if place.dtype.kind == "c" else [place.base]


def load(e: Emitter, place: Array, *, coherent: bool = False) -> Item:
    """An element's value; any other view stands for itself."""
    if place.shape:
        return place
    bits = max(part_bits(place.dtype)[0], 8)
    parts = [e.b.load(place.space, bits, address, coherent=coherent) for address in _addresses(e, place)]
    return Number(place.dtype, (e.b.ne(parts[0], 0),) if place.dtype.kind == "b" else tuple(parts))


def store(e: Emitter, place: Array, item: Item, *, coherent: bool = False) -> None:
    parts = convert(e, number(e, item), place.dtype).parts
    e.written |= place.origins
    for address, part in zip(_addresses(e, place), parts, strict=True):
        e.b.store(place.space, address, e.b.resize(part, max(part.bits, 8)), coherent=coherent)


def row(e: Emitter, array: Array, index: Value) -> Array:
    """`array[index]` for an index that is known to be in range."""
    base = advance(e, array.base, index, array.strides[0])
    return replace(array, base=base, shape=array.shape[1:], strides=array.strides[1:])


def attribute(e: Emitter, array: Array, name: str) -> Item | None:
    match name:
        case "shape":
            return tuple(map(length, array.shape))
        case "size":
            size, *others = array.shape or [e.b.constant(64, 1)]
            for other in others:
                size = e.b.mul(size, other)
            return length(size)
        case "ndim":
            return Fixed(len(array.shape))
        case "dtype":
            return Fixed(array.dtype)
        case "itemsize":
            return Fixed(array.dtype.itemsize)
        case "T":
            return replace(array, shape=array.shape[::-1], strides=array.strides[::-1])
    return None
