"""Runs a built copy of HSAFoundation/HSA-Runtime-Conformance against hsapy, one case at a time.

    python tests/suites/runtime_conformance.py BUILD_FOLDER [PATTERN...]

The suite's own script reports every case as passed, and its list leaves some out. So the cases are read from the
programs' symbols, and a case passes only if Check says that it ran one test and that it passed.
"""

import collections
import fnmatch
import os
import random
import re
import subprocess
import sys
import time
from pathlib import Path

import click
from elftools.elf.elffile import ELFFile

# These silently do nothing on one kernel agent.
NEED_TWO_AGENTS = {"aql_barrier_cross_queue_dependency", "aql_barrier_cross_queue_dependency_negative_value"}
# docs/conformance.md says what is amiss with each of the rest.
DO_NOTHING = {
    "aql_barrier_bit_not_set",
    "aql_barrier_bit_set",
    "aql_group_memory",
    "memory_copy_allocated_to_allocated",
    "memory_copy_allocated_to_registered",
    "queue_full",
    "signal_kernel_multi_set",
    "signal_kernel_multi_wait",
    "signal_kernel_set",
    "signal_kernel_wait",
}
WRONG = {
    "aql_barrier_cross_queue_dependency_negative_value",
    "code_kernarg_alignment",
    "code_recursive_kernel_function",
    "hsa_executable_symbol_get_info",
}
WRONG_ON_ONE_HALF = re.compile(r"image_\w+_UNORM_(INT8_S(RGB|BGR)|INT24_DEPTH(_STENCIL)?_2DDEPTH)")


def cases_of(program):
    with program.open("rb") as file:
        names = {symbol.name for symbol in ELFFile(file).get_section_by_name(".symtab").iter_symbols()}
    return sorted(name.removesuffix("_ttest") for name in names if name.endswith("_ttest"))


def run_case(program, case, timeout):
    timeout = min(timeout, 10) if case in WRONG else timeout  # One of them never ends.
    options = ["--agent=hsail"] * (2 if case in NEED_TWO_AGENTS else 1)
    result = subprocess.run(
        [sys.executable, "-m", "hsapy", "run", *options, f"--timeout={timeout}", str(program)],
        cwd=program.parent,
        env=os.environ | {"CK_RUN_CASE": case, "CK_FORK": "no"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    if "Checks: 0," in result.stdout:
        return "unregistered", result.stdout
    if result.returncode or not re.search(r"100%: Checks: [1-9]", result.stdout):
        return "wrong" if case in WRONG or WRONG_ON_ONE_HALF.match(case) else "failed", result.stdout
    if "Image format is not supported" in result.stdout:
        return "unsupported", result.stdout
    return "skipped" if case in DO_NOTHING else "passed", result.stdout


@click.command()
@click.argument("build", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.argument("patterns", nargs=-1)
@click.option("--timeout", default=360, show_default=True, help="Seconds for each case.")
@click.option("--sample", type=click.IntRange(1), help="Run only so many of the cases, drawn at random.")
def main(build, patterns, timeout, sample):
    """Run the cases whose PROGRAM:CASE matches a pattern, or all of them."""
    programs = sorted(path for path in build.glob("hsa_*") if path.is_file() and os.access(path, os.X_OK))
    cases = {f"{program.name}:{case}": (program, case) for program in programs for case in cases_of(program)}
    names = [name for name in cases if any(fnmatch.fnmatch(name, pattern) for pattern in patterns or ["*"])]
    counts = collections.Counter()
    for name in random.Random(0).sample(names, min(sample, len(names))) if sample else names:
        start = time.monotonic()
        outcome, output = run_case(*cases[name], timeout)
        counts[outcome] += 1
        click.echo(f"{outcome:12} {name} ({time.monotonic() - start:.1f} s)")
        if outcome == "failed":
            click.echo("".join(f"    {line}\n" for line in output.splitlines()[-4:]), nl=False)
    click.echo(", ".join(f"{count} {outcome}" for outcome, count in counts.most_common()) or "no case matches")
    sys.exit(bool(counts["failed"]) or not counts)


if __name__ == "__main__":
    main()
