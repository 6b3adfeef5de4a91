"""Times each OpenCL C benchmark kernel plain, with `--check`, and on Oclgrind with its race detection.

    python -m benchmarks.checks [NAME]... [--no-oclgrind]

Oclgrind is too slow for a whole launch, so it runs the first work-groups, and its time is scaled up.
Any finding ends the benchmark, since these kernels are right.
"""

import json
import math
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import click

import hsapy
from benchmarks.kernels import cases, held_out

SOURCES = Path(cases.__file__).parent / "opencl"
CASES = cases.CASES | held_out.CASES
SAMPLE_SECONDS = 0.3


def best_time(launch):
    times = []
    while sum(times) < SAMPLE_SECONDS or len(times) < 3:
        start = time.perf_counter()
        launch()
        times.append(time.perf_counter() - start)
    return min(times)


def on_hsapy(name):
    problem, kernel = CASES[name](), hsapy.load(SOURCES / f"{name}.cl")[name]

    def launch():
        kernel(*problem.arguments, grid=problem.whole_grid, group=problem.group)

    launch()
    problem.check(problem.output)
    return best_time(launch)


def on_oclgrind(name):
    """The cost of further groups, so that its fixed cost for each launch is not scaled up with them."""
    import pyopencl

    from benchmarks.kernels.opencl_peers import Peer

    problem = CASES[name]()
    peer, (width, *others) = Peer(pyopencl.get_platforms()[0].get_devices()[0]), problem.group

    def seconds(groups):
        launch, start = peer.prepare(name, problem._replace(grid=(groups * width, *others))), time.perf_counter()
        launch()
        return time.perf_counter() - start

    one, groups = seconds(1), 2
    while (many := seconds(groups)) < 2 * one + SAMPLE_SECONDS and 2 * groups * width <= problem.whole_grid[0]:
        groups *= 2
    return (many - one) / (groups - 1) * math.prod(problem.whole_grid) / math.prod(problem.group)


def in_process(function, name, *wrapper, **environment):
    code = f"from benchmarks.checks import {function.__name__} as measure; print(measure({name!r}))"
    environment = os.environ | {"HSAPY_TIER": "optimised"} | environment
    return json.loads(subprocess.check_output([*wrapper, sys.executable, "-c", code], env=environment))


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(CASES)))
@click.option("--oclgrind/--no-oclgrind", default=True)
def main(names, oclgrind):
    if oclgrind and not shutil.which("oclgrind"):
        raise click.ClickException("Oclgrind is not installed")
    print(f"{'':16}{'plain ms':>10}{'checked ms':>12}{'cost':>7}{'Oclgrind ms':>13}{'times faster':>14}")
    costs = []
    for name in names or CASES:
        plain, checked = in_process(on_hsapy, name), in_process(on_hsapy, name, HSAPY_CHECK="1")
        costs.append(checked / plain)
        line = f"{name:16}{plain * 1e3:10.2f}{checked * 1e3:12.2f}{costs[-1]:7.1f}"
        if oclgrind:
            theirs = in_process(on_oclgrind, name, "oclgrind", "--data-races", PYOPENCL_NO_CACHE="1")
            line += f"{theirs * 1e3:13.0f}{theirs / checked:14.0f}"
        print(line, flush=True)
    print(f"Cost: geometric mean {statistics.geometric_mean(costs):.1f}, most {max(costs):.1f}")


if __name__ == "__main__":
    main()
