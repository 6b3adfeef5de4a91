"""Times each kernel on hsapy, from each language that it is written in, and on the peers. Checks every result.

    python -m benchmarks.kernels [NAME]... [--json FILE] [--chart FILE]

Needs the `benchmark` extra, clang with ROCm's device libraries, and Intel's CPU OpenCL or PoCL.
"""

import json
import os
import statistics
from pathlib import Path

import click
import numpy as np

import hsapy
from benchmarks.kernels import cases, chart, held_out, limits, numba_loops, opencl_peers, python
from benchmarks.kernels.timing import one_round

HERE = Path(__file__).parent
CASES = cases.CASES | held_out.CASES
OURS = ("gfx1100", "HSAIL", "Python")
ROUNDS = 3


def from_file(folder, suffix):
    def prepare(name, problem):
        path = HERE / folder / f"{name}{suffix}"
        return launcher(hsapy.load(path)[name], problem) if path.exists() else None

    return prepare


def from_python(name, problem):
    return launcher(getattr(python, name), problem) if hasattr(python, name) else None


def launcher(kernel, problem):
    arguments, grid, group = problem.arguments, problem.whole_grid, problem.group
    return lambda: kernel(*arguments, grid=grid, group=group)


def from_numba(name, problem):
    loop = getattr(numba_loops, name, None)
    return loop and (lambda: loop(*problem.arguments))


def from_numpy(name, problem):
    return (lambda: np.copyto(problem.output, problem.arguments[0])) if name == "copy" else None


def measure(name, contenders):
    """Seconds for each contender: the median of its best round. All use the same arrays, and take turns."""
    problem, launches = CASES[name](), {}
    before = problem.output.copy()
    for contender, prepare in contenders.items():
        problem.output[...] = before
        if launch := prepare(name, problem):
            launch()
            if prepare is not limits.streaming:
                problem.check(problem.output)
            launches[contender] = launch
    rounds = [{contender: one_round(launch) for contender, launch in launches.items()} for _ in range(ROUNDS)]
    return {contender: min(times[contender] for times in rounds) for contender in launches}


def ratios(times, peers):
    best = min(times[peer] for peer in peers)
    return {ours: best / times[ours] for ours in OURS if ours in times}


def summarise(title, results, peers):
    for ours in OURS:
        found = {name: ratio[ours] for name, times in results.items() if ours in (ratio := ratios(times, peers))}
        if found:
            worst, mean = min(found, key=found.get), statistics.geometric_mean(found.values())
            print(f"{title}, {ours}: geometric mean {mean:.2f} over {len(found)}; least {found[worst]:.2f} ({worst})")


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(CASES)))
@click.option("--json", "record", type=click.File("w"), help="Also write the seconds here.")
@click.option("--chart", "picture", type=click.Path(dir_okay=False), help="Draw the ratios of gfx1100 code here.")
def main(names, record, picture):
    os.environ.setdefault("HSAPY_TIER", "optimised")  # Where any of these ends up; this spares waiting for it.
    peers = opencl_peers.peers()
    if not peers:
        raise click.ClickException("neither Intel's CPU OpenCL nor PoCL is installed")
    contenders = dict(zip(OURS, (from_file("opencl", ".cl"), from_file("hsail", ".hsail"), from_python), strict=True))
    contenders |= peers | {"Numba": from_numba, "memcpy": from_numpy, "stream": limits.streaming}
    names = names or list(CASES)
    operations, rate = limits.vector_operations(names), limits.multiply_adds_a_second()
    print(f"NumPy multiplies and adds {rate / 1e9:.0f} G times a second; `compute` is each kernel at that rate.")
    columns = [*contenders, "compute"]
    print(f"{'ms':16}" + "".join(f"{contender:>9}" for contender in columns) + "   times the faster OpenCL")
    results = {}
    for name in names:
        times = results[name] = measure(name, contenders) | {"compute": operations[name] / rate}
        cells = [f"{times[contender] * 1e3:9.3f}" if contender in times else " " * 9 for contender in columns]
        print(f"{name:16}{''.join(cells)}  ", *(f"{ratio:5.2f}" for ratio in ratios(times, peers).values()), flush=True)
    summarise("All", results, peers)
    summarise("Written after tuning", {name: results[name] for name in results if name in held_out.CASES}, peers)
    if record:
        json.dump(results, record, indent=1)
    if picture:
        chart.draw({name: ratios(times, peers)["gfx1100"] for name, times in results.items()}, held_out.CASES, picture)


if __name__ == "__main__":
    main()
