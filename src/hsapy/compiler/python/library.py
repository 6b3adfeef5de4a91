"""Python's built-in functions, `math` and NumPy's scalar functions, inside kernels."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np

from hsapy.compiler.python import arrays, integers, iteration, joins
from hsapy.compiler.python.conversions import convert, integer, number, truth, weaken
from hsapy.compiler.python.emitter import Emitter
from hsapy.compiler.python.errors import Unsupported
from hsapy.compiler.python.items import (
    BOOL,
    COMPLEX,
    FLOAT,
    FLOAT32,
    INT,
    Array,
    DType,
    Fixed,
    Item,
    Method,
    Number,
    describe,
    python_bool,
)
from hsapy.compiler.python.operators import apply, real_function
from hsapy.compiler.routines import remainders, special
from hsapy.compiler.routines.real import Real, Test

_UFUNCS = {
    **{name: getattr(np, name) for name in ("acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt")},
    **{name: getattr(np, name) for name in ("cos", "cosh", "exp", "exp2", "expm1", "log", "log10", "log1p", "log2")},
    **{name: getattr(np, name) for name in ("pow", "sin", "sinh", "sqrt", "tan", "tanh")},
}
_EXACT = ("copysign", "degrees", "fabs", "fmod", "isfinite", "isinf", "isnan", "modf", "nextafter", "radians")
_ROUTINES: dict[str, Callable[..., Real]] = {
    "erf": special.erf,
    "erfc": special.erfc,
    "gamma": special.gamma,
    "lgamma": special.lgamma,
}
_OUTSIDE_DOMAIN: dict[str, Callable[..., Test]] = {
    **dict.fromkeys(("log", "log2", "log10"), lambda x: x <= 0),
    **dict.fromkeys(("acos", "asin"), lambda x: abs(x) > 1),
    **dict.fromkeys(("gamma", "lgamma"), lambda x: (x <= 0) & x.trunc().equals(x) & x.is_finite()),
    "sqrt": lambda x: x < 0,
    "log1p": lambda x: x <= -1,
    "acosh": lambda x: x < 1,
    "atanh": lambda x: abs(x) >= 1,
}


def cast(dtype: DType, e: Emitter, x: Item, /) -> Number:
    return convert(e, number(e, x), dtype)


def _float(e: Emitter, x: Item, /) -> Number:
    return weaken(cast(FLOAT, e, x))


def _int(e: Emitter, x: Item, /) -> Number:
    given = number(e, x)
    if given.kind == "f":
        real = Real(e.b, given.value).to(max(given.value.bits, 32))
        e.check(real.is_nan().value, ValueError, "cannot convert float NaN to integer")
        e.check((abs(real) >= 2.0**63).value, OverflowError, "the float is too large for a 64-bit integer")
    elif given.kind == "u" and not given.fits(INT):
        e.check(e.b.slt(given.value, 0), OverflowError, "a kernel's Python integers have 64 bits, with a sign")
    return weaken(convert(e, given, INT))


def _complex(e: Emitter, real: Item = iteration.ZERO, imag: Item | None = None) -> Number:
    if imag is None:
        return weaken(cast(COMPLEX, e, real))
    return Number(COMPLEX, (_float(e, real).value, _float(e, imag).value), weak=True)


def _rounded(ufunc: np.ufunc, e: Emitter, x: Item, /) -> Number:
    return _int(e, apply(e, ufunc, x) if number(e, x).kind == "f" else x)


def _round(e: Emitter, x: Item, ndigits: Item | None = None) -> Item:
    if ndigits is not None:
        raise Unsupported("round() takes no digits in a kernel")
    return _rounded(np.rint, e, x)


def _math(name: str, e: Emitter, *operands: Item) -> Number:
    """`math` works in doubles. Where a result from float32s goes straight back to one, the float32 routine serves."""

    def compute(numbers: list[Number]) -> Number:
        if name in _ROUTINES:
            return real_function(e.b, _ROUTINES[name], numbers)[0]
        result: Number = apply(e, _UFUNCS[name], *numbers, python=False)
        return result

    _count(name, operands, _UFUNCS[name].nin if name in _UFUNCS else 1)
    doubles = [cast(FLOAT, e, x) for x in operands]
    exact = all(number(e, x).dtype == FLOAT32 for x in operands)
    singles = [number(e, x) for x in operands] if exact else None
    if name in _OUTSIDE_DOMAIN:
        e.check(_OUTSIDE_DOMAIN[name](Real(e.b, (singles or doubles)[0].value)).value, ValueError, "math domain error")
    return replace(compute(doubles), weak=True, narrow=compute(singles).value if singles else None)


def _count(name: str, operands: tuple[Item, ...], wanted: int) -> None:
    if len(operands) != wanted:
        raise Unsupported(f"{name}() takes {wanted} argument{'s' * (wanted != 1)} in a kernel, not {len(operands)}")


def call_ufunc(ufunc: np.ufunc, e: Emitter, *operands: Item) -> Any:
    _count(ufunc.__name__, operands, ufunc.nin)
    return apply(e, ufunc, *operands, python=False)


def _of_doubles(ufunc: np.ufunc, e: Emitter, *operands: Item) -> Any:
    _count(ufunc.__name__, operands, ufunc.nin)
    return apply(e, ufunc, *(_float(e, x) for x in operands))


def _routine(routine: Callable[..., Real], e: Emitter, *operands: Item) -> Number:
    return weaken(real_function(e.b, routine, [_float(e, x) for x in operands])[0])


def _log(e: Emitter, x: Item, base: Item | None = None, /) -> Any:
    return _math("log", e, x) if base is None else apply(e, np.divide, _math("log", e, x), _math("log", e, base))


def _frexp(e: Emitter, x: Item, /) -> Item:
    fraction, exponent = _of_doubles(np.frexp, e, x)
    return fraction, _int(e, exponent)


def _hypot(e: Emitter, *coordinates: Item) -> Item:
    return reduce(partial(_of_doubles, np.hypot, e), coordinates, Fixed(0.0))


def _isclose(e: Emitter, a: Item, b: Item, *, rel_tol: Item | None = None, abs_tol: Item = iteration.ZERO) -> Number:
    def close(x: Real, y: Real, relative: Real, absolute: Real) -> Any:
        gap = abs(x - y)
        near = (gap <= abs(relative * x)) | (gap <= abs(relative * y)) | (gap <= absolute)
        return x.equals(y) | (near & x.is_finite() & y.is_finite())

    return _routine(close, e, a, b, rel_tol or Fixed(1e-9), abs_tol)


def elements(item: Item) -> tuple[Item, ...]:
    if not isinstance(item, tuple):
        raise Unsupported(f"this takes a tuple in a kernel, not {describe(item)}; write a loop")
    return item


def _fold(ufunc: np.ufunc, identity: int, e: Emitter, iterable: Item, /, start: Item | None = None) -> Item:
    return reduce(partial(apply, e, ufunc), elements(iterable), Fixed(identity) if start is None else start)


def _of_integers(ufunc: np.ufunc, identity: int, e: Emitter, *operands: Item) -> Item:
    return _fold(ufunc, identity, e, tuple(integer(e, x, "the argument") for x in operands))


def _arrangements(ordered: bool, e: Emitter, n: Item, k: Item | None = None, /) -> Number:
    return integers.arrangements(e, integer(e, n, "n"), integer(e, n if k is None else k, "k"), ordered=ordered)


def _extreme(better: np.ufunc, of_integers: Callable[..., Number], e: Emitter, first: Item, /, *others: Item) -> Item:
    """As in Python, the first of equals wins, and so does a NaN that comes first."""

    def pick(best: Item, other: Item) -> Item:
        template = joins.common(e, [best, other])
        if isinstance(template, Number) and template.kind in "iu":
            x, y = (replace(cast(template.dtype, e, each), weak=template.weak) for each in (best, other))
            return of_integers(e, x, y)
        return joins.select(e, apply(e, better, other, best).value, other, best)

    candidates = (first, *others) if others else elements(first)
    if not candidates:
        raise Unsupported("the tuple is empty")
    return reduce(pick, candidates)


def _len(e: Emitter, item: Item, /) -> Item:
    return arrays.length(item.shape[0]) if isinstance(item, Array) and item.shape else Fixed(len(elements(item)))


def _quantify(ufunc: np.ufunc, identity: bool, e: Emitter, iterable: Item, /) -> Number:
    return python_bool(truth(e, _fold(ufunc, identity, e, iterable)))


def _where(e: Emitter, condition: Item, x: Item, y: Item, /) -> Item:
    return joins.select(e, truth(e, condition), x, y)


def attribute(e: Emitter, x: Number, name: str) -> Item | None:
    """Of a number."""
    if name in ("real", "imag"):
        parts = (*x.parts, e.b.constant(x.value.bits, 0))
        return Number(x.dtype.type().real.dtype, (parts[name == "imag"],), x.weak)
    methods: dict[str, Callable[[], Item]] = {
        "conjugate": lambda: apply(e, np.conjugate, x),
        "bit_count": lambda: _int(e, apply(e, np.bitwise_count, x)),
        "bit_length": lambda: integers.bit_length(e, integer(e, x, "the number")),
    }
    if name == "dtype" and not x.weak:
        return Fixed(x.dtype)
    return Method(methods[name]) if name in methods else None


# Each takes the emitter, and then the call's own arguments.
FUNCTIONS: dict[object, Callable[..., Item]] = {
    abs: lambda e, x, /: apply(e, np.absolute, x),
    all: partial(_quantify, np.logical_and, True),
    any: partial(_quantify, np.logical_or, False),
    bool: lambda e, x, /: Number(BOOL, (truth(e, x),), weak=True),
    complex: _complex,
    divmod: lambda e, x, y, /: apply(e, np.divmod, x, y),
    enumerate: iteration.enumerate_,
    float: _float,
    int: _int,
    len: _len,
    max: partial(_extreme, np.greater, integers.maximum),
    min: partial(_extreme, np.less, integers.minimum),
    pow: lambda e, x, y, /: apply(e, np.power, x, y),
    range: iteration.range_,
    reversed: iteration.reversed_,
    round: _round,
    sum: partial(_fold, np.add, 0),
    zip: iteration.zip_,
    **{getattr(math, name): partial(_math, name) for name in (*_UFUNCS, *_ROUTINES)},
    **{getattr(math, name): partial(_of_doubles, getattr(np, name)) for name in _EXACT},
    **{getattr(math, name): partial(_rounded, getattr(np, name)) for name in ("ceil", "floor", "trunc")},
    math.comb: partial(_arrangements, False),
    math.dist: lambda e, p, q, /: _hypot(
        e,
        *map(partial(_of_doubles, np.subtract, e), elements(p), iteration.unpack(e, q, len(elements(p))), strict=True),
    ),
    math.factorial: lambda e, n, /: _arrangements(True, e, n),
    math.frexp: _frexp,
    math.gcd: partial(_of_integers, np.gcd, 0),
    math.hypot: _hypot,
    math.isclose: _isclose,
    math.isqrt: lambda e, n, /: integers.isqrt(e, integer(e, n, "the argument")),
    math.lcm: partial(_of_integers, np.lcm, 1),
    math.ldexp: lambda e, x, i, /: weaken(call_ufunc(np.ldexp, e, cast(FLOAT, e, x), cast(INT, e, integer(e, i, "i")))),
    math.log: _log,
    math.perm: partial(_arrangements, True),
    math.prod: partial(_fold, np.multiply, 1),
    math.remainder: lambda e, x, y, /: _routine(remainders.remainder, e, x, y),
    math.ulp: lambda e, x, /: _routine(remainders.ulp, e, x),
    np.clip: lambda e, x, low, high, /: call_ufunc(np.minimum, e, apply(e, np.maximum, x, low), high),
    np.round: lambda e, x, /: apply(e, np.rint if number(e, x).kind == "f" else np.positive, x, python=False),
    np.where: _where,
}
if hasattr(math, "fma"):
    FUNCTIONS[math.fma] = lambda e, x, y, z, /: _routine(Real.fma, e, x, y, z)
