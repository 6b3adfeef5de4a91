"""Compares the tiers with the evaluator on random kernels, and prints each one that fails, shrunk.

PYTHONPATH=src python tests/compare_tiers.py FIRST_SEED LAST_SEED
"""

import sys

import click
from engines import ENGINES, Optimised
from random_ir import Program

from hsapy.compiler.ir.text import to_text
from hsapy.compiler.passes.editing import remove_dead
from hsapy.compiler.passes.flow import Flow
from hsapy.compiler.passes.variables import promote

WIDTHS = (None, 1, 4, 8, 16, 32, 64)


def contenders(seed):
    """The seeds take the widths in turn."""
    lanes = WIDTHS[seed % len(WIDTHS)]
    return {"quick": ENGINES["quick"], f"optimised with lanes={lanes}": Optimised(lanes)}


def failure(program, engine, expected=None):
    expected = expected or program.run(ENGINES["evaluator"])
    try:
        return None if program.run(engine) == expected else "a wrong result"
    except Exception as error:
        return repr(error)


def shrink(seed, engine):
    omitted = set()
    for _ in range(2):
        for path in Program(seed, omitted).paths:
            if not any(path[:n] in omitted for n in range(len(path))) and failure(
                Program(seed, omitted | {path}), engine
            ):
                omitted.add(path)
    return Program(seed, omitted)


@click.command()
@click.argument("first", type=int)
@click.argument("last", type=int)
def main(first, last):
    for seed in range(first, last + 1):
        print("seed", seed, file=sys.stderr, flush=True)  # The last one printed is to blame for a crash.
        program = Program(seed)
        expected = program.run(ENGINES["evaluator"])
        for name, engine in contenders(seed).items():
            if failure(program, engine, expected):
                small = shrink(seed, engine)
                print(f"# seed {seed}, {name}, grid {small.grid}, group {small.group}: {failure(small, engine)}")
                promote(small.kernel, Flow(small.kernel))
                remove_dead(small.kernel)
                print(to_text(small.kernel), flush=True)
                break


if __name__ == "__main__":
    main()
