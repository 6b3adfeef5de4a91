"""Runs built copies of ROCm's own suites against hsapy, each case in a process of its own.

    python tests/suites/rocm.py hip-tests|examples|rocrtst BUILD_FOLDER [PATTERN...]

A case's name is GROUP/CASE. A case that skips itself has not passed.
"""

import collections
import fnmatch
import itertools
import json
import mmap
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import click

OUTCOMES = ("passed", "failed", "timed out", "skipped")


class Case(NamedTuple):
    name: str
    command: list
    folder: Path
    passed: str = ""  # What the output of a pass holds.
    skipped: str = r"(?i)\bskip"


def programs(build):
    for path in sorted(build.rglob("*")):
        if path.is_file() and os.access(path, os.X_OK) and not {".so", ".co", ".code"} & set(path.suffixes):
            with path.open("rb") as file:
                if file.read(4) == b"\x7fELF":
                    yield path


def uses_catch(program):
    with program.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
        return data.find(b"N5Catch7AutoReg") >= 0


def output_of(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout


def hip_tests(build, target):
    """Less the cases that the suite's own configuration disables on this target, and those for compiler errors."""
    config = next(build.rglob(f"config_amd_linux_{target}.json"), None)
    if config is None:
        raise click.ClickException(f"{build} holds no configuration for {target}")
    disabled = set(re.findall(r'"([^"]+)"', config.read_text()))  # It is not strictly JSON.
    # By default the suite repeats each atomics and group test 5 or 10 times, and gives a function 2**32 inputs.
    sampling = ["--iterations=1", "--cg-iterations=1", "--accuracy-iterations=100000", "--accuracy-max-memory=1"]
    for program in filter(uses_catch, programs(build)):
        listing = output_of(program, "--list-test-names-only", "--verbosity=high")
        for name, source, line in re.findall(r'^"?(.+?)"?\t@(.+):(\d+)$', listing, re.MULTILINE):
            if name not in disabled and not name.endswith("_Negative_RTC"):
                command = [program, re.sub(r"([,\[\]*\\])", r"\\\1", name), *sampling]
                passed = r"All tests passed|test cases: 1 \| 1 passed"
                skipped = "" if needs_images(Path(source), int(line)) else r"(?i)HIP_SKIP|\bskip"
                yield Case(f"{program.parent.name}/{name}", command, program.parent, passed, skipped)


def needs_images(source, line):
    """Such a case returns at once, and says nothing of it."""
    onward = "\n".join(source.read_text(errors="replace").splitlines()[line - 1 :])
    return "CHECK_IMAGE_SUPPORT" in onward.partition("\n}")[0]


def examples(build, target):
    return (Case(f"examples/{program.name}", [program], program.parent) for program in programs(build))


def rocrtst(build, target):
    program, group = build / "rocrtst64", ""
    for line in output_of(sys.executable, "-m", "hsapy", "run", program, "--gtest_list_tests").splitlines():
        if not line.startswith(" "):
            group = line.rstrip(".")
        elif "DISABLED_" not in line:
            command = [program, f"--gtest_filter={group}.{line.strip()}"]
            # It also says "Test not applicable. Skipping." of each pool that a test is not meant for.
            skipped = r"(?<!Test not applicable\. )Skipping"
            yield Case(f"{group}/{line.strip()}", command, build / target, r"PASSED  \] 1 test", skipped)


SUITES = {"hip-tests": hip_tests, "examples": examples, "rocrtst": rocrtst}


def environment_for(agents):
    """The one that `hsapy run` gives a program."""
    listing = output_of(sys.executable, "-m", "hsapy", "run", *(f"--agent={agent}" for agent in agents), "env", "-0")
    return dict(entry.split("=", 1) for entry in listing.split("\0") if entry)


def execute(case, environment, timeout):
    """Gives the exit status, or None if the time ran out, and the output."""
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        child = subprocess.Popen(case.command, cwd=case.folder, env=environment, process_group=0, **streams)
        try:
            status = child.wait(timeout)
        except subprocess.TimeoutExpired:
            status = None
            os.killpg(child.pid, signal.SIGKILL)
            child.wait()
        output.seek(0)
        return status, output.read()


def run(case, environment, timeout):
    start = time.monotonic()
    status, output = execute(case, environment, timeout)
    if status is None:
        outcome = "timed out"
    elif status == 0 and re.search(case.skipped, output):
        outcome = "skipped"
    else:
        outcome = "passed" if status == 0 and re.search(case.passed, output) else "failed"
    return {
        "name": case.name,
        "program": case.command[0].name,
        "outcome": outcome,
        "seconds": round(time.monotonic() - start, 1),
        "output": output if len(output) < 4000 else f"{output[:2000]}\n...\n{output[-2000:]}",
    }


def in_turn(cases):
    """A case of each group in turn, so that a run that is cut short has covered them evenly."""
    groups = collections.defaultdict(list)
    for case in cases:
        groups[case.name.partition("/")[0]].append(case)
    return filter(None, itertools.chain(*itertools.zip_longest(*groups.values())))


def show_table(results):
    counts = collections.defaultdict(collections.Counter)
    for result in results:
        counts[result["name"].partition("/")[0]][result["outcome"]] += 1
    counts["all"] = sum(counts.values(), collections.Counter())
    for group, row in [("", {outcome: outcome for outcome in OUTCOMES}), *counts.items()]:
        click.echo(f"{group:18}" + "".join(f"{row[outcome]:>11}" for outcome in OUTCOMES))


@click.command()
@click.argument("suite", type=click.Choice(list(SUITES)))
@click.argument("build", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.argument("patterns", nargs=-1)
@click.option("--agent", "agents", multiple=True, default=["gfx1100", "gfx1100"], show_default=True)
@click.option("--timeout", default=120, show_default=True, help="Seconds for each case.")
@click.option("--log", type=Path, help="Add each result and its output to this file, a JSON object a line.")
@click.option("--keep", multiple=True, type=click.Choice(OUTCOMES), help="Take results of this kind from the log.")
def main(suite, build, patterns, agents, timeout, log, keep):
    """Run the cases whose GROUP/CASE matches a pattern, or all of them."""
    lines = log.read_text().splitlines() if log and log.exists() else []
    earlier, results = {result["name"]: result for result in map(json.loads, lines)}, []
    environment = environment_for(agents)
    for case in in_turn(SUITES[suite](build, agents[0])):
        if not any(fnmatch.fnmatch(case.name, pattern) for pattern in patterns or ["*"]):
            continue
        result = earlier.get(case.name)
        if not result or result["outcome"] not in keep:
            result = run(case, environment, timeout)
            click.echo(f"{result['outcome']:10} {case.name} ({result['seconds']} s)")
            if log:
                with log.open("a") as file:
                    print(json.dumps(result), file=file)
        results.append(result)
    show_table(results)
    sys.exit(not results or any(result["outcome"] in ("failed", "timed out") for result in results))


if __name__ == "__main__":
    main()
