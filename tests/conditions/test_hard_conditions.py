"""Whatever befalls a program, it ends in the right result or a clear error, and leaves nothing behind."""

import contextlib
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from dispatching import EXAMPLES, PATIENCE, build_client, eventually
from outside_tools import missing, need
from processes import marked

import hsapy
from hsapy.compiler.hsail.load import assemble

HSAPY = (sys.executable, "-m", "hsapy")
ENDLESS = (sys.executable, Path(__file__).with_name("endless.py"))
RIGHT = "the kernel has written 3"
CAUSES = r"hsapy: .*(open files|new thread|Resource temporarily|out of memory)|status 0x1008"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("client")
    (folder / "kernel.brig").write_bytes(assemble((EXAMPLES / "steal_signal.hsail").read_text()))
    return build_client(EXAMPLES / "steal_signal.c", folder), folder / "kernel.brig"


class Scene:
    """Its processes have an empty cache, and a folder of their own for temporary files, by which they are known."""

    def __init__(self, folder):
        self.temporary = folder / "temporary"
        self.temporary.mkdir()
        own = {"TMPDIR": self.temporary, "HSAPY_CACHE_DIR": folder / "cache"}
        self.environment = os.environ | own | {"PYTHONPATH": Path(hsapy.__file__).parents[1]}

    def start(self, *command):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = ("env", "--default-signal=INT", *command)  # A shell's background jobs inherit it ignored.
        return subprocess.Popen(command, env=self.environment, text=True, start_new_session=True, **pipes)

    def finish(self, process, line=""):
        """Its status and all that it printed."""
        output = "".join(process.communicate(line, PATIENCE))
        assert "Traceback" not in output
        return process.returncode, output

    def run(self, *command):
        return self.finish(self.start(*command))

    def processes(self, running=""):
        return marked(f"TMPDIR={self.temporary}\0", running)


@pytest.fixture
def scene(tmp_path):
    scene = Scene(tmp_path)
    yield scene
    try:
        eventually(lambda: not scene.processes())
    finally:
        for left in scene.processes():
            with contextlib.suppress(ProcessLookupError):
                os.kill(left, signal.SIGKILL)
    assert list(scene.temporary.iterdir()) == []


def in_namespaces(*options):
    command = (need("unshare"), "--user", *options)
    if subprocess.run([*command, "true"], capture_output=True).returncode:
        missing("leave to make namespaces")
    return command


@pytest.mark.parametrize(("victim", "outcome"), [("compiler.worker", "100.0\n"), ("control/start.py", "HsaError\n")])
def test_one_of_our_processes_is_killed(scene, victim, outcome):
    program = scene.start(*ENDLESS)
    assert program.stdout.readline() == "16.0\n"
    victims = scene.processes(victim)
    assert victims
    for each in victims:
        os.kill(each, signal.SIGKILL)
    status, output = scene.finish(program, "1\n")
    assert (status, output.startswith(outcome)) == (0, True), output


@pytest.mark.parametrize("options", [(), ("--timeout=600",), ("--check", "--profile")])
def test_ctrl_c_stops_an_endless_kernel(scene, options):
    program = scene.start(*HSAPY, "run", *options, *ENDLESS)
    assert program.stdout.readline() == "16.0\n"
    cache = Path(scene.environment["HSAPY_CACHE_DIR"])
    entries = len(list(cache.glob("kernels/*/*")))
    print(0, file=program.stdin, flush=True)
    eventually(lambda: len(list(cache.glob("kernels/*/*"))) > entries)
    program.send_signal(signal.SIGINT)
    status, output = scene.finish(program)
    assert (status, output.startswith("interrupted\n")) == (0, True), output


@pytest.mark.parametrize("limit", [*(f"--nofile={count}" for count in (6, 7, 10)), "--as=200000000"])
def test_too_few_descriptors_or_too_little_memory(scene, client, limit):
    status, output = scene.run(need("prlimit"), "--core=0", limit, *client)
    assert re.search(CAUSES if status else RIGHT, output), output


def test_a_compiler_that_runs_out_of_memory(scene, tmp_path):
    source = tmp_path / "large.hsail"
    source.write_text("module &m:1:0:$full:$large:$default; kernel &k() {" + "add_u32 $s0, $s1, 1;" * 10**6 + "};")
    assert scene.run(need("prlimit"), "--data=30000000", *HSAPY, "asm", source) == (1, "Error: out of memory\n")


@pytest.mark.parametrize("home", [None, "/no/such/folder", "/proc"])
def test_an_ordinary_user_with_no_writable_home(scene, client, home):
    settings = ["-u", "HSAPY_CACHE_DIR", "-u", "XDG_CACHE_HOME", *([f"HOME={home}"] if home else ["-u", "HOME"])]
    status, output = scene.run(*in_namespaces("--map-user=61234"), "env", *settings, *client)
    assert (status, RIGHT in output) == (0, True), output


def test_as_the_first_process_of_a_container(scene, client):
    container = in_namespaces("--map-root-user", "--pid", "--fork", "--mount-proc", "--kill-child")
    assert RIGHT in scene.run(*container, *client)[1]
    # Our processes are orphans, so they stay in /proc until the first process reaps them.
    until_reaped = '"$@"; while set -- /proc/[0-9]*; [ $# -gt 2 ]; do sleep 0.01; done'
    status, output = scene.run(*container, *HSAPY, "run", "--timeout=50", "sh", "-c", until_reaped, "sh", *client)
    assert (status, RIGHT in output) == (0, True), output


def test_a_parent_that_ignores_its_children_does_not_hide_a_failure(scene):
    assert scene.run("env", "--ignore-signal=CHLD", *HSAPY, "run", "--timeout=60", "sh", "-c", "exit 3")[0] == 3


def test_standard_output_on_a_full_disk(scene):
    status, output = scene.run("sh", "-c", 'PYTHONUNBUFFERED= "$@" > /dev/full', "sh", *HSAPY, "info")
    assert (status, output) == (1, "Error: [Errno 28] No space left on device\n")
