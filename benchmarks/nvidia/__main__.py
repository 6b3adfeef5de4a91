"""Times the nvidia agent beside nvcc, CUDA's launch and CuPy. Each kernel's result is checked against nvcc's.

    python -m benchmarks.nvidia [launch | bandwidth | KERNEL]... [--code-objects FOLDER]

Needs an NVIDIA GPU, nvcc, CuPy, and either clang with ROCm's device libraries or code objects built elsewhere.
"""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import cupy as cp
import numpy as np
from numpy import float32 as f32
from numpy import int32 as i32

import hsapy
from benchmarks.kernels import python
from hsapy.paths import INCLUDE, LIBRARY

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
OPENCL = ROOT / "benchmarks/kernels/opencl"
LINE, SIDE, MATRIX, BODIES = 1 << 27, 8192, 2048, 1 << 16
SECONDS = 0.1
TO_CUDA = {
    r"^kernel ": 'extern "C" __global__ ',
    r"\bglobal ": "",
    r"\blocal ": "__shared__ ",
    r"^float ": "__device__ float ",
    r"\(float4\)": "make_float4",
}


def reals(shape, low=-1, high=1):
    return cp.random.uniform(low, high, shape, "f4")


def zeros(shape, dtype="f4"):
    return cp.zeros(shape, dtype)


def product():
    square = MATRIX, MATRIX
    return square, (16, 16), [reals(square), reals(square), zeros(square), i32(MATRIX)], 2


def options():
    prices = [reals(LINE, 5, 30), reals(LINE, 1, 100), reals(LINE, 0.25, 10)]
    return (LINE,), (256,), [*prices, zeros(LINE), f32(0.02), f32(0.3), i32(LINE)], 3


def image(group):
    return (SIDE, SIDE), group, [reals((SIDE, SIDE)), zeros((SIDE, SIDE)), i32(SIDE)], 1


def counts():
    return (4096 * 256,), (256,), [cp.random.randint(0, 256, 4 * LINE, "u1"), zeros(256, "u4"), i32(4 * LINE)], 1


# The grid, the group, the arguments, and which of them holds the result.
PROBLEMS = {
    "saxpy": lambda: ((LINE,), (256,), [f32(2.5), reals(LINE), reals(LINE), i32(LINE)], 2),
    "tiled_sgemm": product,
    "naive_sgemm": product,
    "reduction": lambda: ((LINE,), (256,), [reals(LINE), zeros(LINE // 256), i32(LINE)], 1),
    "mandelbrot": lambda: ((SIDE, SIDE), (16, 16), [zeros((SIDE, SIDE), "i4"), i32(SIDE), f32(3 / SIDE), i32(256)], 0),
    "nbody": lambda: ((BODIES,), (256,), [reals((BODIES, 4), 0, 1), zeros((BODIES, 4)), i32(BODIES)], 1),
    "black_scholes": options,
    "stencil": lambda: image((64, 4)),
    "histogram": counts,
    "transpose": lambda: image((16, 16)),
}


def median_time(launch, count=1):
    times = []
    while sum(times) < SECONDS or len(times) < 5:
        start = time.perf_counter()
        for _ in range(count):
            launch()
        times.append(time.perf_counter() - start)
    return statistics.median(times) / count


def by_nvcc(name, folder):
    text = (OPENCL / f"{name}.cl").read_text()
    for pattern, replacement in TO_CUDA.items():
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    source, cubin = folder / f"{name}.cu", folder / f"{name}.cubin"
    source.write_text(text)
    flags = ["-O3", "-arch=native", "-cubin", "-w", f"-fmad={'false' if 'CONTRACT OFF' in text else 'true'}"]
    subprocess.run(["nvcc", *flags, "-include", HERE / "opencl.cuh", source, "-o", cubin], check=True)
    return cp.RawModule(path=str(cubin)).get_function(name)


def time_kernel(name, folder, code_objects):
    """Seconds from launch to completion, for nvcc, Python and gfx1100 code."""
    grid, group, arguments, output = PROBLEMS[name]()
    theirs, result, before = by_nvcc(name, folder), arguments[output], arguments[output].copy()
    blocks = tuple(size // each for size, each in zip(grid, group, strict=True))
    views = [hsapy.from_dlpack(each) if isinstance(each, cp.ndarray) else each for each in arguments]
    machine_code = hsapy.load(code_objects / f"{name}.hsaco" if code_objects else OPENCL / f"{name}.cl")[name]
    launches = (
        lambda: (theirs(blocks, group, tuple(arguments)), cp.cuda.Stream.null.synchronize()),
        lambda: getattr(python, name)(*views, grid=grid, group=group),
        lambda: machine_code(*views, grid=grid, group=group),
    )
    results = []
    for launch in launches:
        result[...] = before
        cp.cuda.Stream.null.synchronize()
        launch()
        results.append(result.astype(float))
        assert abs(results[-1] - results[0]).max() <= 1e-4 * abs(results[0]).max() * (result.dtype.kind == "f"), name
    return [median_time(launch) for launch in launches]


@hsapy.kernel
def copy(source, target):
    target[hsapy.global_id(0)] = source[hsapy.global_id(0)]


def time_bandwidth():
    source, target = reals(4 * LINE), zeros(4 * LINE)
    driver = median_time(
        lambda: (target.data.copy_from_device(source.data, source.nbytes), cp.cuda.Device().synchronize())
    )
    print(f"copy, the driver\t{2 * source.nbytes / driver / 1e9:.0f} GB/s")
    for dtype in ("u4", "u8", "c16"):
        target[...] = 0
        views = [hsapy.from_dlpack(each.view(dtype)) for each in (source, target)]
        seconds = median_time(lambda views=views: copy(*views, grid=len(views[0])))
        assert (source == target).all()
        print(f"copy, a Python kernel on {np.dtype(dtype)}\t{2 * source.nbytes / seconds / 1e9:.0f} GB/s")


@hsapy.kernel
def increment(x):
    x[hsapy.global_id(0)] += 1


def time_launches(folder):
    program, brig = folder / "launch", folder / "empty.brig"
    includes = [f"-I{each}" for each in (INCLUDE, INCLUDE / "hsa", ROOT / "examples", ROOT / "benchmarks/runtime")]
    library = [f"-L{LIBRARY.parent}", "-lhsa-runtime64"]
    subprocess.run(["nvcc", "-O2", "-arch=native", *includes, HERE / "launch.cu", *library, "-o", program], check=True)
    command = [sys.executable, "-m", "hsapy"]
    subprocess.run([*command, "asm", ROOT / "benchmarks/runtime/kernels.hsail", "-o", brig], check=True)
    output = subprocess.run(
        [*command, "run", "--", program, brig], check=True, stdout=subprocess.PIPE, text=True
    ).stdout
    times = {name: float(seconds) for name, seconds in (line.split("\t") for line in output.splitlines())}
    x, stream = zeros(64), cp.cuda.Stream(non_blocking=True)
    view = hsapy.from_dlpack(x)
    theirs = cp.RawKernel('extern "C" __global__ void increment(float *x) { x[threadIdx.x] += 1; }', "increment")
    increment(view, grid=64)
    times["Python, hsapy"] = median_time(lambda: increment(view, grid=64), 100)
    with stream:
        times["Python, CuPy"] = median_time(lambda: (theirs((1,), (64,), (x,)), stream.synchronize()), 100)
    for name, seconds in times.items():
        print(f"{name}\t{seconds * 1e6:.2f} µs")


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(["launch", "bandwidth", *PROBLEMS]))
@click.option("--code-objects", type=click.Path(exists=True, path_type=Path), help="A folder with each NAME.hsaco.")
def main(names, code_objects):
    os.environ["HSAPY_AGENTS"] = "nvidia"
    print(hsapy.agent().product)
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        for name in names or ("launch", "bandwidth", *PROBLEMS):
            if name == "launch":
                time_launches(Path(folder))
            elif name == "bandwidth":
                time_bandwidth()
            else:
                theirs, *ours = time_kernel(name, Path(folder), code_objects)
                ratios.append([theirs / each for each in ours])
                print("{:14} nvcc {:7.3f} ms   Python {:.2f}   gfx1100 {:.2f}".format(name, theirs * 1e3, *ratios[-1]))
    if ratios:
        print("geometric mean: Python {:.2f}, gfx1100 {:.2f}".format(*np.exp(np.log(ratios).mean(0))))


if __name__ == "__main__":
    main()
