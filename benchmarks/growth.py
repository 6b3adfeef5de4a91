"""How the time and memory of each reader grow when a file is ten times larger, in each way that it can be.

python -m benchmarks.growth [PATTERN]
"""

import gc
import subprocess
import time
import tracemalloc

import click

from hsapy.compiler import pipeline
from hsapy.compiler.amdgpu.disassemble import disassemble as disassemble_machine_code
from hsapy.compiler.collector import uncollected
from hsapy.compiler.hsail.link.single import finalize_file
from hsapy.compiler.hsail.load import assemble, load_module
from hsapy.compiler.hsail.text.disassembler import disassemble
from hsapy.compiler.jobs import Job
from hsapy.control.code import amdgpu, hsail
from hsapy.control.code.model import Kernel

USUAL = 300
LOAD = "ld_kernarg_u64 $d0, [%p]; ld_global_u32 $s0, [$d0];"
TEST = "ld_global_u32 $s1, [$d0 + {0}]; cmp_lt_b1_u32 $c0, $s0, $s1;"
STORE = "st_global_u32 $s0, [$d0];"


def repeat(text, count, between="\n"):
    return between.join(text.format(number, number + 1) for number in range(count))


def module(body, before=""):
    return f"module &m:1:0:$full:$large:$default; {before} prog kernel &k(kernarg_u64 %p) {{ {body} ret; }};"


HSAIL = {
    "instructions": lambda n: module(LOAD + repeat("mad_u32 $s0, $s0, $s0, {0};" + STORE, n)),
    "branches": lambda n: module(LOAD + repeat(TEST + "cbr_b1 $c0, @s{0};" + STORE + "@s{0}:", n)),
    "early exits": lambda n: module(LOAD + repeat(TEST + "cbr_b1 $c0, @end;" + STORE, n) + "@end:"),
    "nested branches": lambda n: module(
        LOAD + repeat(TEST + "cbr_b1 $c0, @s{0};", n) + "".join(f"@s{i}: {STORE}" for i in reversed(range(n)))
    ),
    "loops": lambda n: module(LOAD + repeat("@l{0}:" + TEST + "cbr_b1 $c0, @l{0};", n)),
    "switch cases": lambda n: module(
        f"{LOAD} sbr_u32 $s0 [{repeat('@c{0}', n, ',')}];" + repeat("@c{0}: st_global_u32 {0}, [$d0]; ret;", n)
    ),
    "barriers": lambda n: module(LOAD + repeat("barrier;" + STORE, n)),
    "kernels": lambda n: module("", repeat("prog kernel &k{0}(kernarg_u64 %p) {{" + LOAD + STORE + "ret; }};", n)),
    "kernels and variables": lambda n: module(
        "", repeat("group_u32 &g{0}; prog kernel &k{0}() {{ st_group_u32 1, [&g{0}]; ret; }};", n)
    ),
    "variables": lambda n: module(repeat("st_global_u32 1, [&g{0}];", n), repeat("prog global_u32 &g{0} = {0};", n)),
    "private variables": lambda n: module(repeat("private_u32 %v{0};", n) + repeat("st_private_u32 1, [%v{0}];", n)),
    "initialiser": lambda n: module("", f"prog global_u32 &a[] = u32[]({repeat('{0}', 10 * n, ',')});"),
    "comments": lambda n: module(repeat("/* {0} */ // {1}\n", 10 * n)),
    "calls": lambda n: module(repeat("{{ call &f()(); }}", n), "function &f()() { barrier; ret; };"),
    "call depth": lambda n: module(
        f"{{ call &f{n}()(); }}",
        "function &f0()() { ret; };" + repeat("function &f{1}()() {{ {{ call &f{0}()(); }} ret; }};", n),
    ),
}
KERNEL = """.text\n.globl k{0}\n.protected k{0}\n.p2align 8\n.type k{0},@function\nk{0}:\nBODY\ns_endpgm
    .rodata\n.p2align 6\n.amdhsa_kernel k{0}\n.amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 16
    .amdhsa_wavefront_size32 1\n.end_amdhsa_kernel\n"""
WRITE = "global_store_b32 v0, v1, s[0:1]\n"


def kernel(body):
    return KERNEL.format(0).replace("BODY", body)


MACHINE_CODE = {
    "instructions": lambda n: kernel(repeat("v_add_nc_u32 v1, {0}, v1\n" + WRITE, n)),
    "branches": lambda n: kernel(repeat("s_cmp_eq_u32 s2, {0}\ns_cbranch_scc1 .L{0}\n" + WRITE + ".L{0}:", n)),
    "loops": lambda n: kernel(repeat(".L{0}: s_add_u32 s2, s2, {0}\n" + WRITE + "s_cbranch_scc1 .L{0}", n)),
    "calls": lambda n: kernel(repeat("s_call_b64 s[8:9], .Lf", n) + f"\ns_endpgm\n.Lf: {WRITE} s_setpc_b64 s[8:9]"),
    "kernels": lambda n: repeat(KERNEL.replace("BODY", WRITE), n),
    "pointers": lambda n: kernel(WRITE) + ".data\n" + repeat(".globl v{0}\n.type v{0},@object\nv{0}: .quad v0", 10 * n),
}


def code_object(text):
    command = ["clang-19", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-xassembler", "-", "-o", "/dev/stdout"]
    return subprocess.check_output(command, input=text.encode())


@uncollected()  # As in a compile worker.
def compile_all(code):
    for symbol in code.symbols:
        if isinstance(symbol, Kernel):
            pipeline.run(Job(symbol.source, "quick"))


def read_hsail(text):
    brig = assemble(text)
    disassemble(load_module(brig))
    compile_all(hsail.read(finalize_file(brig, "file", "hsail", 64)[1]))


def read_machine_code(data):
    for _ in disassemble_machine_code(data):
        pass
    compile_all(amdgpu.read(data, ""))


def seconds(read, data):
    gc.collect()
    start = time.process_time()
    read(data)
    return time.process_time() - start


def peak_bytes(read, data):
    tracemalloc.start()
    read(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


@click.command()
@click.argument("pattern", default="")
def main(pattern):
    """From a file's bytes to its listing and to the quick tier's code for every kernel."""
    families = [("HSAIL", HSAIL, str, read_hsail), ("AMD", MACHINE_CODE, code_object, read_machine_code)]
    for family, shapes, build, read in families:
        for name, shape in shapes.items():
            if pattern in f"{family} {name}":
                read(build(shape(2)))
                # Sizes differ from one run to the next, since the compiler remembers the last files that it read.
                small, large = (seconds(read, build(shape(count))) for count in (USUAL, 10 * USUAL))
                least, most = (peak_bytes(read, build(shape(count))) for count in (USUAL + 1, 10 * USUAL + 10))
                growth = f"{large / small:5.1f} times the time, {most / least:5.1f} times the memory"
                click.echo(f"{family:6}{name:22} {small * 1e3:6.0f} ms; {growth}")


if __name__ == "__main__":
    main()
