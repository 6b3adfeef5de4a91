"""Square fp16 products by the kernels in this folder."""

from functools import partial
from pathlib import Path

import numpy as np

import hsapy
from benchmarks.kernels.cases import aligned, zeros

# For each file, its agent and the lanes of a wave; for each kernel, the side of a group's tile and its waves.
FILES = {"wmma": ("gfx1100", 32), "mfma": ("gfx942", 64)}
KERNELS = {"simple": (16, 1), "tiled": (128, 4)}
AGENTS = ",".join(agent for agent, _ in FILES.values())


def checked_launches(n):
    """Each by its name, once it has given the exact product of matrices of small whole numbers."""
    a, b = map(aligned, np.random.default_rng(0).integers(-8, 9, (2, n, n)).astype("f2"))
    expected = a.astype("f4") @ b.astype("f4")
    for file, (agent, lanes) in FILES.items():
        program = hsapy.load(Path(__file__).parent / f"{file}.cl", agent)
        for name, (tile, waves) in KERNELS.items():
            c, items = zeros((n, n)), waves * lanes
            launch = partial(
                program[name], a, b, c, np.int32(n), grid=(n // tile * items, n // tile), group=(items, 1), agent=agent
            )
            launch()
            np.testing.assert_array_equal(c, expected)
            yield f"{file}, {name}", launch
