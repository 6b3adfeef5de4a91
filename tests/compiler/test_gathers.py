"""Loads and stores at an index for each lane, where the lanes are neighbours in rows, or nearly so."""

import mmap

import numpy as np
import pytest
from engines import ENGINES

from hsapy.compiler.ir import Builder, Kernel

LANES = 32
ROWS = np.add.outer([40, 3, 90, 20], np.arange(8)).ravel()


def wave_of(indices):
    """Starts a kernel that stays a wave wide. Gives the index, and the address of an element of an argument."""
    b = Builder(Kernel("rows", wave_size=LANES, form="wave"))

    def element(argument, index, size, signed=False):
        start = b.load("constant", 64, b.add(b.launch("kernarg"), 8 * argument))
        return b.add(start, b.mul(b.resize(index, 64, signed=signed), size))

    item = b.add(b.mul(b.group_id(0), LANES), b.local_id(0))
    index = b.permute(b.load("global", 32, element(0, item, 4)), b.xor(b.lane_id(), 1))
    return b, item, index, element, np.array(indices, "u4").reshape(-1, 2)[:, ::-1].copy()


@pytest.mark.parametrize("kind", ["u1", "u2", "u4", "u8"])
def test_rows_with_any_one_lane_out_of_step(engine, kind):
    """Each wave reads at its indices, and writes at the same ones of a row of its own."""
    indices = np.vstack([ROWS, np.where(np.eye(LANES), 127, ROWS)])
    b, item, index, element, table = wave_of(indices)
    source = np.random.default_rng(0).integers(1, 256, 128 * np.dtype(kind).itemsize, "u1").view(kind)
    read, written, size = np.zeros(indices.shape, kind), np.zeros((len(indices), 128), kind), source.itemsize
    value = b.load("global", 8 * size, element(1, index, size))
    b.store("global", element(2, item, size), value)
    b.store("global", element(3, b.add(index, b.mul(b.group_id(0), 128)), size), value)
    b.end()
    engine.run(b.kernel, table, source, read, written, grid=indices.size, group=LANES)

    expected = np.zeros_like(written)
    np.put_along_axis(expected, indices, source[indices], 1)
    assert np.array_equal(read, source[indices]) and np.array_equal(written, expected)


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("indices", [ROWS - 5, np.arange(LANES) - 5], ids=["rows", "run"])
@pytest.mark.parametrize("tier", ["quick", "optimised"])
def test_an_index_that_wraps_around_leaves_its_row(tier, indices, signed):
    memory = np.frombuffer(mmap.mmap(-1, 2**32 + 4096, mmap.MAP_PRIVATE | mmap.MAP_NORESERVE), "u1")
    memory[indices % 2**32] = expected = np.arange(1, LANES + 1)
    b, item, index, element, table = wave_of((indices + 2**31 * signed) % 2**32)
    b.store("global", element(2, item, 1), b.load("global", 8, element(1, index, 1, signed)))
    b.end()
    read = np.zeros(LANES, "u1")
    ENGINES[tier].run(b.kernel, table, np.uint64(memory.ctypes.data + 2**31 * signed), read, grid=LANES, group=LANES)
    assert np.array_equal(read, expected)
