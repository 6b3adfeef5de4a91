"""Runs a spread of llama.cpp's `test-backend-ops`, which compares its HIP back end with its CPU back end.

    hsapy run --agent gfx1100 -- python tests/suites/ggml.py PATH/TO/test-backend-ops [OPERATION...]

Unlike the program alone, this goes on past a case that aborts or takes too long.
"""

import collections
import csv
import math
import random
import re
import signal
import subprocess
import sys
import threading
import time

import click

BATCH = 400  # As many names as fit in one argument.
VERDICT = re.compile(r"  (\w+\(.*\)): .*?(OK|FAIL|not supported)")
OUTCOMES = {"OK": "passed", "FAIL": "failed", "not supported": "skipped"}


def supported_cases(program):
    """Their names, in the order in which the program runs them."""
    listing = subprocess.run([program, "support", "-b", "ROCm0", "--output", "csv"], capture_output=True, text=True)
    rows = csv.DictReader(listing.stdout.splitlines())
    return list(dict.fromkeys(f"{row['op_name']}({row['op_params']})" for row in rows if row["supported"] == "1"))


def operation_of(case):
    return case.partition("(")[0]


def spread(cases, factor, seed):
    """Of an operation's n cases, `factor` times the square root of n, drawn at random."""
    groups, chance = collections.defaultdict(list), random.Random(seed)
    for case in cases:
        groups[operation_of(case)].append(case)
    sizes = {name: min(len(group), math.ceil(factor * math.sqrt(len(group)))) for name, group in groups.items()}
    chosen = {case for name, group in groups.items() for case in chance.sample(group, sizes[name])}
    return [case for case in cases if case in chosen]


def run(program, cases, timeout):
    """Gives each case with its outcome and output, up to one that stops the program."""
    command = [program, "-b", "ROCm0", "-o", ",".join(cases)]
    waiting, output = dict.fromkeys(cases), ""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as child:
        while waiting:
            alarm = threading.Timer(timeout, child.kill)
            alarm.start()
            line = child.stdout.readline()
            alarm.cancel()
            output += line
            if not line:
                yield next(iter(waiting)), "timed out" if child.wait() == -signal.SIGKILL else "failed", output
                return
            if (verdict := VERDICT.search(line)) and verdict[1] in waiting:
                del waiting[verdict[1]]
                yield verdict[1], OUTCOMES[verdict[2]], output
                output = ""


@click.command()
@click.argument("program", type=click.Path(exists=True, dir_okay=False))
@click.argument("operations", nargs=-1)
@click.option("--factor", default=1.0, show_default=True, help=spread.__doc__)
@click.option("--seed", default=0, show_default=True)
@click.option("--timeout", default=120, show_default=True, help="Seconds for each case.")
def main(program, operations, factor, seed, timeout):
    """Try these operations, or all of them."""
    cases = [case for case in supported_cases(program) if not operations or operation_of(case) in operations]
    waiting, counts, start = spread(cases, factor, seed), collections.Counter(), time.monotonic()
    while waiting:
        for case, outcome, output in run(program, waiting[:BATCH], timeout):
            waiting.remove(case)
            counts[outcome] += 1
            click.echo(f"{outcome:10}{time.monotonic() - start:6.1f} s {case}")
            click.echo("" if outcome == "passed" else output[-2000:], nl=False)
            start = time.monotonic()
    click.echo(f"Of {len(cases)} cases: " + ", ".join(f"{count} {outcome}" for outcome, count in counts.items()))
    sys.exit(counts.keys() - {"skipped"} != {"passed"})


if __name__ == "__main__":
    main()
