"""What an expression stands for while a kernel is translated."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hsapy.compiler.ir import Space, Value
from hsapy.compiler.ir.operations import CONSTANT
from hsapy.compiler.python.errors import Unsupported

type DType = np.dtype[Any]
type Span = tuple[int, int]

BOOL, INT, FLOAT, COMPLEX = np.dtype(bool), np.dtype("i8"), np.dtype("f8"), np.dtype("c16")
FLOAT32 = np.dtype("f4")
PYTHON_TYPES: dict[str, type] = {"b": bool, "i": int, "u": int, "f": float, "c": complex}
INT_MAX = 2**63 - 1


@dataclass(frozen=True)
class Number:
    dtype: DType
    parts: tuple[Value, ...]  # Two for a complex number. A bool has one bit.
    weak: bool = False  # One of Python's own numbers, which take the type of a NumPy operand.
    known: Span | None = None  # The least and greatest that an integer can be, if tighter than its type.
    narrow: Value | None = None  # A double as a float32, where there is a cheaper way to it than rounding.

    @property
    def value(self) -> Value:
        return self.parts[0]

    @property
    def kind(self) -> str:
        return self.dtype.kind

    @property
    def span(self) -> Span:
        return self.known or limits(self.dtype)

    def fits(self, dtype: DType) -> bool:
        return within(self.span, limits(dtype))


@dataclass(frozen=True)
class Array:
    dtype: DType
    space: Space
    base: Value
    shape: tuple[Value, ...]  # 64 bits each.
    strides: tuple[Value, ...]  # In bytes, as wide as `base`.
    origins: frozenset[int] = frozenset()  # The array arguments that it may be a view of.


@dataclass(frozen=True, eq=False)
class Fixed:
    """A Python object that is known while compiling."""

    value: Any

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Fixed) or type(self.value) is not type(other.value):
            return False
        return self.value is other.value or (is_numeric(self) and repr(self.value) == repr(other.value))


@dataclass(frozen=True)
class Maybe:
    """A name that only some paths have assigned."""

    assigned: Value
    item: Item


@dataclass(frozen=True)
class Slice:
    start: Item
    stop: Item
    step: Item


@dataclass(frozen=True)
class Text:
    """An f-string: text, and items with their `str.format` fields."""

    pieces: tuple[str | tuple[Item, str], ...]


@dataclass(frozen=True)
class Method:
    """A call that needs no more arguments, such as `z.conjugate`."""

    call: Callable[[], Item]


@dataclass(frozen=True)
class Iteration:
    """Something to loop over. Each counter goes from its start by its step; the functions take the counters."""

    starts: tuple[Value, ...]
    steps: tuple[Value, ...]
    goes_on: Callable[[Sequence[Value]], Value]
    element: Callable[[Sequence[Value]], Item]
    reverse: Callable[[], Iteration] | None = None


type Item = Number | Array | Fixed | Maybe | Slice | Text | Method | Iteration | tuple["Item", ...]
NONE = Fixed(None)


def limits(dtype: DType) -> Span:
    bits = 8 * dtype.itemsize
    if dtype.kind == "b":
        return 0, 1
    return (0, 2**bits - 1) if dtype.kind == "u" else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def within(inner: Span, outer: Span) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def part_bits(dtype: DType) -> tuple[int, ...]:
    """The width of each of a number's parts."""
    if dtype.kind == "c":
        return (4 * dtype.itemsize,) * 2
    return (1,) if dtype.kind == "b" else (8 * dtype.itemsize,)


def python_int(value: Value, span: Span | None = None) -> Number:
    if value.operation is CONSTANT:
        number = value.attribute - (value.attribute >> 63 << 64)
        span = number, number
    return Number(INT, (value,), True, span)


def python_bool(value: Value) -> Number:
    return Number(BOOL, (value,), True)


def is_numeric(item: Item | None) -> bool:
    if isinstance(item, Fixed):
        return isinstance(item.value, int | float | complex | np.number | np.bool_)
    return isinstance(item, Number)


def constant_int(item: Item, what: str) -> int:
    if isinstance(item, Fixed) and isinstance(item.value, int | np.integer):
        return int(item.value)
    if isinstance(item, Number) and item.kind in "iu" and item.span[0] == item.span[1]:
        return item.span[0]
    raise Unsupported(f"{what} must be an integer that is known when the kernel is compiled")


def element_type(dtype: DType) -> DType:
    if dtype.kind not in PYTHON_TYPES or dtype.char in "gG" or not dtype.isnative:
        raise Unsupported(f"kernels have no {dtype} type")
    return dtype


def describe(item: Item) -> str:
    """The item's type, for a message."""
    match item:
        case Number():
            return PYTHON_TYPES[item.kind].__name__ if item.weak else item.dtype.name
        case Array():
            place = "" if item.space == "global" else f"{item.space} "
            return f"{len(item.shape)}-d {item.dtype.name} {place}array"
        case Fixed():
            return "None" if item.value is None else type(item.value).__name__
        case Maybe():
            return describe(item.item)
        case tuple():
            return f"tuple of {len(item)}"
    return {Slice: "slice", Text: "str", Method: "method", Iteration: "iterator"}[type(item)]
