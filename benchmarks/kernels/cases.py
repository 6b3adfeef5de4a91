"""Each kernel's launch, its arguments, and the result that NumPy expects of it."""

import zlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy import float32 as f32
from numpy import int32 as i32


class Problem(NamedTuple):
    grid: tuple[int, ...]  # The work-items that have work; peers get it rounded up to whole groups.
    group: tuple[int, ...]
    arguments: list
    output: np.ndarray  # The argument that holds the result of one launch.
    expected: np.ndarray
    tolerance: float = 0.0  # Relative to the largest expected magnitude.

    @property
    def whole_grid(self) -> tuple[int, ...]:
        return tuple(-(-size // group) * group for size, group in zip(self.grid, self.group, strict=True))

    def check(self, result: np.ndarray) -> None:
        if self.tolerance:
            np.testing.assert_allclose(result, self.expected, rtol=0, atol=self.tolerance * np.abs(self.expected).max())
        else:
            np.testing.assert_array_equal(result, self.expected)


CASES: dict[str, Callable[..., Problem]] = {}


def case(make):
    CASES[make.__name__] = make
    return make


def aligned(values: np.ndarray) -> np.ndarray:
    """A copy that starts on a page, as every runtime's own buffers do."""
    room = np.empty(values.nbytes + 4096, np.uint8)
    start = -room.ctypes.data % 4096
    array = room[start : start + values.nbytes].view(values.dtype).reshape(values.shape)
    array[...] = values
    return array


def zeros(shape, dtype=f32) -> np.ndarray:
    return aligned(np.zeros(shape, dtype))


def reals(shape, low=-1.0, high=1.0, dtype=f32, seed=0) -> np.ndarray:
    return aligned(np.random.default_rng(seed).uniform(low, high, shape).astype(dtype))


def integers(shape, high, dtype, seed=0) -> np.ndarray:
    return aligned(np.random.default_rng(seed).integers(0, high, shape, dtype))


@case
def saxpy(n=1 << 20):
    x, y = reals(n), reals(n, seed=1)
    return Problem((n,), (256,), [f32(2.5), x, y, i32(n)], y, 2.5 * x + y, 1e-6)


@case
def copy(n=1 << 24):
    source, target = integers(n, 1 << 32, np.uint32), zeros(n, np.uint32)
    return Problem((n,), (256,), [source, target, i32(n)], target, source)


def _product(n, grid):
    a, b, c = reals((n, n)), reals((n, n), seed=1), zeros((n, n))
    return Problem((grid, grid), (16, 16), [a, b, c, i32(n)], c, a.astype(float) @ b, 1e-5)


@case
def tiled_sgemm(n=576):
    return _product(n, -(-n // 16) * 16)  # All of a group's work-items help to load a tile.


@case
def naive_sgemm(n=576):
    return _product(n, n)


@case
def blocked_sgemm(n=576):
    return _product(n, n // 4)


@case
def reduction(n=1 << 22):
    x, sums = reals(n), zeros(-(-n // 256))
    return Problem((n,), (256,), [x, sums, i32(n)], sums, np.add.reduceat(x.astype(float), range(0, n, 256)), 1e-5)


@case
def mandelbrot(n=768, limit=256):
    step = f32(3 / n)
    real, imaginary = np.meshgrid(np.arange(n, dtype=f32) * step - 2, np.arange(n, dtype=f32) * step - 1.5)
    x, y, expected, inside = np.zeros_like(real), np.zeros_like(real), np.zeros((n, n), i32), np.ones((n, n), bool)
    with np.errstate(all="ignore"):
        for _ in range(limit):
            inside &= x * x + y * y <= 4
            x, y = x * x - y * y + real, (x + x) * y + imaginary
            expected += inside
    counts = zeros((n, n), i32)
    return Problem((n, n), (16, 16), [counts, i32(n), step, i32(limit)], counts, expected)


@case
def nbody(n=4096):
    bodies, forces, expected = reals((n, 4), 0, 1), zeros((n, 4)), np.zeros((n, 4))
    for me, force in zip(bodies, expected, strict=True):
        apart = (bodies[:, :3] - me[:3]).astype(float)
        force[:3] = bodies[:, 3] * ((apart**2).sum(1) + 0.01) ** -1.5 @ apart
    return Problem((n,), (256,), [bodies, forces, i32(n)], forces, expected, 1e-4)


@case
def black_scholes(n=1 << 20, rate=0.02, volatility=0.3):
    def normal_below(d):
        k = 1 / (1 + 0.2316419 * np.abs(d))
        series = np.polyval([1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.31938153, 0], k)
        tail = 0.3989422804 * np.exp(-0.5 * d * d) * series
        return np.where(d > 0, 1 - tail, tail)

    price, strike, years, call = reals(n, 5, 30), reals(n, 1, 100, seed=1), reals(n, 0.25, 10, seed=2), zeros(n)
    spread = volatility * np.sqrt(years.astype(float))
    d = (np.log(price / strike.astype(float)) + (rate + volatility**2 / 2) * years) / spread
    expected = price * normal_below(d) - strike * np.exp(-rate * years) * normal_below(d - spread)
    return Problem((n,), (256,), [price, strike, years, call, f32(rate), f32(volatility), i32(n)], call, expected, 1e-5)


@case
def stencil(n=2048):
    source, target, expected = reals((n, n)), zeros((n, n)), np.zeros((n, n))
    around = source[1:-1, :-2] + source[1:-1, 2:] + source[:-2, 1:-1] + source[2:, 1:-1]
    expected[1:-1, 1:-1] = 0.2 * (source[1:-1, 1:-1] + around)
    return Problem((n, n), (64, 4), [source, target, i32(n)], target, expected, 1e-6)


@case
def histogram(n=1 << 22):
    data, bins = integers(n, 256, np.uint8), zeros(256, np.uint32)
    return Problem((64 * 256,), (256,), [data, bins, i32(n)], bins, np.bincount(data, minlength=256))


@case
def transpose(n=2000):
    source, target, whole = reals((n, n)), zeros((n, n)), -(-n // 16) * 16
    return Problem((whole, whole), (16, 16), [source, target, i32(n)], target, source.T)


@case
def hash64(n=1 << 19, rounds=32):
    out, state = zeros(n, np.uint64), np.arange(n, dtype=np.uint64)
    for _ in range(rounds):
        state += 0x9E3779B97F4A7C15
        state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9
        state ^= state >> 27
    return Problem((n,), (256,), [out, i32(rounds), i32(n)], out, state)


@case
def polynomial(n=1 << 19, degree=63):
    x, coefficients, y = reals(n, dtype=float), reals(degree + 1, dtype=float, seed=1), zeros(n, float)
    return Problem((n,), (256,), [x, coefficients, y, i32(degree), i32(n)], y, np.polyval(coefficients, x), 1e-12)


@case
def greyscale(n=1 << 22):
    rgb, grey = integers((n, 3), 256, np.uint8), zeros(n, np.uint8)
    return Problem((n,), (256,), [rgb, grey, i32(n)], grey, rgb @ np.array([77, 150, 29]) >> 8)


@case
def sparse_product(n=1 << 17):
    starts = aligned(np.concatenate([[0], np.cumsum(1 + integers(n, 31, i32))]).astype(i32))
    columns, values, x, y = integers(starts[-1], n, i32), reals(starts[-1]), reals(n, seed=1), zeros(n)
    expected = np.add.reduceat(values.astype(float) * x[columns], starts[:-1])
    return Problem((n,), (128,), [starts, columns, values, x, y, i32(n)], y, expected, 1e-5)


@case
def bitonic_sort(n=1 << 19):
    keys, out = integers(n, 1 << 32, np.uint32), zeros(n, np.uint32)
    return Problem((n,), (256,), [keys, out], out, np.sort(keys.reshape(-1, 256)).ravel())


@case
def scan(n=1 << 21):
    x, sums = integers(n, 1000, i32), zeros(n, i32)
    return Problem((n,), (256,), [x, sums], sums, x.reshape(-1, 256).cumsum(1).ravel())


@case
def half_axpy(n=1 << 21):
    x, y, z = reals(n, dtype=np.float16), reals(n, dtype=np.float16, seed=1), zeros(n, np.float16)
    return Problem((n,), (256,), [f32(1.5), x, y, z, i32(n)], z, 1.5 * x.astype(float) + y, 1e-3)


@case
def blur(n=1024):
    image, weights, blurred = reals((n, n)), reals((5, 5), 0, 1, seed=1), zeros((n, n))
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(image, 2, "edge"), (5, 5))
    expected = np.einsum("yxij,ij->yx", windows, weights.astype(float))
    return Problem((n, n), (8, 8), [image, weights, blurred, i32(n)], blurred, expected, 1e-5)


@case
def row_dot(n=2000):
    matrix, x, y = reals((n, n)), reals(n, seed=1), zeros(n)
    return Problem((n,), (80,), [matrix, x, y, i32(n)], y, matrix.astype(float) @ x, 1e-5)


@case
def add_float4(n=1 << 18):
    x, y, z = reals((n, 4)), reals((n, 4), seed=1), zeros((n, 4))
    return Problem((128 * 256,), (256,), [x, y, z, np.uint64(n)], z, x + y)


@case
def flat_pool(width=1000):
    image, pooled, n = reals((2 * width, 2 * width)), zeros(width * width), width * width
    expected = image.reshape(width, 2, width, 2).max((1, 3)).ravel()
    return Problem((n,), (256,), [image, pooled, i32(width), i32(n)], pooled, expected)


@case
def binary_search(n=1 << 14, count=1 << 18):
    table, keys = aligned(np.sort(integers(n, 1 << 32, np.uint32))), integers(count, 1 << 32, np.uint32, seed=1)
    places = zeros(count, i32)
    return Problem((count,), (128,), [table, keys, places, i32(n)], places, np.searchsorted(table, keys))


@case
def waves(n=1 << 17, terms=8):
    x, y, k = reals(n, -3, 3), zeros(n), np.arange(1, terms + 1)[:, None]
    return Problem((n,), (256,), [x, y, i32(terms)], y, (np.sin(k * x.astype(float)) * np.cos(x) / k).sum(0), 1e-5)


@case
def digit_counts(n=1 << 18):
    words, most = integers(n, 1 << 64, np.uint64), zeros(n, i32)
    digits = words[:, None] >> np.arange(0, 64, 4, dtype=np.uint64) & 15
    return Problem((n,), (256,), [words, most], most, np.max([(digits == digit).sum(1) for digit in range(16)], 0))


@case
def heat3d(n=130):
    u, following, expected = reals((n, n, n), dtype=float), zeros((n, n, n), float), np.zeros((n, n, n))
    inside = (slice(1, -1),) * 3
    expected[inside] = (0.4 * u + 0.1 * sum(np.roll(u, step, axis) for step in (-1, 1) for axis in range(3)))[inside]
    return Problem((n - 2,) * 3, (16, 4, 4), [u, following, i32(n)], following, expected, 1e-12)


@case
def narrow_add(n=1024):
    matrix, bias, out = integers((n, n), 1000, i32), aligned(-integers(n, 1000, i32, seed=1)), zeros((n, n), i32)
    return Problem((n, n), (4, 32), [matrix, bias, out, i32(n)], out, np.maximum(matrix + bias[:, None], 0))


@case
def nearest_centre(n=1 << 18, k=32):
    points, centres, labels = reals((n, 3)), reals((k, 3), seed=1), zeros(n, i32)
    x, y, z = (np.abs(points[:, None, axis] - centres[:, axis]) for axis in range(3))
    return Problem((n,), (256,), [points, centres, labels, i32(k)], labels, (x + y + z).argmin(1))


@case
def softmax(rows=1024, width=1000):
    x, y = reals((rows, width), -4, 4), zeros((rows, width))
    powers = np.exp(x.astype(float))
    return Problem((rows * 128,), (128,), [x, y, i32(width)], y, powers / powers.sum(1, keepdims=True), 1e-5)


@case
def collatz(n=1 << 16):
    lengths, numbers, expected = zeros(n, i32), np.arange(1, n + 1), np.zeros(n, i32)
    while (going := numbers != 1).any():
        numbers = np.where(going, np.where(numbers & 1, 3 * numbers + 1, numbers >> 1), 1)
        expected += going
    return Problem((n,), (64,), [lengths], lengths, expected)


@case
def crc32(n=1 << 16):
    words, table, sums = integers((n, 16), 1 << 32, np.uint32), np.arange(256, dtype=np.uint32), zeros(n, np.uint32)
    for _ in range(8):
        table = table >> 1 ^ (table & 1) * np.uint32(0xEDB88320)
    return Problem((n,), (256,), [words, aligned(table), sums], sums, np.array([zlib.crc32(run) for run in words]))


@case
def life(n=2048):
    old, following = integers((n, n), 2, np.uint8), zeros((n, n), np.uint8)
    around = sum(np.roll(old, (dy, dx), (0, 1)) for dy in (-1, 0, 1) for dx in (-1, 0, 1)) - old
    return Problem((n, n), (32, 8), [old, following, i32(n)], following, (around == 3) | (around == 2) & (old == 1))


@case
def chacha(n=1 << 17, double_rounds=10):
    out, s = zeros(n, np.uint32), np.arange(16 * n, dtype=np.uint32).reshape(n, 16).T.copy()
    for skew in [0, 1] * double_rounds:
        for column in range(4):
            a, b, c, d = (4 * row + (column + skew * row) % 4 for row in range(4))
            for total, part, mixed, count in ((a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)):
                s[total] += s[part]
                s[mixed] ^= s[total]
                s[mixed] = s[mixed] << count | s[mixed] >> 32 - count
    return Problem((n,), (256,), [out, i32(double_rounds)], out, np.bitwise_xor.reduce(s))


@case
def count_hits(n=1 << 21):
    points, hits = reals((n, 2)), zeros(1, i32)
    return Problem((n,), (256,), [points, hits], hits, np.array([(np.abs(points).sum(1) < 0.5).sum()]))


@case
def tiny_scale(n=64):
    x, y = reals(n), zeros(n)
    return Problem((n,), (64,), [x, y, f32(3)], y, 3 * x)


@case
def huge_fill(n=1 << 27):
    out = zeros(n, np.uint8)
    return Problem((n,), (256,), [out], out, np.resize((np.arange(2048) * 7 >> 3).astype(np.uint8), n))


@case
def fir(n=1 << 20):
    signal, taps, out = integers(n + 32, 2000, np.int16), integers(32, 200, np.int16, seed=1), zeros(n, i32)
    return Problem((n,), (256,), [signal, taps, out], out, np.correlate(signal.astype(int), taps.astype(int))[:n])


@case
def permute(n=1 << 20):
    source, order, target = reals(n), aligned(np.random.default_rng(1).permutation(n).astype(i32)), zeros(n)
    return Problem((n,), (256,), [source, order, target], target, source[np.argsort(order)])


@case
def segment_max(n=1 << 20):
    values, segments = integers(n, 1 << 30, i32), aligned(np.sort(integers(n, n // 64, i32, seed=1)))
    most, expected = zeros(n // 64, i32), np.zeros(n // 64, i32)
    np.maximum.at(expected, segments, values)
    return Problem((n,), (256,), [values, segments, most], most, expected)
