import os

import pytest
from engines import ENGINES, Optimised
from hsail_kernels import results
from random_hsail import GROUP, Generator

from hsapy.compiler.hsail.link import call_graph

SEEDS = int(os.environ.get("RANDOM_HSAIL_SEEDS", "6"))
DEPTH = 2
WIDTHS = (None, 1, 8, 16, 32)  # Optimising is slow, so the programs take turns at these.
CALLS = ("inlined", "shared", "recursive")
START = f"""{{ arg_u32 %r; arg_u32 %v; arg_u32 %d; st_arg_u32 $s0, [%v]; st_arg_u32 {DEPTH}, [%d];
    call &f0 (%r)(%v, %d); ld_arg_u32 $s1, [%r]; }}"""


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_random_program_gives_what_python_does(monkeypatch, seed):
    calls = CALLS[seed % len(CALLS)]
    if calls == "shared":
        monkeypatch.setattr(call_graph, "_BUDGET", 0)
        monkeypatch.setattr(call_graph, "_GROWTH", 0)
    program = Generator(seed, recursive=calls == "recursive")
    expected = program.expected(range(GROUP), DEPTH)
    engines = ENGINES | {"optimised": Optimised(WIDTHS[seed % len(WIDTHS)])}
    for name, engine in engines.items():
        assert results(engine, START, program.text(), grid=GROUP, wave_size=(32, 64)[seed % 2]) == expected, name
