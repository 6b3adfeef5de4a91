"""From HSAIL text to a kernel that an engine runs."""

import numpy as np

from hsapy.compiler.hsail.link.finalized import Finalized, Options
from hsapy.compiler.hsail.link.initialisers import initial_bytes
from hsapy.compiler.hsail.link.program import Program
from hsapy.compiler.hsail.load import load_module
from hsapy.compiler.hsail.translate import translate_kernel


def finalize(*modules, wave_size=32, **options):
    """A module's header may be left out."""
    program = Program()
    for number, text in enumerate(modules):
        header = "" if text.startswith("module") else f"module &m{number}:1:0:$full:$large:$default;\n"
        program.add(load_module(header + text))
    return Finalized(program, Options("test", wave_size, **options))


def kernel(body, before="", head=""):
    """Kernel `&main`, of two pointers. It starts with them in $d0 and $d1, its flat number in $s0, and 4 * $s0 in $d2.

    `head` holds its directives and variables. It ends by storing $s1 in its word of the first.
    """
    return f"""{before}
        prog kernel &main(kernarg_u64 %out, kernarg_u64 %in) {{
            {head}
            ld_kernarg_u64 $d0, [%out]; ld_kernarg_u64 $d1, [%in];
            workitemflatabsid_u32 $s0; cvt_u64_u32 $d2, $s0; shl_u64 $d2, $d2, 2;
            {body}
            add_u64 $d3, $d0, $d2; st_global_u32 $s1, [$d3];
            ret;
        }};"""


def run(engine, finalized, *arguments, **options):
    """Run `&main`. An indirect function's handle is 1000 plus its slot."""
    layout = finalized.plan(finalized.kernels["&main"]).layout
    symbols = [_storage(symbol) if hasattr(symbol, "segment") else 1000 + n for symbol, n in finalized.slots.items()]
    options = {"group_bytes": layout.group_bytes, "private_bytes": layout.private_bytes, "symbols": symbols} | options
    return engine.run(translate_kernel(finalized, "&main"), *arguments, **options)


def results(engine, body, before="", data=None, *, head="", grid=40, group=None, wave_size=32, **options):
    """What each work-item of `kernel(body, before)` leaves in $s1."""
    out = np.zeros(np.prod(grid), "u4")
    finalized = finalize(kernel(body, before, head), wave_size=wave_size)
    run(engine, finalized, out, np.uint64(0) if data is None else data, grid=grid, group=group, **options)
    return out.tolist()


def _storage(variable):
    return np.frombuffer(bytearray(initial_bytes(variable, None).ljust(variable.size, b"\0")), "u1")
