"""The benchmark's HSAIL kernels match NumPy, on grids that their groups do not divide."""

from pathlib import Path

import hsail_kernels
import pytest
from engines import ENGINES

from benchmarks.kernels import cases
from hsapy.compiler.hsail.translate import translate_kernel

SOURCES = Path(cases.__file__).parent / "hsail"
SIZES = {"saxpy": 1001, "copy": 333, "tiled_sgemm": 37, "reduction": 1000, "mandelbrot": 45}


@pytest.mark.parametrize("tier", ["quick", "optimised"])
@pytest.mark.parametrize("name", SIZES)
def test_kernel(name, tier):
    problem, finalized = cases.CASES[name](SIZES[name]), hsail_kernels.finalize((SOURCES / f"{name}.hsail").read_text())
    kernel = translate_kernel(finalized, f"&{name}")
    ENGINES[tier].run(kernel, *problem.arguments, grid=problem.grid, group=problem.group, group_bytes=2048)
    problem.check(problem.output)
