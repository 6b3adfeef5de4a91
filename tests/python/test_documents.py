"""The tutorial, the examples, the benchmark's kernels and the pytest plugin, run as their users run them."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from manual_pages import ROOT, blocks

import hsapy

TUTORIAL = "\n".join(blocks("python", "python"))


def python(*arguments, folder):
    environment = os.environ | {
        "PYTHONPATH": str(Path(hsapy.__file__).parents[1]),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    done = subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_tutorial_and_its_test_on_two_agents(tmp_path):
    (tmp_path / "test_tutorial.py").write_text(TUTORIAL + "    assert hsapy.agent() is agent\n")
    (tmp_path / "test_own.py").write_text(
        "import pytest\n@pytest.fixture\ndef agent(): return 7\ndef test_own(agent): assert agent == 7\n"
    )
    agents = "--hsapy-agent=gfx1100", "--hsapy-agent=hsail"
    output = python("-m", "pytest", "-v", "-p", "hsapy.tools.pytest_plugin", *agents, folder=tmp_path)
    assert re.findall(r"::(\S+) PASSED", output) == ["test_own", "test_saxpy[gfx1100]", "test_saxpy[hsail]"]


def test_the_picture(tmp_path):
    assert "1.5 is the set's area" in python(ROOT / "examples/python/mandelbrot.py", folder=tmp_path)
    assert (tmp_path / "mandelbrot.png").read_bytes().startswith(b"\x89PNG")


def test_the_pipeline(tmp_path):
    assert python(ROOT / "examples/python/pipeline.py", folder=tmp_path) == "pi is about 3.14\n"


def test_a_kernel_on_the_command_line(tmp_path):
    program = "import hsapy\n@hsapy.kernel\ndef greet(n):\n    print('hello', n)\ngreet(3, grid=1)"
    assert python("-c", program, "an argument", folder=tmp_path) == "hello 3\n"


def test_importing_the_package_imports_nothing_else(tmp_path):
    program = "import sys; before = set(sys.modules); import hsapy; print(set(sys.modules) - before)"
    assert python("-c", program, folder=tmp_path) == "{'hsapy'}\n"


def test_every_public_name_exists():
    assert all(getattr(hsapy, name) for name in hsapy.__all__)


KERNELS = runpy.run_path(ROOT / "benchmarks/kernels/python.py")


@pytest.mark.parametrize("name", [name for name, value in KERNELS.items() if isinstance(value, hsapy.Kernel)])
def test_the_benchmarks_kernels(name):
    problem = runpy.run_path(ROOT / "benchmarks/kernels/cases.py")["CASES"][name](70)
    KERNELS[name](*problem.arguments, grid=problem.whole_grid, group=problem.group)
    problem.check(problem.output)
