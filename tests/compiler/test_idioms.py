"""What clang spells at length for AMD's GPUs is recognised, and gives what the source says."""

import amd_toolchain
import numpy as np
import pytest
from engines import ENGINES

from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.jobs import Shape
from hsapy.compiler.passes.optimise import optimise

ITEMS = 256
IDS = """int x = __builtin_amdgcn_workgroup_id_x() * WIDTH + __builtin_amdgcn_workitem_id_x();
         int y = __builtin_amdgcn_workgroup_id_y() * HEIGHT + __builtin_amdgcn_workitem_id_y();"""


def build(parameters, body, group=(64, 1)):
    source = f"kernel void k({parameters}) {{ {IDS} {body} }}"
    return amd_toolchain.compile_c(source, "-O2", f"-DWIDTH={group[0]}", f"-DHEIGHT={group[1]}", language="cl")


def operations(code):
    return [
        value.operation for value in optimise(amd_toolchain.translated(code, "k"), Shape((64, 1, 1), False)).values()
    ]


def run(code, *arguments, grid=ITEMS, group=64, engine="optimised"):
    amd_toolchain.launch(ENGINES[engine], code, "k", *arguments, grid=grid, group=group)


def random_words(dtype, shape=ITEMS):
    return np.random.default_rng(0).integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


@pytest.mark.parametrize("engine", ["quick", "optimised"])
def test_the_root_of_a_double_is_one_operation(engine):
    code, numbers = build("global double *a", "a[x] = __builtin_sqrt(a[x]);"), random_words("u8").view("f8")
    numbers[:8] = 0.0, -0.0, np.inf, -np.inf, np.nan, 5e-324, 2.0**-767, np.finfo("f8").max
    with np.errstate(invalid="ignore"):
        expected = np.sqrt(numbers)
    run(code, numbers, engine=engine)
    np.testing.assert_array_equal(numbers, expected)
    assert np.signbit(numbers[1])
    assert not {ar.FDIV, ar.FMA} & set(operations(code))


@pytest.mark.parametrize("divisor", [1, 3, 64, 100, 2**31 + 5])
def test_a_division_of_words_is_one_operation(divisor):
    code = build("global uint *a, uint n", "uint word = a[x]; a[x] = word / n; a[x + 256] = word % n + x / n;")
    words = random_words("u4", 2 * ITEMS)
    quotients, rests = np.divmod(words[:ITEMS], divisor)
    run(code, words, np.uint32(divisor))
    np.testing.assert_array_equal(words, [*quotients, *(rests + np.arange(ITEMS, dtype="u4") // divisor)])
    assert ar.UDIV in operations(code)


def test_a_table_in_registers_is_updated_in_place():
    body = """int counts[8] = {0}; uint word = a[x];
              for (int k = 0; k < 10; k++) counts[word >> 3 * k & 7] += k + 1;
              for (int k = 0; k < 8; k++) a[256 * k + x] = counts[k];"""
    code, words = build("global uint *a", body), random_words("u4", (8, ITEMS))
    expected = sum((words[0] >> 3 * k & 7 == np.arange(8)[:, None]) * (k + 1) for k in range(10))
    run(code, words)
    np.testing.assert_array_equal(words, expected)
    assert operations(code).count(ar.SELECT) < 10 * 8 + 10 * 7 / 2  # A write takes 8, and a read would take 7.


@pytest.mark.parametrize(("name", "dtype"), [("ushort", "u2"), ("short", "i2")])
def test_halves_cut_from_words_keep_their_meaning(name, dtype):
    body = f"""{name} p = a[x] * 3, q = a[x + 256] * 5; global {name} *out = (global {name} *)(a + 512) + x;
               out[0] = p < q ? p : q; out[256] = p > q ? p >> 3 : q - p; out[512] = p == q ? p << 5 : p ^ q;
               out[768] = p >> (q & 15);"""
    words = random_words("u4", (4, ITEMS))
    words[:2, :8] = [5, 0x10005, 0, 0, 1 << 15, 0, 5 << 20, 1], [3, 3, 1 << 16, 1 << 15, 0, 1, 3, 0]
    p, q = (words[0] * 3).astype(dtype), (words[1] * 5).astype(dtype)
    expected = [np.minimum(p, q), np.where(p > q, p >> 3, q - p), np.where(p == q, p << 5, p ^ q), p >> (q & 15)]
    run(build("global uint *a", body), words)
    np.testing.assert_array_equal(words[2:].view(dtype).reshape(4, ITEMS), expected)


def test_logic_on_pairs_is_not_also_done_on_their_halves():
    body = "ulong s = a[x]; s ^= s << 13; s ^= s >> 7; a[x] = s & 1 ? s * 3 : (uint)s / 5 + (uint)(s >> 32) / 7;"
    code, s = build("global ulong *a", body), random_words("u8")
    words = s.copy()
    s ^= s << 13
    s ^= s >> 7
    run(code, words)
    np.testing.assert_array_equal(words, np.where(s & 1, s * 3, (s & 0xFFFFFFFF) // 5 + (s >> 32) // 7))
    assert operations(code).count(ar.XOR) <= 3


@pytest.mark.parametrize("group", [(16, 16), (8, 8), (4, 16), (32, 4)], ids=str)
def test_the_rim_of_a_tile_is_filled(group):
    body = """local int t[HEIGHT + 2][WIDTH + 2];
              int i = __builtin_amdgcn_workitem_id_x() + 1, j = __builtin_amdgcn_workitem_id_y() + 1;
              global int *at = a + (y + 1) * n + x + 1;
              t[j][i] = *at;
              if (i == 1) t[j][0] = at[-1];
              if (i == WIDTH) t[j][WIDTH + 1] = at[1];
              if (j == 1) t[0][i] = at[-n];
              if (j == HEIGHT) t[HEIGHT + 1][i] = at[n];
              __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup"); __builtin_amdgcn_s_barrier();
              __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
              b[y * 64 + x] = t[j][i - 1] + 3 * t[j][i + 1] + 5 * t[j - 1][i] + 7 * t[j + 1][i];"""
    a, b = random_words("i2", (34, 66)).astype("i4"), np.zeros((32, 64), "i4")
    run(build("global int *a, global int *b, int n", body, group), a, b, np.int32(66), grid=(64, 32), group=group)
    np.testing.assert_array_equal(b, a[1:-1, :-2] + 3 * a[1:-1, 2:] + 5 * a[:-2, 1:-1] + 7 * a[2:, 1:-1])


@pytest.mark.parametrize("n", [61, 70, 96])
@pytest.mark.parametrize("group", [(16, 16), (8, 8), (4, 16)], ids=str)
def test_narrow_groups_give_a_stencil_its_edges(group, n):
    body = """int at = y * n + x;
              if (x > 0 && y > 0 && x < n - 1 && y < n - 1)
                b[at] = a[at - 1] + 3 * a[at + 1] - a[at - n] + a[at + n];"""
    a, b = random_words("u1", (n, n)), np.zeros((n, n), "u1")
    grid = tuple(-(-n // size) * size for size in group)
    run(build("global uchar *a, global uchar *b, int n", body, group), a, b, np.int32(n), grid=grid, group=group)
    np.testing.assert_array_equal(b, np.pad(a[1:-1, :-2] + 3 * a[1:-1, 2:] - a[:-2, 1:-1] + a[2:, 1:-1], 1))
