"""Builds HIP programs with clang. ROCM_PATH names the folder that holds HIP, and DEBIAN_HIP one with Debian 12's."""

import os
import subprocess
from pathlib import Path

from outside_tools import missing, need

ROCM = Path(os.environ.get("ROCM_PATH", "/opt/rocm"))
DEBIAN_HIP = Path(os.environ.get("DEBIAN_HIP", "/usr"))


def compiler(root=ROCM, clang=19):
    """The command that does what hipcc would."""
    bitcode = next(root.glob("**/amdgcn/bitcode"), None)
    library = next(root.glob("lib*/**/libamdhip64.so"), None)
    if not bitcode or not library or not (root / "include/hip/hip_runtime.h").exists():
        missing(f"HIP in {root}")
    hip = [f"--rocm-path={root}", f"--rocm-device-lib-path={bitcode}", f"-L{library.parent}", "-lamdhip64"]
    # Unlike a RUNPATH, an RPATH also serves for the libraries that HIP opens. `hsapy run` brings HSA.
    linking = f"-Wl,-rpath,{library.parent},--disable-new-dtags,--allow-shlib-undefined"
    return [need(f"clang++-{clang}"), "-xhip", "-std=c++17", *hip, linking]


def build(source, program, *options, **toolchain):
    subprocess.run([*compiler(**toolchain), source, *options, "-o", program], check=True)
    return program


def build_with_debian_hip(source, program, *options):
    """As its hipcc does."""
    return build(source, program, "--hip-version=5.2.0", *options, root=DEBIAN_HIP, clang=15)
