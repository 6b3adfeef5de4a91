"""One C source, compiled for the host and for the GPU, gives the same results. HSAPY_TEST_SEEDS asks for more."""

import ctypes
import functools
import os
import tempfile

import numpy as np
import pytest
from amd_toolchain import compile_c, launch, run_tool, translated
from amdgpu.random_c import program

from hsapy.compiler.amdgpu.objects.code_object import CodeObject

EXACT = ("-w", "-fwrapv", "-ffp-contract=off")
BUILDS = [
    ("gfx1100", "-O3"),
    ("gfx1100", "-O0"),
    ("gfx1100", "-O1 -mwavefrontsize64"),
    ("gfx90a", "-O2"),
    ("gfx942", "-Os"),
    ("gfx1151", "-O2"),
    ("gfx90a", "-O0"),
]
SEEDS = range(int(os.environ.get("HSAPY_TEST_SEEDS", len(BUILDS))))
INPUTS = np.random.default_rng(0).integers(0, 1 << 64, 40, "u8")


@functools.cache
def on_host(text):
    results = np.zeros_like(INPUTS)
    with tempfile.TemporaryDirectory() as folder:
        run_tool("clang", *EXACT, "-xc", "-", "-shared", "-fPIC", "-lm", "-o", f"{folder}/host.so", stdin=text.encode())
        ctypes.CDLL(f"{folder}/host.so").test(INPUTS.ctypes, results.ctypes, INPUTS.size)
    return results.tolist()


def check_program(engine, seed, processor, options):
    text, results = program(seed), np.zeros_like(INPUTS)
    code = compile_c(text, *EXACT, *options.split(), processor=processor)
    launch(engine, code, "test", INPUTS, results, grid=INPUTS.size, stack_bytes=4096)
    assert results.tolist() == on_host(text)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_programs(engine, seed):
    check_program(engine, seed, *BUILDS[seed % len(BUILDS)])


def test_a_random_program_on_each_tier(tier):
    check_program(tier, 2, *BUILDS[0])


def test_preloaded_arguments(engine):
    text = "__attribute__((amdgpu_kernel)) void k(int *out, int a, short b, long c) { *out = a * b + c; }"
    code = compile_c(text, "-O2", "-mllvm", "-amdgpu-kernarg-preload-count=4", processor="gfx942")
    assert CodeObject(code).descriptor(CodeObject(code).kernel("k")).preloaded_arguments
    out = np.zeros(1, "i4")
    launch(engine, code, "k", out, np.int32(6), np.int16(-7), np.int64(100), grid=1)
    assert out[0] == 58


DIVISION = """
#define DIVIDE(name, type) __attribute__((amdgpu_kernel)) void name(type *a, type *b) { \\
    int i = __builtin_amdgcn_workitem_id_x(); a[i] /= b[i]; }
DIVIDE(f4, float) DIVIDE(f8, double)
"""


def awkward_pairs(kind):
    """Quotients at both ends of the range, and every special case."""
    info, chance = np.finfo(kind), np.random.default_rng(1)
    special = np.array([0, -0.0, np.inf, np.nan, 1, -3, info.max, info.tiny, info.smallest_subnormal], kind)
    exponents = chance.integers(info.minexp - info.nmant, info.maxexp, (2, 400))
    ordinary = np.ldexp(chance.uniform(-2, 2, (2, 400)), exponents).astype(kind)
    return np.concatenate([np.reshape(np.meshgrid(special, special), (2, -1)), ordinary], axis=1)


@pytest.mark.parametrize("recognised", [True, False])
@pytest.mark.parametrize("kind", ["f4", "f8"])
@pytest.mark.parametrize("processor", ["gfx1100", "gfx90a"])
def test_division_is_correctly_rounded(engine, monkeypatch, processor, kind, recognised):
    """Both as one division, and step by step as when the steps are in different blocks."""
    code = compile_c(DIVISION, "-O2", processor=processor)
    if not recognised:
        monkeypatch.setattr("hsapy.compiler.amdgpu.semantics.idioms.is_refined_quotient", lambda *_: False)
    assert ("fma" not in {value.operation.name for value in translated(code, kind).values()}) == recognised
    with np.errstate(all="ignore"):
        a, b = awkward_pairs(kind)
        expected = a / b
    launch(engine, code, kind, a, b, grid=a.size, group=a.size)
    np.testing.assert_array_equal(a, expected)
    assert np.array_equal(np.signbit(a[a == a]), np.signbit(expected[a == a]))


def test_estimated_division_is_one_division(engine):
    text = """kernel void divide(global float *a, global float *b) {
        int i = __builtin_amdgcn_workitem_id_x(); float x = a[i], y = b[i]; a[i] = x / y; b[i] = 1 / x; }"""
    code = compile_c(text, "-O2", language="cl")
    assert not {"fmul", "select"} & {value.operation.name for value in translated(code, "divide").values()}
    with np.errstate(all="ignore"):
        a, b = awkward_pairs("f4")
        expected = a / b, 1 / a
    launch(engine, code, "divide", a[:256], b[:256], grid=256, group=256)
    np.testing.assert_array_equal([a[:256], b[:256]], np.array(expected)[:, :256])
