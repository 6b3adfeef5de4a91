"""What the functions of `language` do."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from hsapy.compiler.ir import Atomic, Builder, Space, Value
from hsapy.compiler.python import arrays, language
from hsapy.compiler.python.conversions import convert, integer, number, truth
from hsapy.compiler.python.emitter import Emitter
from hsapy.compiler.python.errors import Unsupported
from hsapy.compiler.python.items import (
    NONE,
    Array,
    Fixed,
    Item,
    Number,
    Span,
    constant_int,
    describe,
    element_type,
    python_bool,
    python_int,
)
from hsapy.compiler.python.iteration import ZERO
from hsapy.compiler.python.language import WAVE_SIZE
from hsapy.compiler.python.operators import apply

_GRID_LIMIT, _GROUP_LIMIT = 2**32 - 1, 1024
_SYSTEM = Fixed("system")
_ATOMIC_TYPES = ("i4", "i8", "u4", "u8", "f4", "f8")

# For signed, unsigned and float elements.
_ATOMICS: dict[object, tuple[Atomic, Atomic, Atomic | None]] = {
    language.atomic_add: ("add", "add", "fadd"),
    language.atomic_sub: ("sub", "sub", "fadd"),
    language.atomic_min: ("smin", "umin", "fmin"),
    language.atomic_max: ("smax", "umax", "fmax"),
    language.atomic_and: ("and", "and", None),
    language.atomic_or: ("or", "or", None),
    language.atomic_xor: ("xor", "xor", None),
    language.atomic_exchange: ("swap", "swap", "swap"),
}


def _position(read: Callable[[Builder, int], Value], span: Span, e: Emitter, dimension: Item = ZERO) -> Number:
    axis = constant_int(dimension, "the dimension")
    if axis not in range(3):
        raise Unsupported(f"the dimension must be 0, 1 or 2, not {axis}")
    return python_int(e.b.resize(read(e.b, axis), 64), span)


def _allocate(space: Space, e: Emitter, shape: Item, dtype: Item) -> Array:
    sizes = [constant_int(size, "the shape") for size in (shape if isinstance(shape, tuple) else [shape])]
    try:
        element = np.dtype(dtype.value if isinstance(dtype, Fixed) else describe(dtype) + " value")
    except TypeError, ValueError:
        raise Unsupported("the dtype must be a NumPy type that is known when the kernel is compiled") from None
    return arrays.allocate(e, space, sizes, element_type(element))


def _barrier(e: Emitter) -> Item:
    e.b.barrier()
    return NONE


def _fence(e: Emitter, scope: Any = _SYSTEM) -> Item:
    if scope not in (Fixed("group"), Fixed("agent"), _SYSTEM):
        raise Unsupported("the scope must be 'group', 'agent' or 'system'")
    e.b.fence(scope.value)
    return NONE


def _fma(e: Emitter, x: Item, y: Item, z: Item) -> Number:
    like: Number = apply(e, np.add, apply(e, np.multiply, x, y), z)
    if like.kind != "f":
        raise Unsupported(f"fma() needs floats, not {describe(like)}")
    fused = e.b.fma(*(convert(e, number(e, item), like.dtype).value for item in (x, y, z)))
    return replace(like, parts=(fused,))


def _shared_element(e: Emitter, array: Item, index: Item) -> Array:
    if not isinstance(array, Array) or array.space == "private" or array.dtype.str[1:] not in _ATOMIC_TYPES:
        raise Unsupported(f"atomics need a shared array of 32- or 64-bit integers or floats, not {describe(array)}")
    return arrays.element(e, array, index)


def _atomic(function: object, e: Emitter, array: Item, index: Item, value: Item) -> Number:
    place = _shared_element(e, array, index)
    kind = _ATOMICS[function]["iuf".index(place.dtype.kind)]
    if kind is None:
        raise Unsupported(f"this atomic needs integers, not {place.dtype}")
    operand = convert(e, number(e, value), place.dtype).value
    if kind == "fadd" and function is language.atomic_sub:
        operand = e.b.fneg(operand)
    e.written |= place.origins
    return Number(place.dtype, (e.b.atomic(place.space, kind, place.base, operand),))


def _compare_swap(e: Emitter, array: Item, index: Item, expected: Item, value: Item) -> Number:
    place = _shared_element(e, array, index)
    operands = (convert(e, number(e, item), place.dtype).value for item in (expected, value))
    e.written |= place.origins
    return Number(place.dtype, (e.b.compare_swap(place.space, place.base, *operands),))


def _atomic_store(e: Emitter, array: Item, index: Item, value: Item) -> Item:
    arrays.store(e, _shared_element(e, array, index), value, coherent=True)
    return NONE


def _each_part(given: Number, move: Callable[[Value], Value], b: Builder) -> Number:
    parts = tuple(b.resize(move(b.resize(part, max(part.bits, 32))), part.bits) for part in given.parts)
    return replace(given, parts=parts, narrow=None)


def _read_lanes(e: Emitter, given: Number, lane: Value) -> Number:
    return _each_part(given, lambda part: e.b.permute(part, lane), e.b)


def _shuffle(e: Emitter, value: Item, lane: Item) -> Number:
    # Nothing is known of what a lane that is not here gives.
    return replace(_read_lanes(e, number(e, value), e.b.low(integer(e, lane, "the lane").value)), known=None)


def _scan(ufunc: np.ufunc, whole: bool, e: Emitter, value: Item) -> Number:
    """Each lane follows a link to the lane before it that is here, and each round doubles the links' reach."""
    b, total = e.b, number(e, value)
    if total.kind == "b":
        total = integer(e, replace(total, weak=True), "the value")
    here, lane = b.ballot(b.true), b.lane_id()
    before = b.and_(here, b.sub(b.shl(1, lane), 1))
    link = b.sub(WAVE_SIZE - 1, b.clz(before))
    for _ in range((WAVE_SIZE - 1).bit_length()):
        linked = b.sge(link, 0)
        source = b.select(linked, link, lane)
        combined = apply(e, ufunc, _read_lanes(e, total, source), total)
        parts = tuple(b.select(linked, *pair) for pair in zip(combined.parts, total.parts, strict=True))
        total, link = Number(total.dtype, parts, total.weak), b.permute(link, source)
    return _read_lanes(e, total, b.sub(WAVE_SIZE - 1, b.clz(here))) if whole else total


def _launch_field(name: str) -> Callable[[Builder, int], Value]:
    return lambda b, axis: b.launch(name, axis)


FUNCTIONS: dict[object, Callable[..., Item]] = {
    language.global_id: partial(_position, Builder.global_id, (0, _GRID_LIMIT - 1)),
    language.local_id: partial(_position, Builder.local_id, (0, _GROUP_LIMIT - 1)),
    language.group_id: partial(_position, Builder.group_id, (0, _GRID_LIMIT - 1)),
    language.grid_size: partial(_position, _launch_field("grid_size"), (1, _GRID_LIMIT)),
    language.group_size: partial(_position, _launch_field("group_size"), (1, _GROUP_LIMIT)),
    language.group_count: partial(_position, _launch_field("group_count"), (1, _GRID_LIMIT)),
    language.group_array: partial(_allocate, "group"),
    language.private_array: partial(_allocate, "private"),
    language.barrier: _barrier,
    language.fma: _fma,
    language.fence: _fence,
    **{function: partial(_atomic, function) for function in _ATOMICS},
    language.atomic_cas: _compare_swap,
    language.atomic_load: lambda e, array, index: arrays.load(e, _shared_element(e, array, index), coherent=True),
    language.atomic_store: _atomic_store,
    language.lane_id: lambda e: python_int(e.b.resize(e.b.lane_id(), 64), (0, WAVE_SIZE - 1)),
    language.wave_ballot: lambda e, condition: python_int(
        e.b.resize(e.b.ballot(truth(e, condition)), 64), (0, 2**WAVE_SIZE - 1)
    ),
    language.wave_any: lambda e, condition: python_bool(e.b.any(truth(e, condition))),
    language.wave_all: lambda e, condition: python_bool(e.b.not_(e.b.any(e.b.not_(truth(e, condition))))),
    language.wave_shuffle: _shuffle,
    language.wave_first: lambda e, value: _each_part(number(e, value), e.b.first_lane, e.b),
    language.wave_sum: partial(_scan, np.add, True),
    language.wave_prefix_sum: partial(_scan, np.add, False),
    language.wave_min: partial(_scan, np.minimum, True),
    language.wave_max: partial(_scan, np.maximum, True),
}
