"""The parameters of loaded kernels, and what each accepts."""

import operator
import struct
from typing import Any, Literal, NamedTuple

import numpy as np

from hsapy.api.forms import as_array, native
from hsapy.api.library import Resource


class GroupMemory(NamedTuple):
    """The argument for a pointer to group memory (OpenCL's `local`): so many bytes for each group."""

    size: int


class Parameter(NamedTuple):
    name: str
    # A "word" is HSAIL's 64-bit integer, which may be an address.
    kind: Literal["pointer", "word", "value", "group", "handle", "hidden"]
    offset: int
    size: int
    dtype: str | None = None  # Of the value or its elements, or of what is pointed to; None if not stated.
    constant: bool = False  # Whether the kernel is known not to write through it.
    alignment: int = 16  # Of the group memory that it points to.


class Signature(NamedTuple):
    name: str
    symbol: str
    module: str
    parameters: tuple[Parameter, ...]  # With the hidden ones, named as in AMD's metadata.
    kernarg_bytes: int
    required_group: tuple[int, ...] | None = None
    most_items: int = 1024
    whole_groups: bool = False  # Whether the code may assume that no group is partial.
    refusal: str = ""  # Why it cannot be launched from Python.


Bound = tuple[Any, native.Slot | None]  # With no slot, the bytes to write.


def bind(parameter: Parameter, given: Any) -> Bound:
    """Check an argument. Its slot repeats the check for later arguments of the same type."""
    if isinstance(given, Resource) and not hasattr(given, "__array__") and parameter.size == 8:
        return struct.pack("<Q", given.handle), None
    if parameter.kind == "handle":
        raise TypeError(f"must be an Image, a Sampler or a Signal, not {type(given).__name__}")
    is_number = isinstance(given, int | float | np.number | np.bool_)
    if parameter.kind == "pointer" or (parameter.kind == "word" and not is_number):
        return _pointer(parameter, given)
    if is_number and (parameter.dtype is None or np.dtype(parameter.dtype).itemsize == parameter.size):
        return _number(parameter, given)
    return _aggregate(parameter, given), None


def _pointer(parameter: Parameter, given: Any) -> Bound:
    if given is None or type(given) is int:
        if not 0 <= (given or 0) < 2**64:
            raise OverflowError(f"cannot be the address {given}")
        return struct.pack("<Q", given or 0), None
    array = None if isinstance(given, np.generic) else as_array(given)
    if array is None or array.dtype.hasobject or not array.dtype.isnative:
        raise TypeError(f"must be an array of plain data, an address or None, not {_kind(given)}")
    if parameter.kind == "pointer" and parameter.dtype and not _same_elements(array.dtype, np.dtype(parameter.dtype)):
        raise TypeError(f"must be an array of {np.dtype(parameter.dtype)}, not of {array.dtype}")
    if not (array.flags.c_contiguous or array.flags.f_contiguous):
        raise ValueError("must be contiguous, since the kernel gets only its address")
    if not (parameter.constant or array.flags.writeable):
        raise ValueError("is read-only, and the kernel may write to it")
    return array, native.Slot(
        "pointer", type(array), parameter.offset, dtype=array.dtype, written=not parameter.constant
    )


def _kind(given: object) -> str:
    return f"an array of {given.dtype}" if isinstance(given, np.ndarray) else type(given).__name__


def _same_elements(given: np.dtype[Any], wanted: np.dtype[Any]) -> bool:
    """Signedness may differ; `char *` takes anything; complex numbers are pairs; records are the user's affair."""
    if given.kind == "V" or wanted.itemsize == 1:
        return True
    size = given.itemsize // (2 if given.kind == "c" else 1)
    return size == wanted.itemsize and (given.kind in "fc") == (wanted.kind == "f")


def _number(parameter: Parameter, given: Any) -> Bound:
    offset, size = parameter.offset, parameter.size
    is_float = isinstance(given, float | np.floating)
    if parameter.dtype is None and isinstance(given, np.generic):
        if given.itemsize != size:
            raise TypeError(f"takes {size} bytes, but a {given.dtype} has {given.itemsize}")
        return given, native.Slot("bits", type(given), offset, size)
    if (
        isinstance(given, np.complexfloating)
        or size not in (1, 2, 4, 8)
        or (is_float and size == 1 and not parameter.dtype)
    ):
        raise TypeError(f"cannot be a {type(given).__name__}")
    dtype = np.dtype(parameter.dtype or f"{'f' if is_float else 'i'}{size}")
    if type(given) is dtype.type or (type(given) is float and dtype == "f8"):
        return given, native.Slot("bits", type(given), offset, size)
    if dtype.kind == "f":
        if type(given) is float and size == 4:
            return given, native.Slot("single", float, offset)
        return dtype.type(given).tobytes(), None
    if is_float:
        raise TypeError(f"must be an integer ({dtype}), not {type(given).__name__}")
    least = 0 if dtype.kind in "ub" else -(2 ** (8 * size - 1))
    most = 2 ** (8 * size - (parameter.dtype is not None and dtype.kind == "i")) - 1
    number = int(given)
    if not least <= number <= most:
        raise OverflowError(f"is {number}, which does not fit in {dtype}")
    if type(given) is int and number < 2**63:
        return given, native.Slot("integer", int, offset, size, limits=(least, min(most, 2**63 - 1)))
    return (number % 2 ** (8 * size)).to_bytes(size, "little"), None


def _aggregate(parameter: Parameter, given: Any) -> bytes:
    """A vector or a struct."""
    if isinstance(given, tuple | list) and parameter.dtype:
        dtype = np.dtype(parameter.dtype)
        given = np.array(given if dtype.kind == "f" else list(map(operator.index, given)), dtype)
        if len(given) == 3 and 4 * dtype.itemsize == parameter.size:
            given = np.append(given, dtype.type(0))
    scalar = parameter.dtype is not None and np.dtype(parameter.dtype).itemsize == parameter.size
    array = None if scalar else as_array(given)
    if array is None or array.nbytes != parameter.size or array.dtype.hasobject:
        wanted = f"a number ({np.dtype(parameter.dtype)})" if scalar else f"a value of {parameter.size} bytes"
        raise TypeError(f"must be {wanted}, not {_kind(given)}")
    return array.tobytes()
