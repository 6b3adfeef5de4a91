"""NumPy's ufuncs on scalars, which Python's operators stand for too. NumPy itself says which types result."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hsapy.compiler.ir import Builder, Value
from hsapy.compiler.ir.numbers import to_float
from hsapy.compiler.ir.operations import CONSTANT
from hsapy.compiler.python import complexes, integers
from hsapy.compiler.python.conversions import convert, number, truth, weaken
from hsapy.compiler.python.emitter import Emitter
from hsapy.compiler.python.errors import Unsupported
from hsapy.compiler.python.items import BOOL, INT, PYTHON_TYPES, DType, Item, Number, describe, limits, within
from hsapy.compiler.routines import exponential, floats, remainders, trigonometric
from hsapy.compiler.routines.real import Real, Test


def _direct(method: Callable[..., Value]) -> Callable[..., Real]:
    return lambda *operands: Real(operands[0].b, method(operands[0].b, *(x.value for x in operands)))


def _power(x: Real, y: Real) -> Real:
    exponent = to_float(y.value.attribute, y.bits) if y.value.operation is CONSTANT else None
    if exponent == 0.5:
        return x.equals(-math.inf).pick(math.inf, x.sqrt() + 0)
    if exponent in (1, 2, 3, 4):
        return {1: x, 2: x * x, 3: x * x * x, 4: (x * x) * (x * x)}[int(exponent)]
    return 1 / x if exponent == -1 else exponential.power(x, y)


_FLOAT: dict[np.ufunc, Callable[..., Real | Test | tuple[Real, ...]]] = {
    np.add: Real.__add__,
    np.subtract: Real.__sub__,
    np.multiply: Real.__mul__,
    np.divide: Real.__truediv__,
    np.divmod: remainders.floor_divide,
    np.floor_divide: lambda x, y: remainders.floor_divide(x, y)[0],
    np.remainder: lambda x, y: remainders.floor_divide(x, y)[1],
    np.fmod: remainders.fmod,
    np.modf: remainders.modf,
    np.power: _power,
    np.float_power: _power,
    np.negative: Real.__neg__,
    np.positive: lambda x: x,
    np.conjugate: lambda x: x,
    np.absolute: Real.__abs__,
    np.fabs: Real.__abs__,
    np.square: lambda x: x * x,
    np.reciprocal: lambda x: 1 / x,
    np.sqrt: Real.sqrt,
    np.floor: Real.floor,
    np.ceil: _direct(Builder.ceil),
    np.trunc: Real.trunc,
    np.rint: Real.rint,
    np.sign: lambda x: (x > 0).pick(1, (x < 0).pick(-1, abs(x))),
    np.heaviside: lambda x, y: (x > 0).pick(1, (x < 0).pick(0, x.equals(0).pick(y, x))),
    np.copysign: Real.with_sign_of,
    np.nextafter: remainders.nextafter,
    np.minimum: lambda x, y: ((x < y) | x.is_nan()).pick(x, y),
    np.maximum: lambda x, y: ((x > y) | x.is_nan()).pick(x, y),
    np.fmin: _direct(Builder.fmin),
    np.fmax: _direct(Builder.fmax),
    np.degrees: lambda x: x * (180 / math.pi),
    np.rad2deg: lambda x: x * (180 / math.pi),
    np.radians: lambda x: x * (math.pi / 180),
    np.deg2rad: lambda x: x * (math.pi / 180),
    np.isnan: Real.is_nan,
    np.isinf: Real.is_infinite,
    np.isfinite: Real.is_finite,
    np.signbit: Real.is_negative,
    np.equal: Real.equals,
    np.not_equal: Real.differs,
    np.less: Real.__lt__,
    np.less_equal: Real.__le__,
    np.exp: exponential.exp,
    np.exp2: exponential.exp2,
    np.expm1: exponential.expm1,
    np.log: exponential.log,
    np.log2: exponential.log2,
    np.log10: exponential.log10,
    np.log1p: exponential.log1p,
    np.logaddexp: exponential.logaddexp,
    np.cbrt: exponential.cbrt,
    np.hypot: exponential.hypot,
    np.sinh: exponential.sinh,
    np.cosh: exponential.cosh,
    np.tanh: exponential.tanh,
    np.arcsinh: exponential.asinh,
    np.arccosh: exponential.acosh,
    np.arctanh: exponential.atanh,
    np.sin: trigonometric.sin,
    np.cos: trigonometric.cos,
    np.tan: trigonometric.tan,
    np.arcsin: trigonometric.asin,
    np.arccos: trigonometric.acos,
    np.arctan: trigonometric.atan,
    np.arctan2: trigonometric.atan2,
}

_INTEGER: dict[np.ufunc, Callable[..., Number | tuple[Number, ...]]] = {
    np.add: integers.add,
    np.subtract: integers.subtract,
    np.multiply: integers.multiply,
    np.divmod: integers.divide,
    np.floor_divide: lambda e, x, y: integers.divide(e, x, y)[0],
    np.remainder: lambda e, x, y: integers.divide(e, x, y)[1],
    np.fmod: integers.fmod,
    np.power: integers.power,
    np.square: lambda e, x: integers.multiply(e, x, x),
    np.negative: integers.negative,
    np.absolute: integers.absolute,
    np.sign: integers.sign,
    np.minimum: integers.minimum,
    np.maximum: integers.maximum,
    np.fmin: integers.minimum,
    np.fmax: integers.maximum,
    np.gcd: integers.gcd,
    np.lcm: integers.lcm,
    np.bitwise_and: integers.bitwise_and,
    np.bitwise_or: integers.bitwise_or,
    np.bitwise_xor: integers.bitwise_xor,
    np.bitwise_count: integers.bit_count,
    np.invert: integers.invert,
    np.left_shift: integers.left_shift,
    np.right_shift: integers.right_shift,
    **dict.fromkeys((np.positive, np.conjugate, np.floor, np.ceil, np.trunc), lambda _, x: x),
    **dict.fromkeys((np.isnan, np.isinf), lambda e, _: Number(BOOL, (e.b.false,))),
    np.isfinite: lambda e, _: Number(BOOL, (e.b.true,)),
}

_LOGICAL: dict[np.ufunc, Callable[..., Value]] = {
    np.logical_and: Builder.and_,
    np.logical_or: Builder.or_,
    np.logical_xor: Builder.xor,
    np.logical_not: Builder.not_,
}
_BITWISE = {np.bitwise_and: Builder.and_, np.bitwise_or: Builder.or_, np.bitwise_xor: Builder.xor}
_BOOL: dict[Any, Callable[..., Value]] = {
    **_BITWISE,
    **dict.fromkeys((np.add, np.maximum, np.fmax), Builder.or_),
    **dict.fromkeys((np.multiply, np.minimum, np.fmin), Builder.and_),
    np.invert: Builder.not_,
    np.absolute: lambda _, x: x,
}
_SWAPPED: dict[np.ufunc, np.ufunc] = {np.greater: np.less, np.greater_equal: np.less_equal}
_COMPARISONS = {  # Signed, and unsigned.
    np.equal: (Builder.eq, Builder.eq),
    np.not_equal: (Builder.ne, Builder.ne),
    np.less: (Builder.slt, Builder.ult),
    np.less_equal: (Builder.sle, Builder.ule),
}
_DIVISIONS = (np.divide, np.floor_divide, np.remainder, np.divmod)


def apply(e: Emitter, ufunc: np.ufunc, *items: Item, python: bool = True) -> Any:
    """Gives a Number, or a tuple of two. With `python`, Python's own numbers give one of their kind."""
    if ufunc in _SWAPPED:
        ufunc, items = _SWAPPED[ufunc], items[::-1]
    operands = [number(e, item) for item in items]
    weak = python and all(operand.weak for operand in operands)
    if weak and not (ufunc in _BITWISE and all(operand.kind == "b" for operand in operands)):
        operands = [weaken(convert(e, x, INT)) if x.kind == "b" else x for x in operands]
    if weak and ufunc is np.power and operands[1].kind == "i" and operands[1].span[1] < 0:
        ufunc = np.float_power
    results = _evaluate(e, ufunc, operands, weak)
    marked = tuple(replace(result, weak=weak) for result in results)
    return marked if len(marked) > 1 else marked[0]


def _evaluate(e: Emitter, ufunc: np.ufunc, operands: Sequence[Number], weak: bool) -> Sequence[Number]:
    if ufunc in _LOGICAL:
        return [Number(BOOL, (_LOGICAL[ufunc](e.b, *(truth(e, x) for x in operands)),))]
    if ufunc in _COMPARISONS and all(x.kind in "biu" for x in operands):
        return [Number(BOOL, (_compare_integers(e, ufunc, *operands),))]
    refusal = Unsupported(f"kernels have no {ufunc.__name__} of {' and '.join(map(describe, operands))}")
    wanted = [PYTHON_TYPES[x.kind] if x.weak and x.kind != "b" else x.dtype for x in operands]
    try:
        dtypes = ufunc.resolve_dtypes((*wanted, *[None] * ufunc.nout))
    except TypeError:
        raise refusal from None
    operands = [replace(convert(e, x, dtype), weak=weak) for x, dtype in zip(operands, dtypes, strict=False)]
    kind = dtypes[0].kind
    if weak and kind in "fc" and ufunc in _DIVISIONS:
        e.check(e.b.not_(truth(e, operands[1])), ZeroDivisionError, "division by zero")
    if kind == "f" and ufunc in (np.frexp, np.ldexp):
        return _scale(e, *operands)
    if kind == "f" and ufunc in _FLOAT:
        return real_function(e.b, _FLOAT[ufunc], operands, widen=ufunc is not np.nextafter)
    if kind in "iu" and ufunc in _INTEGER:
        result = _INTEGER[ufunc](e, *operands)
        return result if isinstance(result, tuple) else [result]
    if kind == "b" and ufunc in _BOOL:
        return [Number(BOOL, (_BOOL[ufunc](e.b, *(x.value for x in operands)),))]
    if kind == "c" and ufunc in complexes.UFUNCS:
        return [complexes.apply(e.b, ufunc, operands, dtypes[-1])]
    raise refusal


def real_function(
    b: Builder, routine: Callable[..., Any], operands: Sequence[Number], widen: bool = True
) -> list[Number]:
    """Apply a routine to floats of one type. Halves are computed as float32, as in NumPy."""
    dtype, bits = operands[0].dtype, operands[0].value.bits
    results = routine(*(Real(b, x.value).to(max(bits, 32) if widen else bits) for x in operands))
    return [
        Number(BOOL, (result.value,)) if isinstance(result, Test) else Number(dtype, (result.to(bits).value,))
        for result in (results if isinstance(results, tuple) else [results])
    ]


def _scale(e: Emitter, x: Number, exponent: Number | None = None) -> Sequence[Number]:
    if exponent is None:
        fraction, power = floats.frexp(e.b, x.value)
        return Number(x.dtype, (fraction,)), Number(np.dtype("i4"), (power,))
    count = e.b.resize(e.b.smax(e.b.smin(exponent.value, 2**20), -(2**20)), 32)
    return [Number(x.dtype, (floats.ldexp(e.b, x.value, count),))]


def _compare_integers(e: Emitter, ufunc: Any, x: Number, y: Number) -> Value:
    """Exactly, whatever the two types."""
    b = e.b
    signed, unsigned = _COMPARISONS[ufunc]
    both = min(x.span[0], y.span[0]), max(x.span[1], y.span[1])
    candidates: list[DType] = [each.dtype for each in (x, y) if not each.weak and each.kind != "b"]
    for dtype in (*candidates, INT):
        if within(both, limits(dtype)):
            return (unsigned if dtype.kind == "u" else signed)(b, *(convert(e, each, dtype).value for each in (x, y)))
    # One is a uint64, so a negative number decides the matter alone.
    left, right = (b.resize(each.value, 64, signed=each.kind == "i") for each in (x, y))
    if x.kind == "i":
        return b.select(b.slt(left, 0), signed(b, -1, 0), unsigned(b, left, right))
    return b.select(b.slt(right, 0) if y.kind == "i" else b.false, signed(b, 0, -1), unsigned(b, left, right))
