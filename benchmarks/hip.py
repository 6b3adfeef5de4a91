"""What a HIP program pays: start-up, loading, launches and copies. Needs hipcc.

python -m benchmarks.hip [--code-object FILE]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

from hsapy.paths import INCLUDE, LIBRARY

SOURCES = Path(__file__).parent / "rocm"
HSAPY_RUN = [sys.executable, "-m", "hsapy", "run"]
ROUNDS = 7


def output(command, stdin=None, **environment):
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, check=True, env=os.environ | environment).stdout


def build(name, folder):
    output(["hipcc", "--offload-arch=gfx1100", "-O3", "-w", SOURCES / f"{name}.hip", "-o", folder / name])
    return folder / name


def seconds(command, **environment):
    start = time.perf_counter()
    output(command, **environment)
    return time.perf_counter() - start


def show(name, samples):
    click.echo(f"{name:44}{statistics.median(samples) * 1e3:12.1f} ms")


def start_up(folder):
    program = build("small", folder)
    show("HIP's own start-up", [float(output([program, "start"], LD_PRELOAD=str(LIBRARY))) for _ in range(ROUNDS)])
    for state in ("cold", "warm"):
        caches = (str(folder / f"cache{number}") for number in range(ROUNDS))
        show(f"a small program, {state}", [seconds([*HSAPY_RUN, program], HSAPY_CACHE_DIR=cache) for cache in caches])


def loading(folder, code_object):
    output(["gcc", "-O2", SOURCES / "load.c", f"-I{INCLUDE}", LIBRARY, "-o", folder / "load"])
    image = code_object.read_bytes()
    samples = [float(output([*HSAPY_RUN, folder / "load"], stdin=image)) for _ in range(ROUNDS)]
    show(f"loading {len(image) / 1e6:.1f} MB of code", samples)


def calls(folder):
    for line in output([*HSAPY_RUN, build("costs", folder)]).decode().splitlines():
        name, figure = line.split("\t")
        click.echo(f"{name:44}{figure:>12} µs")


@click.command()
@click.option("--code-object", type=click.Path(exists=True, path_type=Path), help="A large one for gfx1100, to load.")
def main(code_object):
    with tempfile.TemporaryDirectory() as folder:
        start_up(Path(folder))
        if code_object:
            loading(Path(folder), code_object)
        calls(Path(folder))


if __name__ == "__main__":
    main()
