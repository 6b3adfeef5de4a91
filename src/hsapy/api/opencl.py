"""OpenCL C to an AMD code object, by an installed clang."""

import glob
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence

from hsapy.compiler.jobs import CompileError

_VERSIONS = range(30, 14, -1)
_INSTALL = "install clang, lld and ROCm's device libraries (Debian: apt install clang-19 lld-19 rocm-device-libs)"


def _roots() -> list[str]:
    named = [os.environ.get(variable, "") for variable in ("ROCM_PATH", "CONDA_PREFIX")]
    return [*filter(None, named), *sorted(glob.glob("/opt/rocm*"), reverse=True), "/usr"]


def _clang() -> str:
    names = [*(f"clang-{version}" for version in _VERSIONS), "clang", *(f"{root}/llvm/bin/clang" for root in _roots())]
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        raise CompileError(f"OpenCL C needs clang, and none was found; {_INSTALL}")
    return found


def _device_libraries() -> str:
    places = (
        "amdgcn",
        "lib/amdgcn",
        "lib/*/amdgcn",
        "lib/llvm*/lib/clang/*/amdgcn",
        "lib/llvm*/lib/clang/*/lib/amdgcn",
    )
    patterns = [f"{glob.escape(root)}/{place}/bitcode/opencl.bc" for root in _roots() for place in places]
    found = next((path for pattern in patterns for path in sorted(glob.glob(pattern), reverse=True)), None)
    if found is None:
        raise CompileError(f"OpenCL C needs ROCm's device libraries, and none were found; set ROCM_PATH, or {_INSTALL}")
    return os.path.dirname(found)


def compile_opencl(path: str, isa: str, options: Sequence[str]) -> bytes:
    if not re.fullmatch(r"gfx\w+", isa):
        raise CompileError(f"OpenCL C is compiled for an AMD agent such as gfx1100, not for {isa}")
    command = [_clang(), "--target=amdgcn-amd-amdhsa", f"-mcpu={isa}", f"--rocm-device-lib-path={_device_libraries()}"]
    command += ["-O3", "-cl-std=CL2.0", "-cl-kernel-arg-info", "-gline-tables-only", *options]
    with tempfile.TemporaryDirectory() as folder:
        output = os.path.join(folder, "code")
        done = subprocess.run([*command, "-x", "cl", os.path.abspath(path), "-o", output], capture_output=True)
        if done.returncode:
            raise CompileError(done.stderr.decode(errors="replace").strip())
        with open(output, "rb") as file:
            return file.read()
