"""Words that are put together byte by byte, whether or not their halves move whole."""

import functools

import numpy as np
import pytest
from engines import ENGINES

from hsapy.compiler.ir import Builder, Kernel
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.passes.optimise import optimise

WHOLE_HALVES = [(0, 1, 4, 5), (6, 7, 2, 3), (2, 3, 0, 1), (4, 5, 4, 5)]
OTHERS = [(1, 2, 4, 5), (0, 1, 5, 4), (0, 5, 2, 3), (3, 4, 6, 7), (0, 0, 4, 5)]


def shuffling(picks):
    """Each work-item replaces the first of its two words by some of their bytes."""
    b = Builder(Kernel("shuffle", wave_size=32, form="lane"))
    address = b.add(b.load("constant", 64, b.launch("kernarg")), b.resize(b.mul(b.local_id(0), 8), 64))
    words = [b.load("global", 32, b.add(address, offset)) for offset in (0, 4)]
    parts = (b.shl(b.and_(b.lshr(words[pick // 4], 8 * pick), 0xFF), 8 * place) for place, pick in enumerate(picks))
    b.store("global", address, functools.reduce(b.or_, parts))
    b.end()
    return b.kernel


@pytest.mark.parametrize("picks", WHOLE_HALVES + OTHERS, ids=str)
def test_the_bytes_arrive(picks):
    data = np.random.default_rng(0).integers(0, 256, (32, 8), "u1")
    expected = data[:, picks]
    ENGINES["optimised"].run(shuffling(picks), data, grid=32)
    np.testing.assert_array_equal(data[:, :4], expected)


@pytest.mark.parametrize("picks", WHOLE_HALVES, ids=str)
def test_whole_halves_are_not_taken_apart(picks):
    assert ar.OR not in {value.operation for value in optimise(shuffling(picks), None).values()}
