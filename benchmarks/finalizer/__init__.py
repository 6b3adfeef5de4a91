"""Times new HSAIL kernels from BRIG to their result, and checks that costs grow no faster than the job.

python -m benchmarks.finalizer [--kernels N]
"""

import contextlib
import gc
import os
import subprocess
import tempfile
import time
from pathlib import Path

from hsapy.compiler.collector import uncollected
from hsapy.compiler.hsail.link.finalized import Finalized, Options
from hsapy.compiler.hsail.link.program import Program
from hsapy.compiler.hsail.load import assemble, load_module
from hsapy.compiler.hsail.translate import translate_kernel
from hsapy.paths import INCLUDE, LIBRARY

HERE = Path(__file__).parent
REPORTS = 10
STEP = """cmp_lt_b1_u32 $c0, $s0, {0}; cbr_b1 $c0, @skip{0}; ld_global_u32 $s1, [$d0 + {0}];
    mad_u32 $s0, $s0, $s1, {0}; st_global_u32 $s0, [$d0]; @skip{0}:"""


def new_kernels(count):
    """Yields the kernels run so far, their median seconds, and the resident bytes of all hsapy's processes."""
    with tempfile.TemporaryDirectory() as folder:
        program, brig = Path(folder, "new_kernels"), Path(folder, "scale.brig")
        brig.write_bytes(assemble((HERE / "scale.hsail").read_text()))
        includes = [f"-I{INCLUDE / 'hsa'}", f"-I{HERE.parents[1] / 'examples'}", f"-I{HERE.parent / 'runtime'}"]
        link = [LIBRARY, f"-Wl,-rpath,{LIBRARY.parent}"]
        subprocess.run(["cc", "-O2", *includes, HERE / "new_kernels.c", *link, "-o", program], check=True)
        command, environment = [program, brig, str(count // REPORTS)], os.environ | {"HSAPY_CACHE_DIR": folder}
        with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            for _ in range(REPORTS):
                os.write(process.stdin.fileno(), b"\n")
                done, seconds = process.stdout.readline().split()
                yield int(done), float(seconds), resident_bytes(processes_with(folder))


def processes_with(marker):
    """The folders in /proc of those whose environment holds the marker."""
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if marker.encode() in (process / "environ").read_bytes():
                yield process


def resident_bytes(processes):
    return sum(int((process / "statm").read_text().split()[1]) for process in processes) * os.sysconf("SC_PAGE_SIZE")


def front_end_seconds(steps):
    """To assemble, load, link and translate a kernel of five instructions a step."""
    body = "\n".join(STEP.format(4 * step) for step in range(steps))
    text = f"module &m:1:0:$full:$large:$default; prog kernel &k() {{ {body} ret; }};"
    gc.collect()  # What the run before left.
    start = time.process_time()
    program = Program()
    program.add(load_module(assemble(text)))
    finalized = Finalized(program, Options("hsail", 64))
    with uncollected():  # As in a compile worker.
        translate_kernel(finalized, "&k")
        return time.process_time() - start
