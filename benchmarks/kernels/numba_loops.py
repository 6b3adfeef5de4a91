"""The same problems as Numba's parallel loops, written as is natural on a CPU, with no index checks."""

import numba
import numpy as np
from numba import prange
from numpy import float32 as f32

TILE = 64
parallel = numba.njit(parallel=True, fastmath=True, error_model="numpy")


@parallel
def saxpy(a, x, y, n):
    for i in prange(n):
        y[i] += a * x[i]


@parallel
def naive_sgemm(a, b, c, n):
    for row in prange(n):
        for column in range(n):
            total = f32(0)
            for k in range(n):
                total += a[row, k] * b[k, column]
            c[row, column] = total


@parallel
def tiled_sgemm(a, b, c, n):
    for band in prange((n + TILE - 1) // TILE):
        top, bottom = band * TILE, min(band * TILE + TILE, n)
        c[top:bottom] = 0
        for start in range(0, n, TILE):
            for row in range(top, bottom):
                for k in range(start, min(start + TILE, n)):
                    factor = a[row, k]
                    for column in range(n):
                        c[row, column] += factor * b[k, column]


@parallel
def reduction(x, sums, n):
    for group in prange(len(sums)):
        sums[group] = x[256 * group : min(256 * group + 256, n)].sum()


@numba.njit(parallel=True)  # The counts must be exact.
def mandelbrot(counts, n, step, limit):
    for row in prange(n):
        for column in range(n):
            real, imaginary = f32(column) * step - f32(2), f32(row) * step - f32(1.5)
            x, y, count = f32(0), f32(0), 0
            while count < limit and x * x + y * y <= 4:
                x, y = x * x - y * y + real, (x + x) * y + imaginary
                count += 1
            counts[row, column] = count


@parallel
def nbody(bodies, forces, n):
    for i in prange(n):
        x = y = z = f32(0)
        for j in range(n):
            dx, dy, dz = bodies[j, 0] - bodies[i, 0], bodies[j, 1] - bodies[i, 1], bodies[j, 2] - bodies[i, 2]
            inverse = f32(1) / np.sqrt(dx * dx + dy * dy + dz * dz + f32(0.01))
            pull = bodies[j, 3] * inverse * inverse * inverse
            x, y, z = x + dx * pull, y + dy * pull, z + dz * pull
        forces[i, 0], forces[i, 1], forces[i, 2], forces[i, 3] = x, y, z, 0


@numba.njit(fastmath=True, error_model="numpy")
def _normal_below(d):
    k = f32(1) / (f32(1) + f32(0.2316419) * abs(d))
    inner = f32(1.781477937) + k * (f32(-1.821255978) + k * f32(1.330274429))
    series = k * (f32(0.31938153) + k * (f32(-0.356563782) + k * inner))
    tail = f32(0.3989422804) * np.exp(f32(-0.5) * d * d) * series
    return f32(1) - tail if d > 0 else tail


@parallel
def black_scholes(price, strike, years, call, rate, volatility, n):
    for i in prange(n):
        spread = volatility * np.sqrt(years[i])
        d = (np.log(price[i] / strike[i]) + (rate + f32(0.5) * volatility * volatility) * years[i]) / spread
        call[i] = price[i] * _normal_below(d) - strike[i] * np.exp(-rate * years[i]) * _normal_below(d - spread)


@parallel
def stencil(source, target, n):
    for y in prange(1, n - 1):
        above, here, below, out = source[y - 1], source[y], source[y + 1], target[y]
        for x in range(n - 2):
            out[x + 1] = f32(0.2) * (here[x + 1] + here[x] + here[x + 2] + above[x + 1] + below[x + 1])


@parallel
def histogram(data, bins, n):
    parts = numba.get_num_threads()
    counts = np.zeros((parts, 256), np.uint32)
    for part in prange(parts):
        own = counts[part]
        for value in data[n * part // parts : n * (part + 1) // parts]:
            own[value] += 1
    for part in range(parts):
        for value in range(256):
            bins[value] += counts[part, value]


@parallel
def transpose(source, target, n):
    for band in prange((n + TILE - 1) // TILE):
        for top in range(0, n, TILE):
            for x in range(band * TILE, min(band * TILE + TILE, n)):
                for y in range(top, min(top + TILE, n)):
                    target[x, y] = source[y, x]
