"""Test frameworks put their own handlers in place of the one that catches a kernel's fault."""

import shlex
import signal
import subprocess
import sys
from pathlib import Path

from hsapy_command import command
from outside_tools import missing, need

PROGRAMS = Path(__file__).parent / "programs"
EXAMPLES = Path(__file__).parents[2] / "examples"
STRAY = "module &m:1:0:$full:$large:$default;\nprog kernel &stray() { st_global_u32 7, [16]; ret; };"
# The kernel never yields, so nothing but `sigaction` itself can keep our handler in place.
MEANWHILE = """
import faulthandler, time, numpy as np, hsapy

@hsapy.kernel(checked=False)
def late(x, stride):
    x[0] = 1
    while x[stride * x[2]] != 2:
        x[1] += 1
    x[1 << 43] = 1

for _ in range(2):
    x = np.zeros(3, "i4")
    launch = hsapy.agent().queue().launch(late, x, 0, grid=1)
    while not x[0]:
        time.sleep(0.001)
    faulthandler.disable()
    faulthandler.enable()
    x[0] = 2
    try:
        launch.wait()
    except hsapy.MemoryFault as fault:
        print(fault.lineno, flush=True)
faulthandler._sigsegv()
"""


def run_framework(folder, header, *options):
    if not Path("/usr/include", header).exists():
        missing(header)
    (folder / "stray.hsail").write_text(STRAY)
    assert command("asm", folder / "stray.hsail", "-o", folder / "stray.brig").returncode == 0
    flags = shlex.split(command("config", "--cflags", "--libs").stdout)
    source, program = PROGRAMS / "frameworks.cpp", folder / "tests"
    subprocess.run([need("c++"), f"-I{EXAMPLES}", source, *options, *flags, "-o", program], check=True)
    result = command("run", program, STRAY_BRIG=str(folder / "stray.brig"))
    assert result.stderr.count("memory fault at address 0x10\n") == 2, result.stderr
    assert result.returncode == -signal.SIGSEGV
    return result.stdout


def test_catch2(tmp_path):
    output = run_framework(tmp_path, "catch2/catch.hpp", "-DCATCH2", "-lCatch2WithMain")
    for part in ("on_the_host", "SIGSEGV - Segmentation violation signal", "2 passed | 1 failed"):
        assert part in output


def test_googletest(tmp_path):
    output = run_framework(tmp_path, "gtest/gtest.h", "-lgtest_main", "-lgtest")
    for name in ("first", "second", "unheard"):
        assert f"OK ] Faults.{name}" in output


def test_faulthandler_is_enabled_while_a_kernel_runs(tmp_path):
    (tmp_path / "meanwhile.py").write_text(MEANWHILE)
    result = command("run", sys.executable, tmp_path / "meanwhile.py", HSAPY_TIER="quick")
    assert (result.stdout, result.returncode) == ("9\n9\n", -signal.SIGSEGV), result.stderr
    assert result.stderr.count("Fatal Python error: Segmentation fault") == 1
