"""Kernels that were written after the compiler was tuned. Tune on one, and it belongs in `cases`."""

import zlib

import numpy as np
from numpy import float32 as f32
from numpy import int32 as i32

from benchmarks.kernels.cases import Problem, aligned, integers, reals, zeros

CASES = {}


def case(make):
    CASES[make.__name__] = make
    return make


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
