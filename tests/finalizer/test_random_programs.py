import os

import pytest
from hsail_kernels import results
from random_hsail import GROUP, Generator

from hsapy.compiler.hsail.link import call_graph

SEEDS = int(os.environ.get("RANDOM_HSAIL_SEEDS", "4"))
DEPTH = 2


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("calls", ["inlined", "shared", "recursive"])
def test_a_random_program_gives_what_python_does(engine, monkeypatch, calls, seed):
    if calls == "shared":
        monkeypatch.setattr(call_graph, "_BUDGET", 0)
        monkeypatch.setattr(call_graph, "_GROWTH", 0)
    program = Generator(f"{calls} {seed}", recursive=calls == "recursive")
    body = f"""{{ arg_u32 %r; arg_u32 %v; arg_u32 %d; st_arg_u32 $s0, [%v]; st_arg_u32 {DEPTH}, [%d];
        call &f0 (%r)(%v, %d); ld_arg_u32 $s1, [%r]; }}"""
    got = results(engine, body, program.text(), grid=GROUP, wave_size=(32, 64)[seed % 2])
    assert got == program.expected(range(GROUP), DEPTH)
