"""How compute-bound kernels speed up with threads, and a digest of each result to compare between machines.

    python -m benchmarks.scaling [--code-objects FOLDER]

A machine without clang needs a folder with NAME.hsaco for each kernel.
"""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

import click

import hsapy
from benchmarks.kernels import cases
from benchmarks.kernels.timing import one_round

SOURCES = Path(cases.__file__).parent / "opencl"
SIZES = {"tiled_sgemm": 1024, "mandelbrot": 1024, "nbody": 8192, "black_scholes": 1 << 22, "waves": 1 << 21}


def measure(folder):
    """Seconds and a digest, by kernel."""
    results = {}
    for name, size in SIZES.items():
        problem = cases.CASES[name](size)
        kernel = hsapy.load(Path(folder, f"{name}.hsaco") if folder else SOURCES / f"{name}.cl")[name]

        def launch(kernel=kernel, problem=problem):
            kernel(*problem.arguments, grid=problem.whole_grid, group=problem.group)

        launch()
        problem.check(problem.output)
        results[name] = min(one_round(launch) for _ in range(2)), hashlib.sha256(problem.output).hexdigest()[:16]
    return results


@click.command()
@click.option("--code-objects", type=click.Path(exists=True, file_okay=False))
@click.option("--child", is_flag=True, hidden=True)
def main(code_objects, child):
    if child:
        print(json.dumps(measure(code_objects)))
        return
    cores, runs = len(os.sched_getaffinity(0)), []
    for threads in (1, cores):
        environment = os.environ | {"HSAPY_THREADS": str(threads), "HSAPY_TIER": "optimised"}
        command = [sys.executable, "-m", "benchmarks.scaling", "--child", *sys.argv[1:]]
        runs.append(json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout))
    print(f"{'ms':16}{'1 thread':>10}{cores:>10}  speed-up  digest")
    for name in SIZES:
        (alone, digest), (together, same) = (run[name] for run in runs)
        assert digest == same, name
        print(f"{name:16}{alone * 1e3:10.2f}{together * 1e3:10.2f}{alone / together:10.1f}  {digest}")


if __name__ == "__main__":
    main()
