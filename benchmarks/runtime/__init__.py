"""Times launches and each family of calls from C, on hsapy and its peers.

    python -m benchmarks.runtime [--peer NAME LIBRARY]... [--json FILE]

A peer is any `libhsa-runtime64` that finalizes HSAIL, such as phsa. OpenCL runtimes are found by `OCL_ICD_VENDORS`.
"""

import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from hsapy.compiler.hsail.load import assemble
from hsapy.paths import INCLUDE, LIBRARY

HERE = Path(__file__).parent
STARTS = 11


def timings(*command, **environment):
    """Seconds by name, as one of the C programs prints them."""
    text = subprocess.run(command, env=os.environ | environment, stdout=subprocess.PIPE, text=True, check=True).stdout
    return {name: float(seconds) for name, seconds in (line.split("\t") for line in text.splitlines())}


def on_hsa(library, folder):
    program, brig = folder / "calls", folder / "kernels.brig"
    brig.write_bytes(assemble((HERE / "kernels.hsail").read_text()))
    includes = [f"-I{INCLUDE / 'hsa'}", f"-I{HERE.parents[1] / 'examples'}"]
    link = [library, f"-Wl,-rpath,{library.parent}"]
    subprocess.run(["cc", "-O2", *includes, HERE / "calls.c", *link, "-o", program], check=True)
    times = timings(program, brig, LD_PRELOAD=str(library))
    starts = [timings(program, LD_PRELOAD=str(library))["hsa_init"] for _ in range(STARTS)]
    crowded = with_more_threads_than_cores(program, brig) if library == LIBRARY.resolve() else {}
    return times | {"hsa_init": statistics.median(starts)} | crowded


def with_more_threads_than_cores(program, brig):
    cores = os.sched_getaffinity(0)
    one_core = ["taskset", "--cpu-list", str(min(cores))]
    crowds = {"one core": (one_core, 1), "8 threads, one core": (one_core, 8), "4 threads a core": ([], 4 * len(cores))}
    return {
        f"{crowd}: {name}": seconds
        for crowd, (prefix, threads) in crowds.items()
        for name, seconds in timings(*prefix, program, brig, "round-trips", HSAPY_THREADS=str(threads)).items()
        if name != "hsa_init"
    }


def on_opencl(folder):
    vendors = sorted(Path(os.environ.get("OCL_ICD_VENDORS", "/etc/OpenCL/vendors")).glob("*.icd"))
    if vendors:
        subprocess.run(["cc", "-O2", HERE / "opencl.c", "-lOpenCL", "-o", folder / "opencl"], check=True)
    return {vendor.stem: timings(folder / "opencl", OCL_ICD_VENDORS=str(vendor)) for vendor in vendors}


def measure(peers):
    """Seconds, by runtime and then by what was timed. `peers` has the paths of HSA libraries by their names."""
    with tempfile.TemporaryDirectory() as folder:
        libraries = {"hsapy": LIBRARY, **peers}
        results = {name: on_hsa(Path(library).resolve(), Path(folder)) for name, library in libraries.items()}
        return results | on_opencl(Path(folder))


def show(results):
    ours, *peers = results.values()
    print(f"{'µs':38}" + "".join(f"{runtime:>12}" for runtime in results) + "   times the fastest peer")
    for name, seconds in ours.items():
        cells = [f"{times[name] * 1e6:12.3f}" if name in times else " " * 12 for times in results.values()]
        best = min((times[name] for times in peers if name in times), default=None)
        print(f"{name:38}{''.join(cells)}" + (f"{best / seconds:10.2f}" if best else ""))
    print(f"{1e-6 / ours['empty kernel, in a stream']:.1f} million packets a second")
