"""The manual's commands and programs, run in a project that has the files they name."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import hip_toolchain
import pytest
from amd_toolchain import compile_c
from dispatching import build_client
from manual_pages import PAGES, ROOT, blocks, commands
from outside_tools import need

from hsapy import settings
from hsapy.compiler.hsail.load import assemble

ON_THE_GPU = re.compile(r"""(run --agent |AGENTS=|agent\(")nvidia""")
# These take minutes, or need a checkout of an outside suite. `test_references` checks their options.
SCRIPTS = re.compile(r"python (-m benchmarks|tests/)|pytest .*tests/")
# `.ci/run`, `test_wheel` and `test_debuggers` cover these, which need a network or a privilege.
ELSEWHERE = re.compile(r"make test|pip install|apt-get|perf record")
SAXPY = "__attribute__((amdgpu_kernel)) void saxpy(float a, float *x, float *y) { *y += a * *x; }"
COMMANDS = {
    "hsapy": [sys.executable, "-m", "hsapy"],
    "python": [sys.executable],
    "pytest": [sys.executable, "-m", "pytest", "-p", "hsapy.tools.pytest_plugin"],
}


def can_run(text):
    return "nvidia" in settings.agents() or not ON_THE_GPU.search(text)


def commands_to_run(page):
    return [
        line for line in commands(page) if can_run(line) and not SCRIPTS.search(line) and not ELSEWHERE.search(line)
    ]


def program_of(page):
    """Its Python blocks, but for those that quote hsapy's source."""
    return "\n".join(blocks(page, "python")) if page != "architecture" else ""


def add_command(project, name, words):
    (project / "bin").mkdir(exist_ok=True)
    (project / "bin" / name).write_text(f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n')
    (project / "bin" / name).chmod(0o755)


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder = shutil.copytree(Path(__file__).with_name("project"), tmp_path_factory.mktemp("manual") / "project")
    shutil.copytree(ROOT / "examples", folder / "examples")
    shutil.copy(ROOT / "Makefile", folder)
    shutil.copy(ROOT / "tests/tools/version_2.gpucore", folder / "hsapy-earlier.gpucore")
    shutil.copy(build_client(folder / "program.c", folder), folder / "app")
    [add] = blocks("hsail", "hsail")
    (folder / "add.hsail").write_text(add)
    (folder / "add.brig").write_bytes(assemble(add))
    (folder / "saxpy.hsaco").write_bytes(compile_c(SAXPY, "-O2"))
    (folder / "CTestTestfile.cmake").write_text("add_test(app ./app)")
    (folder / "tool.c").write_text("_Bool OnLoad() { return 1; }")
    subprocess.run([need("cc"), "-shared", "tool.c", "-o", "libtool.so"], cwd=folder, check=True)
    for name, words in COMMANDS.items():
        add_command(folder, name, words)
    return folder


@pytest.fixture
def project(template, tmp_path):
    return shutil.copytree(template, tmp_path / "project")


def run(line, project):
    environment = os.environ | {
        "PATH": f"{project}/bin:{os.environ['PATH']}",
        "PYTHONPATH": str(ROOT / "src"),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    line = line.replace("/opt/hsapy/bin/", "").replace(
        "make ", "make --assume-old=library BIN=bin ", line.startswith("make")
    )
    shell = ["bash", "-eo", "pipefail", "-c", line]
    done = subprocess.run(shell, cwd=project, env=environment, input="", capture_output=True, text=True)
    assert done.returncode == 0 and "hsapy: cannot" not in done.stderr, f"{line}\n{done.stdout}{done.stderr}"


@pytest.mark.parametrize("page", [page for page in PAGES if commands_to_run(page)])
def test_commands(page, project):
    for line in commands_to_run(page):
        for tool in re.findall(r"\b(cmake|ctest|gdb|make) ", line):
            need(tool)
        if line.startswith("hipcc"):
            add_command(project, "hipcc", hip_toolchain.compiler())
        run(line, project)


@pytest.mark.parametrize("page", [page for page in PAGES if program_of(page) and can_run(program_of(page))])
def test_python(page, project):
    (project / "page.py").write_text(program_of(page))
    run("python page.py", project)
