"""The kernels as Python functions, with index checks on. Each follows its OpenCL source."""

import numpy as np

import hsapy
from hsapy import barrier, fma, global_id, group_array, group_id, local_id

TILE = 16


@hsapy.kernel
def saxpy(a, x, y, n):
    i = global_id(0)
    if i < n:
        y[i] = fma(a, x[i], y[i])


@hsapy.kernel
def tiled_sgemm(a, b, c, n):
    a_tile, b_tile = group_array((TILE, TILE), np.float32), group_array((TILE, TILE), np.float32)
    x, y = local_id(0), local_id(1)
    column, row = global_id(0), global_id(1)
    total = 0.0
    for start in range(0, n, TILE):
        a_tile[y, x] = a[row, start + x] if row < n and start + x < n else 0
        b_tile[y, x] = b[start + y, column] if column < n and start + y < n else 0
        barrier()
        for k in range(TILE):
            total = fma(a_tile[y, k], b_tile[k, x], total)
        barrier()
    if row < n and column < n:
        c[row, column] = total


@hsapy.kernel
def naive_sgemm(a, b, c, n):
    column, row = global_id(0), global_id(1)
    if row < n and column < n:
        total = 0.0
        for k in range(n):
            total = fma(a[row, k], b[k, column], total)
        c[row, column] = total


@hsapy.kernel
def reduction(x, sums, n):
    partial = group_array(256, np.float32)
    i, me = global_id(0), local_id(0)
    partial[me] = x[i] if i < n else 0
    barrier()
    distance = hsapy.group_size(0) // 2
    while distance > 0:
        if me < distance:
            partial[me] += partial[me + distance]
        barrier()
        distance //= 2
    if me == 0:
        sums[group_id(0)] = partial[0]


@hsapy.kernel
def mandelbrot(counts, n, step, limit):
    column, row = global_id(0), global_id(1)
    if row < n and column < n:
        real, imaginary, x, y = column * step - 2, row * step - 1.5, 0.0, 0.0
        count = np.int32(0)
        while count < limit and x * x + y * y <= 4:
            x, y = x * x - y * y + real, (x + x) * y + imaginary
            count += 1
        counts[row, column] = count


@hsapy.kernel
def nbody(bodies, forces, n):
    i = global_id(0)
    if i < n:
        my_x, my_y, my_z = bodies[i, 0], bodies[i, 1], bodies[i, 2]
        x = y = z = 0.0
        for j in range(n):
            dx, dy, dz = bodies[j, 0] - my_x, bodies[j, 1] - my_y, bodies[j, 2] - my_z
            inverse = 1 / np.sqrt(fma(dx, dx, fma(dy, dy, fma(dz, dz, 0.01))))
            pull = bodies[j, 3] * inverse * inverse * inverse
            x, y, z = fma(dx, pull, x), fma(dy, pull, y), fma(dz, pull, z)
        forces[i] = x, y, z, 0


def normal_below(d):
    k = 1 / (1 + 0.2316419 * abs(d))
    series = k * (0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))))
    tail = 0.3989422804 * np.exp(-0.5 * d * d) * series
    return 1 - tail if d > 0 else tail


@hsapy.kernel
def black_scholes(price, strike, years, call, rate, volatility, n):
    i = global_id(0)
    if i < n:
        spread = volatility * np.sqrt(years[i])
        d = (np.log(price[i] / strike[i]) + (rate + 0.5 * volatility * volatility) * years[i]) / spread
        call[i] = price[i] * normal_below(d) - strike[i] * np.exp(-rate * years[i]) * normal_below(d - spread)


@hsapy.kernel
def stencil(source, target, n):
    x, y = global_id(0), global_id(1)
    if 0 < x < n - 1 and 0 < y < n - 1:
        target[y, x] = 0.2 * (source[y, x] + source[y, x - 1] + source[y, x + 1] + source[y - 1, x] + source[y + 1, x])


@hsapy.kernel
def histogram(data, bins, n):
    counts, me = group_array(256, np.uint32), local_id(0)
    counts[me] = 0
    barrier()
    for i in range(global_id(0), n, hsapy.grid_size(0)):
        hsapy.atomic_add(counts, data[i], 1)
    barrier()
    hsapy.atomic_add(bins, me, counts[me])


@hsapy.kernel
def transpose(source, target, n):
    tile = group_array((TILE, TILE + 1), np.float32)
    x, y = local_id(0), local_id(1)
    left, top = group_id(0) * TILE, group_id(1) * TILE
    if left + x < n and top + y < n:
        tile[y, x] = source[top + y, left + x]
    barrier()
    if top + x < n and left + y < n:
        target[left + y, top + x] = tile[x, y]
