"""The matrix benchmark's kernels, which compare themselves with NumPy, under the tools."""

import sys
from pathlib import Path

import pytest
from hsapy_command import command

ROOT = Path(__file__).parents[2]
PROGRAM = f"""import sys
sys.path.append({str(ROOT)!r})
from benchmarks.matrix.products import checked_launches
print(len(list(checked_launches(128))))"""


def run(option, tier):
    agents = "--agent=gfx1100", "--agent=gfx942"
    result = command("run", *agents, option, sys.executable, "-c", PROGRAM, HSAPY_TIER=tier)
    assert (result.returncode, result.stdout) == (0, "4\n"), result.stderr
    return result.stderr


def test_checks_find_nothing():
    assert run("--check", "quick").endswith("hsapy: found nothing\n")


@pytest.mark.parametrize("tier", ["quick", "optimised"])
def test_a_profile_counts_the_results_bytes(tier):
    headings, *rows = (line.split() for line in run("--profile", tier).replace(" ms", "").splitlines())
    calls, written = (sum(int(row[headings.index(name)]) for row in rows) for name in ("calls", "written"))
    assert (calls, written) == (4, 4 * 128 * 128 * 4)
