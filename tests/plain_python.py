"""Runs a kernel's own function as ordinary Python, one work-item after another: the oracle for Python kernels."""

import itertools
from unittest import mock

import numpy as np

import hsapy


def run_plain(kernel, *arguments, grid):
    sizes = grid if isinstance(grid, tuple) else (grid,)
    for position in itertools.product(*map(range, sizes[::-1])):
        with (
            mock.patch.dict(vars(hsapy), global_id=lambda axis=0, position=position: position[::-1][axis]),
            np.errstate(all="ignore"),
        ):
            kernel.function(*arguments)


def agree(kernel, *arguments, grid, rtol=0):
    """Run both ways, each on its own copy of the arrays, and compare those."""
    copies = [each.copy() if isinstance(each, np.ndarray) else each for each in arguments]
    run_plain(kernel, *copies, grid=grid)
    kernel(*arguments, grid=grid)
    for got, expected in zip(arguments, copies, strict=True):
        if isinstance(got, np.ndarray) and rtol:
            np.testing.assert_allclose(got, expected, rtol=rtol)
        elif isinstance(got, np.ndarray):
            np.testing.assert_array_equal(got, expected)


def from_source(folder, text, name="f"):
    """A function from a file of its own, which has `np`, `math` and `hsapy`."""
    path = folder / f"kernel_{len(list(folder.iterdir()))}.py"
    path.write_text(text)
    names = {"np": np, "math": __import__("math"), "hsapy": hsapy, "__name__": path.stem}
    exec(compile(text, str(path), "exec"), names)
    return names[name]
