"""Times the Python API's fixed costs: a small launch beside PyOpenCL's, the import, and a first call.

python -m benchmarks.python_launch
"""

import os
import statistics
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import hsapy
from benchmarks.kernels import cases, opencl_peers, python

CALLS, ROUNDS, STARTS = 5000, 7, 9
FIRST_CALL = """
import time
import numpy as np

x, y = np.ones((2, 16), "f4")
start = time.perf_counter()
import hsapy

@hsapy.kernel
def saxpy(a, x, y):
    i = hsapy.global_id(0)
    y[i] += a * x[i]

defined = time.perf_counter()
saxpy(2.0, x, y, grid=16)
print(defined - start, time.perf_counter() - defined)
"""


def launches():
    problem = cases.saxpy(16)._replace(group=(16,))
    a, x, y, n = problem.arguments
    loaded, queue = hsapy.load(Path(__file__).parent / "kernels/opencl/saxpy.cl")["saxpy"], hsapy.agent().queue()
    yield "hsapy, Python kernel", lambda: python.saxpy(a, x, y, n, grid=16, group=16)
    yield "hsapy, OpenCL C kernel", lambda: loaded(a, x, y, n, grid=16, group=16)
    yield "hsapy, queue.launch and wait", lambda: queue.launch(python.saxpy, a, x, y, n, grid=16, group=16).wait()
    for name, prepare in opencl_peers.peers().items():
        yield f"PyOpenCL, {name}, arguments set once", prepare("saxpy", problem)


def main():
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "first_call.py")
        script.write_text(FIRST_CALL)
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # As in an installed package.
        runs = [subprocess.check_output([sys.executable, script], env=environment).split() for _ in range(1 + STARTS)]
    for column, what in enumerate(("import and decorate, beyond NumPy", "first call, warm cache")):
        print(f"{what:40}{statistics.median(float(run[column]) for run in runs[1:]) * 1e3:8.1f} ms")
    for what, launch in launches():
        launch()
        print(f"{what:40}{min(timeit.repeat(launch, number=CALLS, repeat=ROUNDS)) / CALLS * 1e6:8.2f} µs", flush=True)


if __name__ == "__main__":
    main()
