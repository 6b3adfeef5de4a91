"""The OpenCL C kernels built for another AMD target, beside the same built for gfx1100.

python -m benchmarks.targets [--agent NAME]
"""

import functools
import os
import statistics

import click

import hsapy
from benchmarks.kernels.__main__ import CASES, HERE, measure

BASE = "gfx1100"


def prepare(agent, name, problem):
    kernel = hsapy.load(HERE / "opencl" / f"{name}.cl", agent)[name]
    return lambda: kernel(*problem.arguments, grid=problem.whole_grid, group=problem.group, agent=agent)


@click.command()
@click.option("--agent", default="gfx942", show_default=True)
def main(agent):
    os.environ.update(HSAPY_AGENTS=f"{BASE},{agent}", HSAPY_TIER="optimised")
    print(f"{'ms':16}{BASE:>9}{agent:>9}    speed")
    speeds = {}
    for name in CASES:
        times = measure(name, {each: functools.partial(prepare, each) for each in (BASE, agent)})
        speeds[name] = times[BASE] / times[agent]
        print(f"{name:16}{times[BASE] * 1e3:9.3f}{times[agent] * 1e3:9.3f}{speeds[name]:9.2f}", flush=True)
    worst = min(speeds, key=speeds.get)
    print(f"Geometric mean {statistics.geometric_mean(speeds.values()):.2f}; least {speeds[worst]:.2f} ({worst})")


main()
