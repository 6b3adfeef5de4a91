"""What the machine can do at best: move a problem's arrays once, and multiply and add.

Run as a program, this launches each named kernel once, for `--profile` to count.
"""

import os
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np

import hsapy
from benchmarks.kernels import cases, held_out
from benchmarks.kernels.timing import one_round

WAVE = 32
PRODUCT_SIZE = 2048


@numba.njit(parallel=True)
def _stream(inputs, output):
    total = np.uint64(0)
    for words in inputs:
        for i in numba.prange(words.size):
            total += words[i]
    for i in numba.prange(output.size):
        output[i] = total


def _words(array):
    return array.reshape(-1).view(np.uint8)[: array.nbytes // 8 * 8].view(np.uint64)


def streaming(_name, problem):
    """A threaded loop that reads each input and fills a copy of the output."""
    arrays = [each for each in problem.arguments if isinstance(each, np.ndarray) and each is not problem.output]
    inputs, output = numba.typed.List(map(_words, arrays or [np.zeros(0)])), _words(problem.output.copy())
    return lambda: _stream(inputs, output)


def multiply_adds_a_second():
    """In NumPy's f32 matrix product."""
    a, b = np.ones((2, PRODUCT_SIZE, PRODUCT_SIZE), "f4")
    return PRODUCT_SIZE**3 / min(one_round(lambda: a @ b) for _ in range(2))


def vector_operations(names):
    """By kernel, the gfx1100 code's vector arithmetic, once for each active lane."""
    command = [sys.executable, "-m", "hsapy", "run", "--profile", "--", sys.executable, "-m", __name__, *names]
    headings, *rows = subprocess.run(command, stderr=subprocess.PIPE, text=True, check=True).stderr.splitlines()
    counts = {}
    for row in rows:
        cells = dict(zip(headings.replace(" ms", "").split(), row.replace("%", "").split(), strict=True))
        counts[cells["kernel"]] = int(cells["instructions"]) * int(cells["vector"]) * int(cells["lanes"]) * WAVE / 1e4
    return counts


if __name__ == "__main__":
    del os.environ["HSAPY_TIER"]  # One launch is over before it could be optimised.
    for name in sys.argv[1:]:
        problem = (cases.CASES | held_out.CASES)[name]()
        kernel = hsapy.load(Path(cases.__file__).parent / "opencl" / f"{name}.cl")[name]
        kernel(*problem.arguments, grid=problem.whole_grid, group=problem.group)
