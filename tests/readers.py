"""Each reader of users' files, with all that follows it for a user, and small files of our own to start from.

Whatever the bytes are, `read` either returns or raises one of `REFUSALS`.
"""

import contextlib
import re
import struct
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from amd_toolchain import compile_c, run_tool
from click import ClickException
from click.testing import CliRunner

from hsapy.cli import inspect
from hsapy.compiler import pipeline
from hsapy.compiler.amdgpu.disassemble import disassemble as disassemble_machine_code
from hsapy.compiler.amdgpu.objects import bundles
from hsapy.compiler.amdgpu.objects.code_object import CodeObjectError
from hsapy.compiler.amdgpu.objects.stacks import source_stack
from hsapy.compiler.hsail.brig.errors import HsailError
from hsapy.compiler.hsail.link.finalized import Options
from hsapy.compiler.hsail.link.serialized import serialize
from hsapy.compiler.hsail.link.single import finalize_file
from hsapy.compiler.hsail.load import assemble, load_module
from hsapy.compiler.hsail.text.disassembler import disassemble
from hsapy.compiler.jobs import CompileError, Job, Site
from hsapy.control.code import amdgpu, formats, hsail
from hsapy.control.code.model import Kernel
from hsapy.control.errors import HsaError

ROOT = Path(__file__).parents[1]
REFUSALS = (ClickException, CodeObjectError, CompileError, HsaError, HsailError)
HEADER = "module &m:1:0:$full:$large:$default;\n"
C_SOURCES = [
    "__attribute__((amdgpu_kernel)) void k(float *x, int n) { for (int i = 0; i < n; i++) x[i] = x[i] * 3 + i; }",
    """int counter, table[4] = {1, 2, 3}, *pointer = table; extern int outside;
    __attribute__((noinline)) static int f(int n) { return n < 2 ? outside : n * f(n - 1); }
    __attribute__((amdgpu_kernel)) void k(int *x) { x[__builtin_amdgcn_workitem_id_x()] = f(*pointer) + counter++; }""",
    """static __attribute__((address_space(3), loader_uninitialized)) double shared[64];
    __attribute__((amdgpu_kernel)) void k(double *x, int (*g)(int)) { int i = __builtin_amdgcn_workitem_id_x();
        shared[i] = x[i] / 3; __builtin_amdgcn_s_barrier(); x[g(i)] = shared[63 - i]; }""",
]


class Reader(NamedTuple):
    read: Callable[[bytes], object]
    samples: Callable[[], list[bytes]]


def read_hsail(data):
    """As `hsapy asm`, `hsapy dis`, and the finalizer and the loader at a first dispatch."""
    disassemble(load_module(assemble(data))).encode()
    _compile_kernels(hsail.read(finalize_file(data, "file", "hsail", 64)[1]))


def read_brig(data):
    if data.startswith(formats.MAGIC):  # With a fresh checksum, or no change would get past it.
        return _compile_kernels(formats.read(formats.wrap("hsail", data[len(formats.wrap("hsail", b"")) :])))
    disassemble(load_module(data)).encode()
    _compile_kernels(hsail.read(finalize_file(data, "file", "hsail", 64)[1]))


def read_code_object(data):
    with contextlib.suppress(*REFUSALS):
        "".join(disassemble_machine_code(data)).encode()
    with contextlib.suppress(*REFUSALS):
        list(bundles.code_objects(data)[0].kernel_metadata)
    if b".debug_line" in data:
        source_stack(data, Site())
    _compile_kernels(amdgpu.read(data, ""))


def read_bundle(data):
    return amdgpu.read(data, "gfx1100")


def read_core_file(data):
    with tempfile.NamedTemporaryFile() as file:  # A real one, which sets aside as much memory as it is asked to read.
        Path(file.name).write_bytes(data)
        for options in ([], ["--registers", "--group-memory"]):
            CliRunner().invoke(inspect.command, [file.name, *options], catch_exceptions=False, standalone_mode=False)


def _compile_kernels(code):
    for kernel in code.symbols:
        if isinstance(kernel, Kernel):
            pipeline.run(Job(kernel.source, "quick"))


def hsail_samples():
    """Our HSAIL files, and a kernel for each instruction of the finalizer's cases."""
    texts = [path.read_text() for folder in ("tests", "examples") for path in sorted((ROOT / folder).rglob("*.hsail"))]
    cases = "".join(path.read_text() for path in sorted((ROOT / "tests/finalizer/cases").glob("*.txt")))
    for instruction in re.findall(r"^([a-z].*) =>", cases, re.MULTILINE):
        plain = re.sub(r"\$([csdq])(=(\w+\([^)]*\)|[^,\s)]+))?", r"$\g<1>1", instruction.replace("$h", "$s"))
        texts.append(f"{HEADER}prog kernel &k() {{ {plain}; ret; }};\n")
    return [text.encode() for text in texts]


def in_elf(brig):
    options = ["--input-target=binary", "--output-target=elf32-i386", "--rename-section=.data=.brig"]
    return run_tool("llvm-objcopy", *options, "-", "-", stdin=brig)


def brig_samples():
    """Bare modules, and the smallest in an ELF file and in a serialized code object."""
    found = []
    for text in hsail_samples():
        with contextlib.suppress(HsailError):
            found.append(assemble(text))
    smallest, options = min(found, key=len), Options("hsail", 64, controls={"requiredgridsize": (4, 1, 1)})
    return [*found, in_elf(smallest), formats.wrap("hsail", serialize([smallest], options))]


def code_object_samples():
    processors = ("gfx1100", "gfx942")
    plain = [compile_c(text, "-O2", processor=processor) for text in C_SOURCES for processor in processors]
    return [*plain, compile_c(C_SOURCES[0], "-O2", "-gline-tables-only", processor="gfx90a")]


def bundle_samples():
    with tempfile.TemporaryDirectory() as folder:
        inputs = {"host-x86_64-unknown-linux-gnu": b""}
        for processor in ("gfx942", "gfx1100"):
            inputs[f"hipv4-amdgcn-amd-amdhsa--{processor}"] = compile_c(C_SOURCES[0], "-O2", processor=processor)
        for name, data in inputs.items():
            Path(folder, name).write_bytes(data)
        options = ["-type=o", f"-targets={','.join(inputs)}", *(f"-input={folder}/{name}" for name in inputs)]
        plain, by_zstd = (
            run_tool("clang-offload-bundler", *options, "-output=-", *more) for more in ([], ["-compress"])
        )
    by_zlib = b"CCOB" + struct.pack("<HHI8x", 1, 0, len(plain)) + zlib.compress(plain)
    return [plain, by_zstd, by_zlib, b"A program, " + by_zstd + plain]


def core_file_samples():
    return [path.read_bytes() for path in sorted((ROOT / "tests").rglob("*.gpucore"))]


READERS = {
    "hsail": Reader(read_hsail, hsail_samples),
    "brig": Reader(read_brig, brig_samples),
    "code-object": Reader(read_code_object, code_object_samples),
    "bundle": Reader(read_bundle, bundle_samples),
    "core-file": Reader(read_core_file, core_file_samples),
}
