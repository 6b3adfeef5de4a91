import sys

from hsapy_command import command

PRELUDE = """
import threading, numpy as np, hsapy

@hsapy.kernel
def awaits(flag):
    while hsapy.atomic_load(flag, 0) == 0:
        pass

flag, gate = np.zeros(1, "i4"), hsapy.Signal(1)
"""


def run(tmp_path, code, limit="--timeout=60"):
    (tmp_path / "hang.py").write_text(PRELUDE + code)
    return command("run", limit, sys.executable, tmp_path / "hang.py")


def test_a_deadlock_is_raised_in_python_and_names_the_chain(tmp_path):
    code = """
first, second = hsapy.agent().queue(), hsapy.agent().queue()
waiting = first.launch(awaits, flag, grid=1)
try:
    second.barrier(waiting).wait()
except hsapy.KernelError as error:
    print(error)
flag[0] = 1
awaits(flag, grid=1)
"""
    result = run(tmp_path, code)
    assert result.returncode == 0, result.stderr
    for part in ("deadlock", "waits for memory to change", "hang.py:6", "the barrier (packet 0", "would count it down"):
        assert part in result.stdout


def test_a_wait_that_a_sleeping_thread_will_end_is_no_deadlock(tmp_path):
    result = run(tmp_path, "threading.Timer(4, flag.fill, [1]).start()\nawaits(flag, grid=1)")
    assert (result.returncode, result.stderr) == (0, "")


def test_a_wait_that_ends_just_before_each_look_is_no_deadlock(tmp_path):
    """A launch can end between a slice of its wait and the look, at a moment that a test cannot choose."""
    code = """
import time
from hsapy.api import library

ended, gated = hsapy.Signal(0), hsapy.agent().queue().barrier(gate)
for _ in range(5):
    time.sleep(0.55)
    library.private("hsapy_look_for_deadlock")(ended.handle)
gate.value = 0
gated.wait()
"""
    result = run(tmp_path, code)
    assert (result.returncode, result.stderr) == (0, "")


def test_a_timeout_says_who_waits(tmp_path):
    result = run(tmp_path, "queue = hsapy.agent().queue()\nqueue.barrier(gate).wait(timeout=1000)", "--timeout=5")
    assert result.returncode == 1
    for part in ("timeout: process", "to be == 0; it is 1", "no packet or copy", "stopped after 5 seconds"):
        assert part in result.stderr


def test_a_dispatch_that_outlasts_its_limit_fails_alone(tmp_path):
    code = """
@hsapy.kernel
def spins(x):
    while x[0] == 0:
        x[1] += 1

try:
    spins(np.zeros(2, "i4"), grid=1)
except hsapy.KernelError as error:
    print(error)
threading.Event().wait(1.2)
flag[0] = 1
awaits(flag, grid=1)
"""
    result = run(tmp_path, code, "--dispatch-timeout=1")
    assert result.returncode == 0, result.stderr
    for part in ("timeout: kernel spins has run for over 1 seconds", "is running", "hang.py:1"):
        assert part in result.stdout
    assert "no packet or copy" not in result.stdout
