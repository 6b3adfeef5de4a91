"""However a row of groups is swept, and wherever slices cut it, each work-item runs once."""

import math

import numpy as np
import pytest
from engines import ENGINES, Dispatch, run_binary

from hsapy.compiler.ir import Builder, Kernel
from hsapy.compiler.jobs import Shape


def add_own_number():
    b = Builder(Kernel("count", wave_size=32, form="lane"))
    number = b.constant(32, 0)
    for axis in (2, 1, 0):
        place = b.add(b.mul(b.group_id(axis), b.launch("group_size", axis)), b.local_id(axis))
        number = b.add(b.mul(number, b.launch("grid_size", axis)), place)
    address = b.add(b.load("constant", 64, b.launch("kernarg")), b.mul(b.resize(number, 64), 4))
    b.store("global", address, b.add(b.load("global", 32, address), b.add(number, 1)))
    b.end()
    return b.kernel


@pytest.mark.parametrize("ragged", [False, True])
@pytest.mark.parametrize("group", [(64, 4, 1), (16, 16, 1), (4, 64, 1), (8, 4, 4), (128, 1, 2), (96, 3, 1), (40, 5, 1)])
def test_each_work_item_runs_once(group, ragged):
    random = np.random.default_rng(1)
    compiled = ENGINES["optimised"].compile(add_own_number(), Shape(group, ragged))
    for counts in ((1, 1, 1), (1, 5, 2), (7, 3, 2), (1030, 2, 1)):
        grid = tuple(count * size - (ragged and size > 1) for count, size in zip(counts, group, strict=True))
        for cuts in ((), random.integers(math.prod(counts), size=4).tolist()):
            numbers = np.zeros(math.prod(grid), "i4")
            run_binary(*compiled, Dispatch((numbers,), grid, group).launch(), cuts)
            assert np.array_equal(numbers, np.arange(1, numbers.size + 1))
