"""Runs a built copy of HSAFoundation/HSA-Conformance-Tests-PRM against hsapy, and counts the outcomes by group.

    python tests/suites/prm_conformance.py PATH/TO/hc [PREFIX...] [--sample N] [--jobs N]

The suite selects tests only by a prefix and a list of prefixes to leave out, and exits with 0 whatever happens. So
its tests are listed first, on its own null runtime, and then run in batches. A test that crashes or hangs its
process counts as failed, and the rest of its batch goes to a new one.
"""

import collections
import concurrent.futures
import os
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import NamedTuple

import click

from hsapy.paths import LIBRARY

REPORT = re.compile(r"(START|PASSED|FAILED|ERROR|NA): +(\S.*)")
OUTCOMES = {"PASSED": "passed", "NA": "not applicable", "FAILED": "failed", "ERROR": "failed"}
COLUMNS = ("passed", "failed", "not applicable")
BATCH_SIZE = 250
LINES_KEPT = 12
SUITE_TIMEOUT = "5000"  # Its limit in CPU seconds, which we do not want; also the milliseconds it takes to see a trap.
LONGEST_SET_NAME = 24  # The suite ignores a prefix that ends inside the name of one of its test sets.
SEARCH_SECONDS = 600  # Between tests, the suite walks through all those that it leaves out.


class Result(NamedTuple):
    name: str
    outcome: str
    seconds: float
    output: list[str]


class Suite:
    def __init__(self, program, folder, agent, timeout):
        self.program = program
        self.folder = folder
        self.timeout = timeout
        self.environment = {"HSAPY_CACHE_DIR": folder} | os.environ | {"HSAPY_AGENTS": agent}

    def list_tests(self):
        """How many tests have each name. Listing takes a minute, so the list is kept beside the program."""
        kept = Path(f"{self.program}.names")
        if not kept.exists():
            command = [self.program, "-rt", "none", "-runner", "simple", "-tests", "all"]
            lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
            kept.write_text("\n".join(match[2] for match in map(REPORT.match, lines) if match and match[1] == "START"))
        return collections.Counter(kept.read_text().splitlines())

    def run_batch(self, names, group):
        """`group` counts the tests of each name in the batch's group: the suite gives some names to several."""
        waiting, results = set(names), []
        while waiting:
            reported = collections.defaultdict(list)
            for result in self._run_process(waiting, group):
                reported[result.name].append(result)
            done = {name for name in waiting if len(reported[name]) >= group[name] or _any_failed(reported[name])}
            output = [line for each in reported.values() for result in each for line in result.output]
            for name in done or waiting:
                never_started = Result(name, "failed", 0, ["never started", *output[-LINES_KEPT:]])
                results += reported[name] + [never_started] * (group[name] - len(reported[name]))
            waiting -= done or set(waiting)
        return results

    def _run_process(self, names, group):
        prefix = os.path.commonpath([name.rpartition("/")[0] for name in names]) + "/"
        with tempfile.NamedTemporaryFile("w", dir=self.folder) as left_out:
            others = [name for name in group if name.startswith(prefix) and name not in names]
            print(*covering_prefixes(others, names), sep="\n", file=left_out, flush=True)
            command = [self.program, "-rtlib", LIBRARY, "-runner", "simple", "-tests", prefix]
            command += ["-timeout", SUITE_TIMEOUT, "-testbase", self.folder, "-exclude", Path(left_out.name).name]
            with subprocess.Popen(
                command,
                env=self.environment,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
            ) as process:
                return list(self._follow(process))

    def _follow(self, process):
        name, start, output = "", time.monotonic(), []

        def watch():
            while process.poll() is None:
                limit = self.timeout if name else SEARCH_SECONDS
                if time.monotonic() - start > limit:
                    output.append(f"stopped after {limit} s")
                    process.kill()
                time.sleep(0.5)

        threading.Thread(target=watch, daemon=True).start()
        for line in process.stdout:
            match = REPORT.match(line)
            if not match:
                output += [line.rstrip()] if line.strip() else []
            elif match[1] == "START":
                name, start, output = match[2], time.monotonic(), []
            else:
                yield Result(name, OUTCOMES[match[1]], time.monotonic() - start, output[-LINES_KEPT:])
                name, start = "", time.monotonic()
        if process.wait() or name:
            ending = [*output[-LINES_KEPT:], f"the process ended with {process.returncode}"]
            yield Result(name, "failed", time.monotonic() - start, ending)


def _any_failed(results):
    return any(result.outcome == "failed" for result in results)


def covering_prefixes(unwanted, wanted):
    """Few prefixes that match the unwanted names, as far as that is possible without matching a wanted one."""
    taken = {name[:end] for name in wanted for end in range(len(name) + 1)}
    found = set()
    for name in set(unwanted) - taken:
        end = next(end for end in range(len(name) + 1) if name[:end] not in taken)
        folder_start, folder_end = name.rfind("/", 0, end - 1), name.find("/", end - 1)
        found.add(name[: folder_end + 1 if 0 < folder_end - folder_start <= LONGEST_SET_NAME else end])
    return found


def group_of(name, depth=4):
    return "/".join(name.split("/")[:-1][:depth])


def group_tests(names):
    groups = collections.defaultdict(collections.Counter)
    for name in sorted(names):
        groups[group_of(name)][name] = names[name]
    return groups


def make_batches(names, sample, seed):
    chosen = sorted(random.Random(seed).sample(names, min(sample, len(names)))) if sample else names
    return [chosen[start : start + BATCH_SIZE] for start in range(0, len(chosen), BATCH_SIZE)]


def print_table(results):
    counts = collections.Counter((group_of(result.name, 3), result.outcome) for result in results)
    seconds = collections.Counter()
    for result in results:
        seconds[group_of(result.name, 3)] += result.seconds
    click.echo(f"| Group | {' | '.join(column.capitalize() for column in COLUMNS)} | Seconds |\n|---|--:|--:|--:|--:|")
    for group in sorted(seconds):
        click.echo(f"| {group} | {' | '.join(str(counts[group, c]) for c in COLUMNS)} | {seconds[group]:.0f} |")
    totals = collections.Counter(result.outcome for result in results)
    click.echo(f"| All | {' | '.join(str(totals[column]) for column in COLUMNS)} | {seconds.total():.0f} |")


@click.command()
@click.argument("program", type=click.Path(exists=True, dir_okay=False, resolve_path=True))
@click.argument("prefixes", nargs=-1)
@click.option("--sample", default=0, help="Run only so many tests of each group, chosen at random.")
@click.option("--seed", default=0, show_default=True)
@click.option("--skip", multiple=True, help="Leave out the tests whose names this regular expression is found in.")
@click.option("--jobs", default=1, show_default=True, help="Processes to run at once.")
@click.option("--agent", default="hsail", show_default=True)
@click.option("--timeout", default=300, show_default=True, help="Seconds for each test.")
@click.option("--log", type=click.File("w"), default=os.devnull, help="Gets a line for each test.")
def main(program, prefixes, sample, seed, skip, jobs, agent, timeout, log):
    """Run the tests whose names start with one of the prefixes, or all of them."""
    results = []
    with tempfile.TemporaryDirectory() as folder, concurrent.futures.ThreadPoolExecutor(jobs) as pool:
        suite = Suite(program, folder, agent, timeout)
        batches = []
        for group in group_tests(suite.list_tests()).values():
            names = [name for name in group if name.startswith(prefixes or "")]
            names = [name for name in names if not any(re.search(pattern, name) for pattern in skip)]
            batches += [pool.submit(suite.run_batch, batch, group) for batch in make_batches(names, sample, seed)]
        for batch in concurrent.futures.as_completed(batches):
            for result in batch.result():
                results.append(result)
                print(result.outcome, f"{result.seconds:.3f}", result.name, sep="\t", file=log, flush=True)
                if result.outcome == "failed":
                    click.echo("\n    ".join([f"failed: {result.name}", *result.output]))
    print_table(results)
    sys.exit(not results or _any_failed(results))


if __name__ == "__main__":
    main()
