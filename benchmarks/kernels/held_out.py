"""Kernels that were written after the compiler was tuned. Tune on one, and it belongs in `cases`."""

import base64
import hashlib

import numpy as np
from numpy import float32 as f32
from numpy import int32 as i32

from benchmarks.kernels.cases import Problem, aligned, integers, reals, zeros

CASES = {}


def case(make):
    CASES[make.__name__] = make
    return make


@case
def adam(n=1 << 20):
    w, g, m, v, out = reals(n), reals(n, seed=1), reals(n, seed=2), reals(n, 0.1, 1, seed=3), zeros((3, n))
    mean, spread = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
    expected = np.array([w - 0.01 * mean / (np.sqrt(spread) + 1e-8), mean, spread])
    return Problem((n,), (256,), [w, g, m, v, out, f32(0.01), i32(n)], out, expected, 1e-5)


@case
def argmax_rows(rows=2048, width=700):
    x, where = reals((rows, width)), zeros(rows, i32)
    return Problem((rows * 64,), (64,), [x, where, i32(width)], where, x.argmax(1))


@case
def smooth_rows(n=1024):
    x, weights, y = reals((n, n)), reals(17, seed=1), zeros((n, n))
    padded = np.pad(x, ((0, 0), (8, 8)))
    expected = sum(weights[k] * padded[:, k : k + n].astype(float) for k in range(17))
    return Problem((n, n), (64, 4), [x, weights, y, i32(n)], y, expected, 1e-5)


@case
def cheapest_path(strips=512, steps=32):
    costs, out = integers((steps, strips, 128), 10, i32), zeros((strips, 128), i32)
    best = np.zeros((strips, 128), i32)
    for row in costs:
        edged = np.pad(best, ((0, 0), (1, 1)), "edge")
        best = row + np.minimum(best, np.minimum(edged[:, :-2], edged[:, 2:]))
    return Problem((strips * 128,), (128,), [costs, out, i32(steps)], out, best)


@case
def sha1(n=1 << 16):
    words, out = integers((n, 8), 1 << 32, np.uint32), zeros((n, 5), np.uint32)
    digests = b"".join(hashlib.sha1(message).digest() for message in words.astype(">u4"))
    return Problem((n,), (128,), [words, out], out, np.frombuffer(digests, ">u4").reshape(n, 5))


@case
def ntt_step(n=1 << 19, span=256):
    prime = 998244353
    x, roots = integers(2 * n, prime, np.uint32), integers(span, prime, np.uint32, seed=1)
    a, b = x.astype(int).reshape(-1, 2, span).transpose(1, 0, 2)
    y, expected = zeros(2 * n, np.uint32), np.stack([a + b * roots, a - b * roots], 1).ravel() % prime
    return Problem((n,), (256,), [x, roots, y, i32(span)], y, expected)


@case
def cube_root(n=1 << 16):
    x, y = reals(n, 1, 1000, np.float64), zeros(n, np.float64)
    return Problem((n,), (128,), [x, y], y, np.cbrt(x), 1e-10)


@case
def wave2d(n=1024):
    now, before, after = reals((n, n), dtype=float), reals((n, n), dtype=float, seed=1), zeros((n, n), float)
    around = sum(np.roll(now, step, axis) for step in (-1, 1) for axis in (0, 1))
    expected = 2 * now - before + 0.1 * (around - 4 * now)
    return Problem((n, n), (32, 8), [now, before, after, i32(n)], after, expected, 1e-12)


@case
def dequantise(n=1 << 20):
    packed, scales, out = integers(n, 256, np.uint8), reals(n // 16, dtype=np.float16), zeros((n, 2), np.float16)
    levels = np.stack([packed & 15, packed >> 4], 1).astype(f32) - 8
    return Problem((n,), (256,), [packed, scales, out], out, (levels * scales.repeat(16)[:, None]).astype(np.float16))


@case
def encode64(n=1 << 19):
    data, text = integers(3 * n, 256, np.uint8), zeros(4 * n, np.uint8)
    return Problem((n,), (256,), [data, text], text, np.frombuffer(base64.b64encode(data), np.uint8))


@case
def alpha_blend(n=1024):
    top, below = integers((n, n, 4), 256, np.uint8), integers((n, n, 4), 256, np.uint8, seed=1)
    alpha, out = top[..., 3:].astype(int), zeros((n, n, 4), np.uint8)
    return Problem((n, n), (16, 16), [top, below, out, i32(n)], out, (top * alpha + below * (255 - alpha)) // 255)


@case
def ell_product(n=1 << 16, depth=16):
    columns = aligned((np.arange(n) + integers((depth, n), 2000, i32)).astype(i32) % n)
    values, x, y = reals((depth, n)), reals(n, seed=1), zeros(n)
    arguments = [columns, values, x, y, i32(n), i32(depth)]
    return Problem((n,), (128,), arguments, y, (values * x[columns].astype(float)).sum(0), 1e-5)


@case
def find_roots(n=1 << 18):
    places = np.arange(n)
    parents, roots = aligned(np.maximum(places - integers(n, 32, i32), places & ~255).astype(i32)), zeros(n, i32)
    expected = parents
    for _ in range(8):
        expected = expected[expected]
    return Problem((n,), (256,), [parents, roots], roots, expected)


@case
def rank_sort(n=1 << 17):
    keys, out = integers((n // 128, 128), 1000, i32), zeros((n // 128, 128), i32)
    return Problem((n,), (128,), [keys, out], out, np.sort(keys, 1))


@case
def dct8(n=1024):
    image, out = reals((n, n)), zeros((n, n))
    basis = np.cos(np.pi / 16 * np.outer(np.arange(8), 2 * np.arange(8) + 1))
    expected = np.einsum("uy,aybx,vx->aubv", basis, image.reshape(n // 8, 8, n // 8, 8), basis, optimize=True)
    return Problem((n, n), (8, 8), [image, aligned(basis.astype(f32)), out, i32(n)], out, expected.reshape(n, n), 1e-5)


@case
def lattice_collide(n=250_000):
    f, out = reals((9, n), 0.5, 1), zeros((9, n))
    steps = np.array([(k % 3 - 1, k // 3 - 1) for k in range(9)])
    weights, density = 4 / 9 / 4.0 ** np.abs(steps).sum(1, keepdims=True), f.sum(0, dtype=float)
    flow = steps.T @ f / density
    along = steps @ flow
    balanced = weights * density * (1 + 3 * along + 4.5 * along**2 - 1.5 * (flow**2).sum(0))
    return Problem((n,), (128,), [f, out, f32(1.2), i32(n)], out, f + 1.2 * (balanced - f), 1e-5)


@case
def least_factor(n=1 << 16):
    numbers, out = np.arange(n) * 2 + 100_001, zeros(n, np.uint32)
    expected = numbers.copy()
    for divisor in range(int(numbers[-1] ** 0.5) | 1, 1, -2):
        expected[numbers % divisor == 0] = divisor
    return Problem((n,), (64,), [out, np.uint32(100_001)], out, expected)


@case
def tiny_dot(n=256):
    x, y, out = reals(n), reals(n, seed=1), zeros(1)
    return Problem((256,), (256,), [x, y, out, i32(n)], out, np.array([x.astype(float) @ y]), 1e-4)


@case
def complex_product(n=1 << 22):
    a, b, out = reals((n, 2)), reals((n, 2), seed=1), zeros((n, 2))
    return Problem((n,), (256,), [a, b, out], out, (a.view("c8") * b.view("c8")).view(f32), 1e-6)
