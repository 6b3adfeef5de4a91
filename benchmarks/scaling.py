"""How compute-bound kernels speed up with threads, and a digest of each result to compare between machines.

    python -m benchmarks.scaling [--code-objects FOLDER]

The machine's limit is the speed-up of a process on each core, each with one thread and a whole copy of the work.
A machine without clang needs a folder with NAME.hsaco for each kernel.
"""

import hashlib
import multiprocessing
import os
import statistics
from pathlib import Path

import click

import hsapy
from benchmarks.kernels import cases
from benchmarks.kernels.timing import one_round

SOURCES = Path(cases.__file__).parent / "opencl"
SIZES = {"tiled_sgemm": 1024, "mandelbrot": 1024, "nbody": 8192, "black_scholes": 1 << 22, "waves": 1 << 21}


def measure(folder, threads, together, answers):
    """Puts seconds and a digest, by kernel."""
    os.environ.update(HSAPY_THREADS=str(threads), HSAPY_TIER="optimised")
    results = {}
    for name, size in SIZES.items():
        problem = cases.CASES[name](size)
        kernel = hsapy.load(Path(folder, f"{name}.hsaco") if folder else SOURCES / f"{name}.cl")[name]

        def launch(kernel=kernel, problem=problem):
            kernel(*problem.arguments, grid=problem.whole_grid, group=problem.group)

        launch()
        problem.check(problem.output)
        together.wait()
        results[name] = min(one_round(launch) for _ in range(2)), hashlib.sha256(problem.output).hexdigest()[:16]
        together.wait()
    answers.put(results)


def in_processes(count, folder, threads):
    context = multiprocessing.get_context("spawn")
    together, answers = context.Barrier(count, timeout=300), context.Queue()
    for _ in range(count):
        context.Process(target=measure, args=(folder, threads, together, answers)).start()
    return [answers.get(timeout=300) for _ in range(count)]


@click.command()
@click.option("--code-objects", type=click.Path(exists=True, file_okay=False))
def main(code_objects):
    cores = len(os.sched_getaffinity(0))
    (alone,), (threaded,) = (in_processes(1, code_objects, threads) for threads in (1, cores))
    copies = in_processes(cores, code_objects, 1)
    print(f"{'ms':16}{'1 thread':>10}{cores:>10}  speed-up     limit  digest")
    for name in SIZES:
        (one, digest), (many, same) = alone[name], threaded[name]
        assert digest == same, name
        limit = cores * one / statistics.harmonic_mean(copy[name][0] for copy in copies)
        print(f"{name:16}{one * 1e3:10.2f}{many * 1e3:10.2f}{one / many:10.1f}{limit:10.1f}  {digest}")


if __name__ == "__main__":
    main()
