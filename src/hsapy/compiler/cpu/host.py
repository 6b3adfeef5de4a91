"""Which kind of CPU code is made for."""

import functools
import os

from hsapy.compiler.jobs import CompileError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    Cpu = Literal["x86-64-v3", "x86-64-v4", "aarch64"]
else:
    Cpu = str

CPUS = ("x86-64-v3", "x86-64-v4", "aarch64")

_V3 = {"avx2", "bmi1", "bmi2", "f16c", "fma", "abm", "movbe"}
_V4 = {"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"}


def baseline_cpu() -> Cpu:
    """The least that a machine of this architecture must have."""
    return "aarch64" if os.uname().machine == "aarch64" else "x86-64-v3"


@functools.cache
def host_cpu() -> Cpu:
    """A feature level and not a model, so that unlike machines can share a cache."""
    if baseline_cpu() == "aarch64":
        return "aarch64"
    with open("/proc/cpuinfo") as lines:
        flags = set(next((line for line in lines if line.startswith("flags")), "").split())
    if not flags >= _V3:
        raise CompileError(f"kernels need an x86-64-v3 or AArch64 CPU; this one lacks {' '.join(sorted(_V3 - flags))}")
    return "x86-64-v4" if flags >= _V4 else "x86-64-v3"
