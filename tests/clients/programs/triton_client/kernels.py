"""Triton kernels, written as its users write them."""

import triton
import triton.language as tl


@triton.jit
def matmul(a, b, c, m, n, k, ROWS: tl.constexpr, COLUMNS: tl.constexpr, DEPTH: tl.constexpr):
    rows = tl.program_id(1) * ROWS + tl.arange(0, ROWS)[:, None]
    columns = tl.program_id(0) * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    steps = tl.arange(0, DEPTH)
    a_tile, b_tile = a + rows % m * k + steps[None, :], b + steps[:, None] * n + columns % n
    total = tl.zeros((ROWS, COLUMNS), c.dtype.element_ty)
    for start in range(0, k, DEPTH):
        x = tl.load(a_tile, mask=steps[None, :] < k - start, other=0)
        y = tl.load(b_tile, mask=steps[:, None] < k - start, other=0)
        total = tl.dot(x, y, total, out_dtype=total.dtype)
        a_tile += DEPTH
        b_tile += DEPTH * n
    tl.store(c + rows * n + columns, total, mask=(rows < m) & (columns < n))


@triton.jit
def softmax(source, target, length, PADDED: tl.constexpr):
    columns = tl.arange(0, PADDED)
    places = tl.program_id(0) * length + columns
    row = tl.load(source + places, mask=columns < length, other=-float("inf"))
    weights = tl.exp(row - tl.max(row, 0))
    tl.store(target + places, weights / tl.sum(weights, 0), mask=columns < length)


@triton.jit
def attention(q, k, v, out, length, scale, WIDTH: tl.constexpr, QUERIES: tl.constexpr, KEYS: tl.constexpr):
    """Causal, with a running softmax. The length is a multiple of both blocks."""
    head, across = tl.program_id(1) * length * WIDTH, tl.arange(0, WIDTH)
    rows = tl.program_id(0) * QUERIES + tl.arange(0, QUERIES)
    queries = tl.load(q + head + rows[:, None] * WIDTH + across[None, :])
    highest, mass = tl.full((QUERIES,), -float("inf"), tl.float32), tl.zeros((QUERIES,), tl.float32)
    total = tl.zeros((QUERIES, WIDTH), tl.float32)
    for start in range(0, (tl.program_id(0) + 1) * QUERIES, KEYS):
        columns = start + tl.arange(0, KEYS)
        scores = tl.dot(queries, tl.load(k + head + columns[None, :] * WIDTH + across[:, None])) * scale
        scores = tl.where(rows[:, None] >= columns[None, :], scores, -float("inf"))
        higher = tl.maximum(highest, tl.max(scores, 1))
        weights, decay = tl.exp(scores - higher[:, None]), tl.exp(highest - higher)
        values = tl.load(v + head + columns[:, None] * WIDTH + across[None, :])
        total = tl.dot(weights.to(values.dtype), values, total * decay[:, None])
        highest, mass = higher, mass * decay + tl.sum(weights, 1)
    tl.store(out + head + rows[:, None] * WIDTH + across[None, :], total / mass[:, None])
