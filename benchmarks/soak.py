"""A long mixed load on several agents, with the memory, threads and descriptors of all hsapy's processes.

python -m benchmarks.soak [--minutes 10] [--rest SECONDS]
"""

import contextlib
import itertools
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import numpy as np

import hsapy
from benchmarks.finalizer import processes_with, resident_bytes
from hsapy.api.opencl import compile_opencl

AGENTS = ("gfx1100", "gfx942", "hsail")
REPORTS = 10
KERNELS = Path(__file__).parent / "kernels"
FILL = """module &m:1:0:$full:$large:$default; kernel &fill(kernarg_u64 %x) {{
    ld_kernarg_u64 $d0, [%x]; workitemabsid_u64 $d1, 0; mad_u64 $d0, $d1, 4, $d0; st_global_u32 {}, [$d0]; ret; }};"""


@hsapy.kernel
def add(x, y):
    y[hsapy.global_id(0)] += x[hsapy.global_id(0)]


def one_round(agent, machine_code, number):
    """A new queue, allocation, signal and program; kernels in each language; and now and then a failure."""
    size = 1 + number * 7919 % 100_000
    with agent.queue() as queue, agent.allocate(size, "u4") as buffer:
        gate, total = hsapy.Signal(1), np.ones(size, "u4")
        with hsapy.load(FILL.format(number).encode(), agent) as program:
            filled = queue.launch(program["fill"], buffer.array, grid=size, after=gate)
            added = queue.launch(add, buffer.array, total, grid=size, after=filled)
            gate.value = 0
            added.wait()
        assert (total == number + 1).all()
    if machine_code:
        x, y = np.ones((2, size), "f4")
        with hsapy.load(machine_code, agent) as program:
            program["saxpy"](2.0, x, y, size, grid=size, agent=agent)
        assert (y == 3).all()
    if number % 10 == 0:
        with contextlib.suppress(IndexError):
            add(total, total, grid=size + 1, agent=agent)


def usage(marker):
    processes = [Path("/proc/self"), *processes_with(marker)]
    threads, descriptors = (sum(len(os.listdir(process / part)) for process in processes) for part in ("task", "fd"))
    resident = resident_bytes(processes) / 2**20
    return f"{resident:6.1f} MiB resident, {len(processes)} processes, {threads} threads, {descriptors} descriptors"


@click.command()
@click.option("--minutes", default=10.0, show_default=True)
@click.option("--rest", default=0.0, help="Seconds of rest after each round, for a shared machine.")
def main(minutes, rest):
    saxpy = str(KERNELS / "opencl/saxpy.cl")
    codes = [compile_opencl(saxpy, name, ()) if name != "hsail" else None for name in AGENTS]
    with tempfile.TemporaryDirectory() as cache, ThreadPoolExecutor(len(AGENTS)) as threads:
        os.environ.update(HSAPY_AGENTS=",".join(AGENTS), HSAPY_CACHE_DIR=cache)
        agents, rounds, start = [hsapy.agent(name) for name in AGENTS], 0, time.monotonic()
        for report in range(1, REPORTS + 1):
            while time.monotonic() - start < 60 * minutes * report / REPORTS:
                rounds += 1
                list(threads.map(one_round, agents, codes, itertools.repeat(rounds)))
                time.sleep(rest)
            click.echo(f"{minutes * report / REPORTS:5.1f} minutes, {rounds:6} rounds: {usage(cache)}")


if __name__ == "__main__":
    main()
