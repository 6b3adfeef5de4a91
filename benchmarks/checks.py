"""Times each OpenCL C benchmark kernel plain, with `--check`, and on Oclgrind with its race detection.

    python -m benchmarks.checks [NAME]... [--no-oclgrind]

Oclgrind is too slow for a whole launch, so it runs the first work-groups, and its time is scaled up. That rules
out kernels whose groups share the work out by the grid's size. It is also spared those with large arrays, since it
takes 48 times their memory, and those where one group takes it seconds.
Any finding ends the benchmark, since these kernels are right.
"""

import contextlib
import functools
import json
import math
import os
import re
import shutil
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from timeit import default_timer, repeat, timeit

import click

import hsapy
from benchmarks.kernels import cases, held_out

SOURCES = Path(cases.__file__).parent / "opencl"
CASES = cases.CASES | held_out.CASES
SAMPLE_SECONDS = 0.12
OCLGRIND_BYTES = 13 * 2**20
LONGEST_GROUP_SECONDS = 1e-5  # Of a plain run.


def best_time(launch):
    times, end = [], default_timer() + SAMPLE_SECONDS
    while default_timer() < end or len(times) < 3:
        times.append(timeit(launch, number=1))
    return min(times)


@functools.lru_cache(1)
def ready_launch(name):
    problem, kernel = CASES[name](), hsapy.load(SOURCES / f"{name}.cl")[name]

    def launch():
        kernel(*problem.arguments, grid=problem.whole_grid, group=problem.group)

    launch()
    problem.check(problem.output)
    return launch


def on_hsapy(name, is_timed):
    launch = ready_launch(name)
    return is_timed and best_time(launch)


def first_groups(problem, count):
    """A grid of at most so many."""
    grid = []
    for size, width in zip(problem.whole_grid, problem.group, strict=True):
        along = min(count, size // width)
        grid.append(along * width)
        count //= along
    return tuple(grid)


def on_oclgrind(name, plain_seconds):
    """Its fixed cost for each launch, which grows with the arrays, is not scaled up."""
    import pyopencl as cl

    from benchmarks.kernels.opencl_peers import Peer

    problem = CASES[name]()
    size = sum(getattr(each, "nbytes", 0) for each in problem.arguments)
    group_seconds = plain_seconds * math.prod(problem.group) / math.prod(problem.whole_grid)
    follows_grid = re.search("get_global_size|get_num_groups", (SOURCES / f"{name}.cl").read_text())
    if size > OCLGRIND_BYTES or group_seconds > LONGEST_GROUP_SECONDS or follows_grid:
        return None
    peer = Peer(cl.get_platforms()[0].get_devices()[0])
    launch, idle = peer.prepare(name, problem), cl.Program(peer.context, "kernel void idle() {}").build().idle
    fixed = timeit(lambda: idle(peer.queue, (1,), (1,)).wait(), number=1)
    count = os.process_cpu_count()
    while True:
        grid = first_groups(problem, count)
        seconds = min(repeat(functools.partial(launch, grid), number=1, repeat=2))
        if grid == problem.whole_grid:
            return seconds
        if seconds - fixed > SAMPLE_SECONDS:
            return fixed + (seconds - fixed) * math.prod(problem.whole_grid) / math.prod(grid)
        count *= 8


def serve(measure):
    for line in sys.stdin:
        print(json.dumps(measure(*json.loads(line))), flush=True)


@contextlib.contextmanager
def in_process(function, *wrapper, **environment):
    """Gives the function, run in one process of its own."""
    command = [*wrapper, sys.executable, "-c", f"from benchmarks.checks import *; serve({function.__name__})"]
    environment = os.environ | {"HSAPY_TIER": "optimised"} | environment
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:

        def measure(name, *more):
            print(json.dumps([name, *more]), file=child.stdin, flush=True)
            if not (answer := child.stdout.readline()):
                raise click.ClickException(f"{name} failed")
            return json.loads(answer)

        yield measure


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(CASES)))
@click.option("--oclgrind/--no-oclgrind", default=True)
def main(names, oclgrind):
    if oclgrind and not shutil.which("oclgrind"):
        raise click.ClickException("Oclgrind is not installed")
    print(f"{'':16}{'plain ms':>10}{'checked ms':>12}{'cost':>7}{'Oclgrind ms':>13}{'times faster':>14}")
    costs, leads = [], []
    peer = in_process(on_oclgrind, "oclgrind", "--data-races", PYOPENCL_NO_CACHE="1")
    with (
        in_process(on_hsapy) as time_plain,
        in_process(on_hsapy, HSAPY_CHECK="1") as time_checked,
        peer if oclgrind else contextlib.nullcontext(lambda *_: None) as time_oclgrind,
        ThreadPoolExecutor() as pool,
    ):
        for name in names or CASES:
            for ready in [pool.submit(each, name, False) for each in (time_plain, time_checked)]:
                ready.result()  # They compile side by side, and are then timed in turn.
            plain, checked = time_plain(name, True), time_checked(name, True)
            theirs = time_oclgrind(name, plain)
            costs.append(checked / plain)
            line = f"{name:16}{plain * 1e3:10.3f}{checked * 1e3:12.3f}{costs[-1]:7.1f}"
            if theirs:
                leads.append(theirs / checked)
                line += f"{theirs * 1e3:13.1f}{leads[-1]:14.0f}"
            print(line, flush=True)
    print(f"Cost: geometric mean {statistics.geometric_mean(costs):.1f}, most {max(costs):.1f}")
    if leads:
        print(f"Against Oclgrind: geometric mean {statistics.geometric_mean(leads):.0f}, least {min(leads):.0f}")


if __name__ == "__main__":
    main()
