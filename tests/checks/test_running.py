"""Right kernels under `--check`, the order of waves, and pytest's option."""

import sys
from pathlib import Path

import pytest
from hsapy_command import command
from outside_tools import need

ROOT = Path(__file__).parents[2]
ORDER = """
import numpy as np, hsapy

@hsapy.kernel
def first_waves(firsts, tickets):
    group = hsapy.group_id(0)
    if hsapy.atomic_add(tickets, group, 1) == 0:
        firsts[group] = hsapy.local_id(0) // hsapy.WAVE_SIZE

firsts, tickets = np.zeros((2, 65), "i4")
first_waves(firsts, tickets, grid=64 * 128 + 40, group=128)
assert tickets.tolist() == [128] * 64 + [40]
print(*firsts)
"""
BENCHMARKS = """
import hsapy
from benchmarks.kernels import cases, python

for name, size in {"saxpy": 1001, "tiled_sgemm": 37, "reduction": 1000}.items():
    hsail = hsapy.load(f"benchmarks/kernels/hsail/{name}.hsail")[name]
    for kernel in (hsail, hsapy.load(f"benchmarks/kernels/opencl/{name}.cl")[name], getattr(python, name)):
        problem = cases.CASES[name](size)
        kernel(*problem.arguments, grid=problem.whole_grid, group=problem.group)
        problem.check(problem.output)
"""
RACY_TEST = """
import numpy as np, hsapy

@hsapy.kernel
def racy(x):
    x[0] = hsapy.group_id(0)

def test_once():
    racy(np.full(1, -1), grid=2, group=1)

def test_again():
    racy(np.full(1, -1), grid=2, group=1)

def test_alone():
    racy(np.full(1, -1), grid=1)
"""
LONE_PAIRS = """
import numpy as np, pytest, hsapy

@hsapy.kernel
def racy(x):
    x[0] = hsapy.group_id(0)

for array in np.full((40, 1024), -1):
    with pytest.raises(hsapy.CheckError):
        racy(array, grid=2, group=1)
"""
REPEATED = """
import numpy as np, hsapy

hsapy.enable_checks()
saxpy, room = hsapy.load("benchmarks/kernels/hsail/saxpy.hsail")["saxpy"], np.zeros((2, 1024), "f4")
for launch in (saxpy, lambda *given, **sizes: hsapy.agent().queue().launch(saxpy, *given, **sizes).wait()):
    for length in (256, 256, 200, 256, 100):
        try:
            launch(np.float32(2), room[0, :256], room[1, :length], np.int32(256), grid=256, group=256)
        except hsapy.CheckError as error:
            print(length, *{f"array of {4 * length} bytes" in each["message"] for each in error.findings})
"""


def test_each_repeated_launch_has_the_bounds_of_its_own_arrays(monkeypatch):
    monkeypatch.chdir(ROOT)
    result = command("run", sys.executable, "-c", REPEATED)
    assert result.stdout == "200 True\n100 True\n" * 2, result.stderr


@pytest.mark.parametrize("tier", ["quick", "optimised"])
def test_groups_that_start_together_never_hide_their_race(tmp_path, tier):
    script = tmp_path / "pairs.py"
    script.write_text(LONE_PAIRS + "print('all found')")
    result = command("run", "--check", sys.executable, script, HSAPY_TIER=tier, HSAPY_THREADS="2")
    assert result.stdout == "all found\n", result.stderr


@pytest.mark.parametrize("tier", ["quick", "optimised"])
def test_the_seed_decides_the_order_of_waves(tmp_path, tier):
    (tmp_path / "order.py").write_text(ORDER)
    runs = [command("run", f"--seed={seed}", sys.executable, tmp_path / "order.py", HSAPY_TIER=tier) for seed in "112"]
    assert runs[0].stderr == "hsapy: checking, with --seed 1\nhsapy: found nothing\n"
    assert runs[0].stdout == runs[1].stdout != runs[2].stdout
    assert set(runs[0].stdout.split()) == set("0123")


def test_right_kernels_have_no_findings(monkeypatch):
    need("clang-19")
    monkeypatch.chdir(ROOT)
    result = command("run", "--check", sys.executable, "-c", BENCHMARKS)
    assert result.returncode == 0, result.stderr


def test_pytest_fails_each_test_that_has_a_finding(tmp_path):
    (tmp_path / "test_racy.py").write_text(RACY_TEST)
    options = ["-p", "no:hsapy", "-p", "hsapy.tools.pytest_plugin", "--hsapy-check", "--hsapy-seed=7"]
    result = command("run", sys.executable, "-m", "pytest", *options, "--rootdir", tmp_path, tmp_path)
    for part in ("--hsapy-seed 7", "CheckError: race", "test_racy.py:6", "2 failed, 1 passed"):
        assert part in result.stdout
