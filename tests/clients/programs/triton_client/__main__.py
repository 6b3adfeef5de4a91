"""Runs Triton kernels, compares them with NumPy, and prints each one's seconds at its first launch and at its best.

hsapy run -- python triton_client small|large [CASE]...
"""

import sys
import time
from functools import partial

import device
import kernels
import numpy as np
from triton import cdiv, next_power_of_2

RANDOM = np.random.default_rng(0)
LARGE_SECONDS = 4  # Of launches, so that the optimising tier gets its turn.


def matmul(factors, totals, large):
    """Of small whole numbers, so that the result is exact."""
    m, n, k, tile = (1024, 1024, 1024, 128) if large else (100, 80, 144, 64)
    a, b = (RANDOM.integers(-8, 9, shape).astype(factors) for shape in ((m, k), (k, n)))
    c = device.Array(np.zeros((m, n), totals))
    kernel = kernels.matmul[cdiv(n, tile), cdiv(m, tile)]
    return partial(kernel, device.Array(a), device.Array(b), c, m, n, k, tile, tile, 32), c, a.astype("f8") @ b, 0


def normalised(scores):
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def softmax(large):
    rows, length = (4096, 1000) if large else (30, 781)
    x = RANDOM.standard_normal((rows, length), "f4")
    y = device.Array(np.zeros_like(x))
    launch = partial(kernels.softmax[rows,], device.Array(x), y, length, next_power_of_2(length))
    return launch, y, normalised(x.astype("f8")), 1e-7


def attention(large):
    heads, length, width = (8, 1024, 64) if large else (2, 128, 32)
    q, k, v = RANDOM.standard_normal((3, heads, length, width)).astype("f2")
    out, scale = device.Array(np.zeros_like(q)), width**-0.5
    scores = np.where(np.tri(length, dtype=bool), q.astype("f8") @ k.astype("f8").mT * scale, -np.inf)
    kernel = kernels.attention[length // 64, heads]
    launch = partial(kernel, *map(device.Array, (q, k, v)), out, length, scale, width, 64, 32)
    return launch, out, normalised(scores) @ v.astype("f8"), 3e-3


CASES = {
    "matmul_f16": partial(matmul, "f2", "f4"),
    "matmul_f32": partial(matmul, "f4", "f4"),
    "matmul_i8": partial(matmul, "i1", "i4"),
    "softmax": softmax,
    "attention": attention,
}


def seconds(launch):
    start = time.perf_counter()
    launch()
    device.wait()
    return time.perf_counter() - start


def main(size, *names):
    device.start()
    for name in names or CASES:
        launch, result, expected, tolerance = CASES[name](size == "large")
        times = [seconds(launch)]
        while size == "large" and sum(times[1:]) < LARGE_SECONDS:
            times.append(seconds(launch))
        np.testing.assert_allclose(result.read(), expected, rtol=0, atol=tolerance)
        print(name, times[0], min(times), flush=True)


main(*sys.argv[1:])
