"""An OpenMP program, built by clang and run by LLVM's own offload library."""

from pathlib import Path

import pytest
from amd_toolchain import run_tool
from hsapy_command import command

SOURCE = Path(__file__).parent / "programs" / "offload.c"


@pytest.mark.parametrize("level", ["-O2", "-O3"])  # Below these, clang 19 crashes as it links.
def test_target_regions_run_on_the_agent(level, tmp_path):
    program, offload = tmp_path / "offload", ["-fopenmp", "--offload-arch=gfx1100", "-nogpulib"]
    libraries = run_tool("llvm-config", "--libdir").decode().strip()
    run_tool("clang", SOURCE, level, *offload, "-lomptarget.devicertl", f"-Wl,-rpath,{libraries}", "-o", program)
    result = command("run", "--timeout=200", program, OMP_TARGET_OFFLOAD="mandatory")
    values = [3 * i + 7 for i in range(10_000)]
    assert result.stdout == f"on host 0, last {values[-1]}, sum {sum(values)}, counts 100 3100\n", result.stderr
    assert result.returncode == 0
