"""Builds HIP programs with clang. ROCM_PATH names the folder that holds HIP."""

import os
from pathlib import Path

from amd_toolchain import run_tool
from outside_tools import missing

ROCM = Path(os.environ.get("ROCM_PATH", "/opt/rocm"))


def build(source, program, *options):
    bitcode = next(ROCM.glob("**/amdgcn/bitcode"), None)
    if not bitcode or not (ROCM / "include/hip/hip_runtime.h").exists():
        missing(f"HIP in {ROCM}")
    hip = [f"--rocm-path={ROCM}", f"--rocm-device-lib-path={bitcode}", f"-L{ROCM}/lib", f"-Wl,-rpath,{ROCM}/lib"]
    run_tool("clang++", "-xhip", "-std=c++17", source, *options, *hip, "-lamdhip64", "-o", program)
    return program
