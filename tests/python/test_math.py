"""Math in kernels, against MPFR for accuracy and against NumPy and `math` for special cases."""

import itertools
import math

import gmpy2
import numpy as np
import pytest
from plain_python import agree

import hsapy

SPECIAL = [0.0, -0.0, 1.0, -1.0, 0.5, 2.0, -2.0, 3.0, -3.0, 10.0, 1e-40, 5e-324, 1e38, 1e308, np.inf, -np.inf, np.nan]
COUNT = 1500


def elementwise(function, *operands):
    @hsapy.kernel
    def apply(out, arrays):
        i = hsapy.global_id(0)
        if len(arrays) == 1:
            out[i] = function(arrays[0][i])
        else:
            out[i] = function(arrays[0][i], arrays[1][i])

    out = np.empty_like(operands[0])
    apply(out, operands, grid=len(out))
    return out


def samples(dtype, seed):
    """Of every magnitude, and many where functions change most."""
    random, size = np.random.default_rng(seed), np.dtype(dtype).itemsize
    anything = np.frombuffer(random.bytes(COUNT * size), dtype)
    spans = [random.uniform(-limit, limit, COUNT // 3) for limit in (1, 4, 30, 110, 750)]
    values = np.concatenate([anything[np.isfinite(anything)], *(span.astype(dtype) for span in spans)])
    return values[-3 * COUNT // 2 - 950 :]


def worst_error(got, exact_function, *operands):
    """In units of the last place."""
    info, worst = np.finfo(got.dtype), 0.0
    with gmpy2.context(precision=100), np.errstate(all="ignore"):
        for result, *arguments in zip(got, *operands, strict=True):
            exact = exact_function(*(gmpy2.mpfr(float(each)) for each in arguments))
            rounded = got.dtype.type(float(exact))
            if not np.isfinite(rounded):
                assert result == rounded or (np.isnan(result) and np.isnan(rounded)), (arguments, result)
            else:
                unit = float(np.spacing(min(abs(rounded), np.nextafter(info.max, 0, dtype=got.dtype))))
                assert np.isfinite(result), (arguments, result)
                worst = max(worst, float(abs(exact - float(result)) / unit))
    return worst


ULPS = {
    **dict.fromkeys(("exp", "exp2", "log", "log2", "log10", "cbrt", "pow", "hypot"), 1.2),
    **dict.fromkeys(("sin", "cos", "log1p", "expm1", "cosh", "atan", "atan2"), 2),
    **dict.fromkeys(("tan", "asin", "acos", "sinh", "tanh", "asinh", "acosh", "atanh"), 3),
    "fmod": 0,
}


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("name", ULPS)
def test_ufuncs(name, dtype):
    ufunc = getattr(np, name)
    operands = [samples(dtype, seed) for seed in range(ufunc.nin)]
    exact = (lambda x, y: x**y) if name == "pow" else getattr(gmpy2, name)
    if name == "pow":
        operands = [abs(operands[0]), np.random.default_rng(1).permutation(operands[1])]
    assert worst_error(elementwise(ufunc, *operands), exact, *operands) <= ULPS[name]

    with np.errstate(all="ignore"):
        operands = np.array(list(itertools.product(SPECIAL, repeat=ufunc.nin))).astype(dtype).T.copy()
        expected, got = ufunc(*operands), elementwise(ufunc, *operands)
    np.testing.assert_allclose(got, expected, rtol=4 * np.finfo(dtype).eps, atol=np.finfo(dtype).smallest_subnormal)
    np.testing.assert_array_equal(np.signbit(got[got == got]), np.signbit(expected[got == got]))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(("name", "ulps"), [("erf", 3), ("erfc", 5), ("gamma", 2), ("lgamma", 2)])
def test_special_functions(name, ulps, dtype):
    x = samples(dtype, 0)
    if "gamma" in name:
        x = x[(x > 0) | (x != np.trunc(x))]
    if name == "lgamma":  # Near its zeros only the absolute error is small, as in CPython.
        x = x[[abs(math.lgamma(each)) > 1 if each < 1e300 else True for each in x.tolist()]]
    exact = (lambda x: gmpy2.lgamma(x)[0]) if name == "lgamma" else getattr(gmpy2, name)
    assert worst_error(elementwise(getattr(math, name), x), exact, x) <= ulps


def test_results_that_are_whole_are_exact():
    powers = 10.0 ** np.arange(23)
    assert list(elementwise(np.log10, powers)) == list(range(23))
    assert list(elementwise(np.power, np.full(23, 10.0), np.arange(23.0))) == list(powers)
    assert list(elementwise(np.cbrt, np.arange(-50.0, 50) ** 3)) == list(range(-50, 50))
    assert list(elementwise(math.gamma, np.arange(1.0, 20))) == [math.factorial(n) for n in range(19)]


def test_math_works_in_doubles_as_in_python():
    @hsapy.kernel
    def grow(x, out):
        out[0] = math.exp(x[0])

    agree(grow, np.array([100], "f4"), np.zeros(1), grid=1, rtol=1e-15)


def test_the_rest_of_math():
    @hsapy.kernel
    def rest(x, y, n, floats, integers):
        i = hsapy.global_id(0)
        a, b, k = x[i], y[i], int(n[i])
        floats[i] = (
            *math.modf(a),
            *math.frexp(a),
            *divmod(a, b),
            math.ldexp(a, k),
            math.remainder(a, b),
            math.nextafter(a, b),
            math.ulp(a),
            math.copysign(a, b),
            math.degrees(a),
            math.isclose(a, b, rel_tol=0.5),
            math.prod((a, b, 2)),
        )
        integers[i] = (
            math.floor(a),
            math.ceil(a),
            round(a),
            math.factorial(k),
            math.comb(3 * k, k),
            math.perm(k, 3),
            math.gcd(k, 12),
            math.lcm(k, 12),
            math.isqrt(k**13),
            k.bit_length(),
            k.bit_count(),
        )

    x, y = np.random.default_rng(0).integers(1, 99, (2, 400)) / 2 * np.random.default_rng(1).choice([-1, 1], (2, 400))
    agree(rest, x, y, np.arange(400) % 21, np.zeros((400, 14)), np.zeros((400, 11), int), grid=400)


@pytest.mark.parametrize("dtype", ["c8", "c16"])
def test_complex_numbers(dtype):
    @hsapy.kernel
    def combine(x, y, out):
        i = hsapy.global_id(0)
        z, w = x[i], y[i]
        out[i] = z * w + 1j, z / w, z**2, z**w, abs(z), np.exp(z), np.sqrt(z), complex(z.imag, 2), z.conjugate()

    x, y = np.random.default_rng(0).uniform(-2, 2, (2, 50, 2)).view("c16")[..., 0].astype(dtype)
    agree(combine, x, y, np.zeros((50, 9), dtype), grid=50, rtol=50 * np.finfo(dtype).eps)
