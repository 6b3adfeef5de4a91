"""The same gfx1100 code objects on hsapy, on one thread, and on tinygrad's emulator. Needs clang 19.

    PYTHONPATH=TINYGRAD_CHECKOUT python -m benchmarks.emulator

The emulator is part of tinygrad's tests, so its wheel does not have it.
"""

import os
import struct
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from test.mockgpu.amd.emu import run_asm

import hsapy
from benchmarks.kernels import cases
from hsapy.compiler.amdgpu.objects.code_object import CodeObject

SOURCES = Path(__file__).parent / "kernels" / "opencl"
PROBLEMS = {"saxpy": cases.saxpy(1 << 20), "naive_sgemm": cases.naive_sgemm(192), "tiled_sgemm": cases.tiled_sgemm(192)}
LDS_GRANULE, LDS_FIELD = 512, 15  # The emulator takes the size of group memory from the second resource word.

# The emulator gives a kernel no dispatch packet, so the group's size is built in.
PRELUDE = """
#define get_local_id(d) (d ? __builtin_amdgcn_workitem_id_y() : __builtin_amdgcn_workitem_id_x())
#define get_global_id(d) \\
  (get_local_id(d) + (d ? __builtin_amdgcn_workgroup_id_y() * {1} : __builtin_amdgcn_workgroup_id_x() * {0}))
#define barrier(flags) \\
  (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(), \\
   __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))
#define fma __builtin_fmaf
"""


def build(name, problem, path):
    source = PRELUDE.format(*problem.group, 1) + (SOURCES / f"{name}.cl").read_text()
    # Without -mcumode a barrier also flushes a cache, by an instruction that the emulator lacks.
    options = ["-xcl", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-mcumode", "-nogpulib", "-O3"]
    subprocess.run(["clang-19", *options, "-", "-o", path], input=source, text=True, check=True)


def packed(arguments):
    data = b""
    for argument in arguments:
        field = struct.pack("Q", argument.ctypes.data) if isinstance(argument, np.ndarray) else argument.tobytes()
        data += bytes(-len(data) % len(field)) + field
    return np.frombuffer(data + bytes(64), np.uint8)


def on_emulator(path, name, problem):
    code = CodeObject(path.read_bytes())
    symbol = code.kernel(name)
    descriptor = code.descriptor(symbol)
    body = code.functions[symbol.address + descriptor.entry_offset]
    text, arguments = np.frombuffer(code.read(body.address, body.size), np.uint8), packed(problem.arguments)
    groups = [size // group for size, group in zip(problem.whole_grid, problem.group, strict=True)]
    shape = (*groups, 1, 1)[:3] + (*problem.group, 1, 1)[:3]
    resources = descriptor.resources2 | -(-descriptor.group_bytes // LDS_GRANULE) << LDS_FIELD
    return lambda: run_asm(text.ctypes.data, text.size, *shape, arguments.ctypes.data, resources)


def on_hsapy(path, name, problem):
    kernel = hsapy.load(path)[name]
    return lambda: kernel(*problem.arguments, grid=problem.whole_grid, group=problem.group)


def fastest(launch, problem):
    """The best of three seconds' launches, after one that compiles and is checked."""
    before = problem.output.copy()
    launch()
    problem.check(problem.output)
    times = []
    while sum(times) < 3:
        start = time.perf_counter()
        launch()
        times.append(time.perf_counter() - start)
    problem.output[...] = before
    return min(times)


def main():
    os.environ["HSAPY_THREADS"] = "1"
    os.environ.setdefault("CC", "clang-19")  # The emulator compiles each instruction with it.
    print(f"{'kernel':14}{'emulator, ms':>14}{'hsapy, ms':>12}{'ratio':>9}")
    with tempfile.TemporaryDirectory() as folder:
        for name, problem in PROBLEMS.items():
            path = Path(folder, f"{name}.hsaco")
            build(name, problem, path)
            theirs, ours = (fastest(on(path, name, problem), problem) for on in (on_emulator, on_hsapy))
            print(f"{name:14}{theirs * 1e3:14.0f}{ours * 1e3:12.3f}{theirs / ours:9.0f}")


if __name__ == "__main__":
    main()
