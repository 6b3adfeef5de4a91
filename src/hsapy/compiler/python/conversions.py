"""From one type of number to another."""

import numpy as np

from hsapy.compiler.ir import Builder, Value
from hsapy.compiler.python.emitter import Emitter
from hsapy.compiler.python.errors import Unsupported
from hsapy.compiler.python.items import (
    BOOL,
    FLOAT32,
    INT,
    Array,
    DType,
    Fixed,
    Item,
    Number,
    describe,
    element_type,
    is_numeric,
    limits,
    part_bits,
    within,
)

INT32, UINT32, UINT64 = np.dtype("i4"), np.dtype("u4"), np.dtype("u8")


def number(e: Emitter, item: Item) -> Number:
    """The item as a number in the IR."""
    if isinstance(item, Number):
        return item
    if not (isinstance(item, Fixed) and is_numeric(item)):
        advice = "; index it to get one element" if isinstance(item, Array) else ""
        raise Unsupported(f"expected a number, not {describe(item)}{advice}")
    value, weak = item.value, not isinstance(item.value, np.generic)
    if weak and isinstance(value, int) and not isinstance(value, bool):
        if not -(2**63) <= value < 2**64:
            raise Unsupported("this integer does not fit in 64 bits")
        dtype = INT if value < 2**63 else UINT64
    else:
        dtype = element_type(np.asarray(value).dtype)
    bits = part_bits(dtype)[0]
    if dtype.kind in "biu":
        return Number(dtype, (e.b.constant(bits, int(value)),), weak, (int(value), int(value)))
    parts = (value.real, value.imag) if dtype.kind == "c" else (value,)
    return Number(dtype, tuple(e.b.constant(bits, float(part)) for part in parts), weak)


def integer(e: Emitter, item: Item, what: str) -> Number:
    """The item as a Python int, as `operator.index` would give it."""
    given = number(e, item) if is_numeric(item) else None
    if given is None or given.kind not in ("biu" if given.weak else "iu"):
        raise Unsupported(f"{what} must be an integer, not {describe(item)}")
    return weaken(convert(e, given, INT))


def weaken(given: Number) -> Number:
    return Number(given.dtype, given.parts, True, given.known, given.narrow)


def truth(e: Emitter, item: Item) -> Value:
    if isinstance(item, tuple):
        return e.b.constant(1, bool(item))
    if isinstance(item, Fixed):
        return e.b.constant(1, bool(item.value))
    return convert(e, number(e, item), BOOL).value


def convert(e: Emitter, given: Number, dtype: DType) -> Number:
    """Cast as NumPy does: its own integers wrap, and a Python int must fit."""
    b, bits = e.b, part_bits(dtype)[0]
    if given.dtype == dtype:
        return Number(dtype, given.parts, False, given.known, given.narrow)
    if dtype.kind == "b":
        tests = [b.fne(part, 0.0) if given.kind in "fc" else b.ne(part, 0) for part in given.parts]
        return Number(dtype, (b.or_(*tests) if len(tests) == 2 else tests[0],))
    if given.kind == "c" and dtype.kind != "c":
        raise Unsupported(f"a complex number cannot become {dtype}; take .real or abs()")
    if dtype.kind in "iu":
        return _to_integer(e, given, dtype)
    if given.kind in "biu":
        parts = [_integer_to_float(b, given, bits)]
    elif given.narrow is not None and bits == 32:
        parts = [given.narrow]
    else:
        parts = [b.fconvert(part, bits) for part in given.parts]
    if dtype.kind == "c":
        return Number(dtype, (*parts, b.constant(bits, 0.0))[:2])
    return Number(dtype, (parts[0],), narrow=given.value if given.dtype == FLOAT32 and bits == 64 else None)


def _to_integer(e: Emitter, given: Number, dtype: DType) -> Number:
    b, bits = e.b, 8 * dtype.itemsize
    if given.kind == "f":
        # A narrow integer takes the low bits of a wider one, so that -1.0 gives the uint8 255 as in NumPy.
        wide = INT32 if bits < 32 else INT if dtype == UINT32 else dtype
        return Number(dtype, (b.resize(b.to_integer(given.value, 8 * wide.itemsize, signed=wide.kind == "i"), bits),))
    if given.weak and not given.fits(dtype):
        _check_fit(e, given, dtype)
    value = b.resize(given.value, bits, signed=given.kind == "i" and given.span[0] < 0)
    return Number(dtype, (value,), known=given.span if given.fits(dtype) else None)


def _check_fit(e: Emitter, given: Number, dtype: DType) -> None:
    b, (least, most) = e.b, limits(dtype)
    if given.span[0] == given.span[1]:
        raise Unsupported(f"the Python integer {given.span[0]} is out of bounds for {dtype}")
    if given.span[0] >= 0 or least == 0:
        failed = b.ugt(given.value, min(most, limits(INT)[1]))
    else:
        failed = b.or_(b.slt(given.value, least), b.sgt(given.value, most))
    e.check(failed, OverflowError, f"a Python integer is out of bounds for {dtype}")


def _integer_to_float(b: Builder, given: Number, bits: int) -> Value:
    # Few CPUs convert vectors of 64-bit integers.
    for narrow in (INT32, UINT32):
        if within(given.span, limits(narrow)):
            return b.to_float(b.resize(given.value, 32, signed=given.kind == "i"), bits, signed=narrow.kind == "i")
    return b.to_float(given.value, bits, signed=given.kind == "i")
