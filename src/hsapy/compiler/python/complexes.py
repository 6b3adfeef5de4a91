"""Arithmetic on complex numbers. Infinities may give NaNs, as in the textbook formulas."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hsapy.compiler.ir import Builder
from hsapy.compiler.ir.numbers import to_float
from hsapy.compiler.ir.operations import CONSTANT
from hsapy.compiler.python.integers import repeated_product
from hsapy.compiler.python.items import DType, Number
from hsapy.compiler.routines import exponential, trigonometric
from hsapy.compiler.routines.real import Real, Test


class Complex(NamedTuple):
    re: Real
    im: Real


def _multiply(z: Complex, w: Complex) -> Complex:
    return Complex(z.re * w.re - z.im * w.im, z.re * w.im + z.im * w.re)


def _divide(z: Complex, w: Complex) -> Complex:
    """Smith's way, which squares nothing."""
    wide = abs(w.re) >= abs(w.im)
    larger, smaller = wide.pick(w.re, w.im), wide.pick(w.im, w.re)
    first, second = wide.pick(z.re, z.im), wide.pick(z.im, z.re)
    ratio = smaller / larger
    divisor = larger + smaller * ratio
    imaginary = (second - first * ratio) / divisor
    return Complex((first + second * ratio) / divisor, wide.pick(imaginary, -imaginary))


def _absolute(z: Complex) -> Real:
    return exponential.hypot(z.re, z.im)


def _equal(z: Complex, w: Complex) -> Test:
    return z.re.equals(w.re) & z.im.equals(w.im)


def _exp(z: Complex) -> Complex:
    length = exponential.exp(z.re)
    return Complex(length * trigonometric.cos(z.im), length * trigonometric.sin(z.im))


def _log(z: Complex) -> Complex:
    return Complex(exponential.log(_absolute(z)), trigonometric.atan2(z.im, z.re))


def _sqrt(z: Complex) -> Complex:
    larger = (_absolute(z) * 0.5 + abs(z.re) * 0.5).sqrt()
    smaller = larger.equals(0).pick(0, abs(z.im) / (larger * 2))
    return Complex((z.re < 0).pick(smaller, larger), (z.re < 0).pick(larger, smaller).with_sign_of(z.im))


def _power(z: Complex, w: Complex) -> Complex:
    one = Complex(z.re.constant(1), z.re.constant(0))
    if all(part.value.operation is CONSTANT for part in w):
        count, imaginary = (to_float(part.value.attribute, part.bits) for part in w)
        if count.is_integer() and abs(count) <= 100 and not imaginary:
            product = repeated_product(z, abs(int(count)), one, _multiply)
            return product if count >= 0 else _divide(one, product)
    result, zero = _exp(_multiply(w, _log(z))), Complex(one.im, one.im)
    at_zero = _equal(z, zero)
    return Complex(at_zero.pick(_equal(w, zero).pick(one.re, 0), result.re), at_zero.pick(0, result.im))


UFUNCS: dict[np.ufunc, Callable[..., Complex | Real | Test]] = {
    np.add: lambda z, w: Complex(z.re + w.re, z.im + w.im),
    np.subtract: lambda z, w: Complex(z.re - w.re, z.im - w.im),
    np.multiply: _multiply,
    np.divide: _divide,
    np.power: _power,
    np.square: lambda z: _multiply(z, z),
    np.negative: lambda z: Complex(-z.re, -z.im),
    np.positive: lambda z: z,
    np.conjugate: lambda z: Complex(z.re, -z.im),
    np.absolute: _absolute,
    np.equal: _equal,
    np.not_equal: lambda z, w: ~_equal(z, w),
    np.isnan: lambda z: z.re.is_nan() | z.im.is_nan(),
    np.isinf: lambda z: z.re.is_infinite() | z.im.is_infinite(),
    np.isfinite: lambda z: z.re.is_finite() & z.im.is_finite(),
    np.exp: _exp,
    np.log: _log,
    np.sqrt: _sqrt,
}


def apply(b: Builder, ufunc: np.ufunc, operands: Sequence[Number], dtype: DType) -> Number:
    result = UFUNCS[ufunc](*(Complex(*(Real(b, part) for part in z.parts)) for z in operands))
    return Number(dtype, tuple(part.value for part in (result if isinstance(result, Complex) else [result])))
