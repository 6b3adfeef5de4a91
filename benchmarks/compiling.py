"""How much of a test suite's first run goes to compiling. It needs a build of ROCm/hip-tests.

    python -m benchmarks.compiling BUILD_FOLDER [PATTERN...]

Each case runs in a process of its own, on an empty cache and then on the cache that this left.
"""

import fnmatch
import tempfile
import time
from pathlib import Path

import click

from tests.suites.rocm import environment_for, execute, hip_tests

AGENT = "gfx1100"
ROUNDS = 2
TIMEOUT = 300


def seconds(case, environment):
    start = time.perf_counter()
    status, output = execute(case, environment, TIMEOUT)
    if status != 0:
        raise click.ClickException(f"{case.name} failed\n{output}")
    return time.perf_counter() - start


def cold_and_warm(case, environment):
    with tempfile.TemporaryDirectory() as cache:
        return [seconds(case, environment | {"HSAPY_CACHE_DIR": cache}) for _ in range(2)]


@click.command()
@click.argument("build", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.argument("patterns", nargs=-1)
@click.option("--sample", default=8, show_default=True, help="Cases for each pattern, evenly spaced.")
def main(build, patterns, sample):
    environment, cases = environment_for([AGENT, AGENT]), list(hip_tests(build, AGENT))
    click.echo(f"{'':16}{'cases':>8}{'cold s':>10}{'warm s':>10}{'compiling':>12}")
    for pattern in patterns or ("kernel/*", "math/*", "atomics/*"):
        matching = [case for case in cases if fnmatch.fnmatch(case.name, pattern)]
        if not matching:
            raise click.ClickException(f"{build} holds no case that matches {pattern}")
        chosen = sorted({len(matching) * index // sample for index in range(sample)})
        rounds = ([cold_and_warm(matching[index], environment) for _ in range(ROUNDS)] for index in chosen)
        least = [map(min, zip(*each, strict=True)) for each in rounds]
        cold, warm = map(sum, zip(*least, strict=True))
        click.echo(f"{pattern:16}{len(chosen):8}{cold:10.2f}{warm:10.2f}{1 - warm / cold:12.0%}")


if __name__ == "__main__":
    main()
