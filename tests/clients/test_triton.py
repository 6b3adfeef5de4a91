"""Triton's kernels against NumPy, through Triton's own compiler and AMD's HIP. TRITON_PATH names its folder."""

import os
import sys
from pathlib import Path

import pytest
from hip_toolchain import ROCM
from hsapy_command import command
from outside_tools import missing

import hsapy

CLIENT = Path(__file__).parent / "programs" / "triton_client"
CASES = ["matmul_f16", "matmul_f32", "matmul_i8", "softmax", "attention"]


@pytest.mark.parametrize("agent", ["gfx1100", "gfx942"])
def test_matmul_softmax_and_attention(agent, tmp_path):
    triton, hip = os.environ.get("TRITON_PATH"), ROCM / "lib/libamdhip64.so"
    if not triton or not hip.exists():
        missing(f"Triton in TRITON_PATH, or HIP in {ROCM},")
    environment = {
        "PYTHONPATH": f"{Path(hsapy.__file__).parents[1]}:{triton}",
        "TRITON_LIBHIP_PATH": str(hip),
        "TRITON_CACHE_DIR": str(tmp_path),
        "LD_PRELOAD": ":".join(map(str, ROCM.glob("lib/libstdc++.so.6"))),  # Or NumPy loads an older one first.
    }
    result = command("run", f"--agent={agent}", "--timeout=250", sys.executable, CLIENT, "small", **environment)
    assert [line.split()[0] for line in result.stdout.splitlines()] == CASES, result.stderr
    assert result.returncode == 0
