import os

import pytest
from engines import ENGINES, Optimised
from hsail_kernels import results
from random_hsail import GROUP, Generator

from hsapy.compiler.hsail.link import call_graph

SEEDS = int(os.environ.get("RANDOM_HSAIL_SEEDS", "2"))
DEPTH = 2
WIDTHS = (1, 8, 16, 32)
START = f"""{{ arg_u32 %r; arg_u32 %v; arg_u32 %d; st_arg_u32 $s0, [%v]; st_arg_u32 {DEPTH}, [%d];
    call &f0 (%r)(%v, %d); ld_arg_u32 $s1, [%r]; }}"""


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("calls", ["inlined", "shared", "recursive"])
def test_a_random_program_gives_what_python_does(monkeypatch, calls, seed):
    if calls == "shared":
        monkeypatch.setattr(call_graph, "_BUDGET", 0)
        monkeypatch.setattr(call_graph, "_GROWTH", 0)
    program = Generator(seed, recursive=calls == "recursive")
    expected = program.expected(range(GROUP), DEPTH)
    engines = ENGINES | {f"optimised with {lanes} lanes": Optimised(lanes) for lanes in WIDTHS}
    for name, engine in engines.items():
        assert results(engine, START, program.text(), grid=GROUP, wave_size=(32, 64)[seed % 2]) == expected, name
