"""Builds AMD code objects with LLVM, and runs their kernels on an engine (see `engines`)."""

import functools
import hashlib
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from outside_tools import need

from hsapy.compiler.amdgpu.objects.code_object import CodeObject
from hsapy.compiler.amdgpu.translate import translate
from hsapy.compiler.jobs import Source

TRIPLE = "amdgcn-amd-amdhsa"
KEEP_DENORMALS = {"float_denorm_mode_32": 3}


def tool(name, version=19):
    return need(f"{name}-{version}")


def run_tool(name, *arguments, stdin=b"", version=19):
    done = subprocess.run([tool(name, version), *map(str, arguments)], input=stdin, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()[:4000]
    return done.stdout


def machine_options(processor, lanes):
    return [f"-triple={TRIPLE}", f"-mcpu={processor}", f"-mattr=+wavefrontsize{lanes}"]


def link(relocatable):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "code.o")
        path.write_bytes(relocatable)
        return run_tool("ld.lld", "-shared", path, "-o", "-")


def kernel_text(name, body, processor="gfx1100", lanes=32, **directives):
    """A kernel that starts with its kernarg pointer in s[0:1], its group's number in s2 and its item's in v0."""
    own = {"wavefront_size32": int(lanes == 32)} if processor.startswith("gfx11") else {"accum_offset": 256}
    directives = {"next_free_vgpr": 256, "next_free_sgpr": 96, "user_sgpr_kernarg_segment_ptr": 1} | own | directives
    lines = "".join(f".amdhsa_{key} {value}\n" for key, value in directives.items())
    return f""".text\n.globl {name}\n.protected {name}\n.p2align 8\n.type {name},@function\n{name}:\n{body}\ns_endpgm
        .rodata\n.p2align 6\n.amdhsa_kernel {name}\n{lines}.end_amdhsa_kernel\n"""


@functools.cache
def assemble(text, processor="gfx1100", lanes=32):
    return link(run_tool("llvm-mc", *machine_options(processor, lanes), "-filetype=obj", stdin=text.encode()))


@functools.cache
def compile_c(text, *options, processor="gfx1100", language="c"):
    command = ["-x", language, f"--target={TRIPLE}", f"-mcpu={processor}", "-nogpulib", "-fvisibility=protected"]
    return link(run_tool("clang", *command, *options, "-c", "-", "-o", "-", stdin=text.encode()))


def translated(data, name):
    return translate(Source("amdgpu", data, hashlib.sha256(data).digest(), name, CodeObject(data).target.processor))


def loaded(code):
    """The object's image, relocated."""
    image = np.zeros(code.image_bytes, "u1")
    for segment in code.segments:
        image[segment.address :][: segment.file_bytes] = code.contents(segment)
    for relocation in code.relocations:
        patch = relocation.patch(image.ctypes.data + (relocation.symbol.address if relocation.symbol else 0))
        image[relocation.address :][: len(patch)] = list(patch)
    return image


def launch(engine, data, name, *arguments, stack_bytes=0, **options):
    code = CodeObject(data)
    descriptor = code.descriptor(code.kernel(name))
    memory = {"group_bytes": descriptor.group_bytes, "private_bytes": descriptor.private_bytes + stack_bytes}
    return engine.run(translated(data, name), *arguments, symbols=(loaded(code),), **memory | options)
