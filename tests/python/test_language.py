"""The subset of Python that kernels are written in."""

import collections
import math
import types

import numpy as np
import pytest
from plain_python import agree, from_source, run_plain

import hsapy

SCALE = 2
TABLE = np.arange(4.0)


def test_views_and_strides():
    @hsapy.kernel
    def gather(cube, out):
        x, y = hsapy.global_id(0), hsapy.global_id(1)
        total = cube[y][x, -1] + cube.T[0, x, y] + cube[..., 1][y, x] + cube.size + cube.ndim
        for a, b in zip(cube[y, x, ::-1], cube[y, x, x - 4 : y : 2], strict=False):
            total += a * b
        out[y, x, :] = total
        out[y, x, 0], out[y, x, 1] = len(cube[y, x:]), (10, 20, 30)[x % 3]

    cube = np.arange(5 * 14 * 12).reshape(5, 14, 12)[::-1, ::2, ::-2]
    agree(gather, cube, np.zeros((3, 7, 5), int).T, grid=(7, 5))


def test_helpers_take_defaults_keywords_tuples_and_functions():
    settings = types.SimpleNamespace(gain=1.5, point=collections.namedtuple("Point", "x y")(1, 2))

    def both(apply, *values, shift=SCALE):
        return apply(values[0]) + shift, apply(values[1])

    square = lambda value: value * value  # noqa: E731

    @hsapy.kernel
    def use(x, pair, bias=None):
        i = hsapy.global_id(0)
        a, b = both(square, x[i], pair[0])
        c, _ = both(abs, -a, b, shift=pair[1] * settings.gain + settings.point.y)
        x[i] = c if bias is None else c + bias

    agree(use, np.arange(9.0), (3, np.float32(0.5)), grid=9)
    agree(use, np.arange(9.0), (3, True), 7, grid=9)


def test_python_floats_take_the_arrays_precision():
    @hsapy.kernel
    def total(x, out):
        acc = 0.0
        for value in x:
            acc += 0.1 * value
        out[0] = acc

    x = np.random.default_rng(0).random(500, "f4")
    agree(total, x, np.zeros(1), grid=1)
    assert "fadd.64" not in total.ir(x, np.zeros(1))


def test_names_outlive_loops_and_arrays_swap():
    @hsapy.kernel
    def search(a, b, out):
        i = hsapy.global_id(0)
        for step in range(i + 1):
            a, b = b, a
            if a[step] > 6:
                break
        out[i] = step * 100 + a[0]

    agree(search, np.arange(10), np.arange(20)[::-2] // 3, np.zeros(10, int), grid=10)


@pytest.mark.parametrize(
    ("statement", "exception"),
    [
        ("x[i + 1] = 0", IndexError),
        ("x[-2 - i] = 0", IndexError),
        ("x[0] = (1, 2, 3, 4, 5, 6, 7, 8, 9)[i * (i == 39)]", IndexError),
        ("x[0] = 7 // (39 - i)", ZeroDivisionError),
        ("x[0] = 1.5 / (39 - i)", ZeroDivisionError),
        ("x[0] = math.sqrt(38 - i)", ValueError),
        ("x[0] = i + 217", OverflowError),
        ("x[0] = 1 >> (38 - i)", ValueError),
        ("assert i < 39, 'too far'", AssertionError),
        ("if i == 39: raise KeyError('no')", KeyError),
        ("x[0] = early", UnboundLocalError),
    ],
)
def test_exceptions_are_pythons_and_name_the_place(statement, exception, tmp_path):
    text = f"def f(x):\n    i = hsapy.global_id(0)\n    if i < 39: early = 1\n    {statement}\n"
    kernel, x = hsapy.kernel(from_source(tmp_path, text)), np.zeros(40, "u1")
    with pytest.raises(exception):
        run_plain(kernel, x, grid=40)
    with pytest.raises(exception, match="line 4") as caught:
        kernel(x, grid=40)
    assert (caught.value.kernel, caught.value.work_item, caught.value.lineno) == ("f", (39, 0, 0), 4)
    kernel(x, grid=39)


@pytest.mark.parametrize(
    "expression", ["n * 3", "-3 * n", "n * n", "n * (i + 5)", "n << 2", "1 << n % 70", "3 ** (n % 50)", "n**3"]
)
def test_python_ints_are_exact_or_overflow(expression, tmp_path):
    text = f"def f(n, out):\n    i = hsapy.global_id(0)\n    out[0] = {expression}\n"
    kernel, out = hsapy.kernel(from_source(tmp_path, text)), np.zeros(1, "i8")
    edges = [2**63 // 3, 2**63 // 5, 2**61, math.isqrt(2**63), 2**21, 62, 39]
    for n in [sign * edge + step for edge in edges for sign in (1, -1) for step in (-1, 0, 1)]:
        expected = eval(expression, {"n": n, "i": 0})
        if -(2**63) <= expected < 2**63:
            kernel(n, out, grid=1)
            assert out[0] == expected
        else:
            with pytest.raises(OverflowError):
                kernel(n, out, grid=1)


def test_a_masked_product_may_outgrow_64_bits():
    @hsapy.kernel
    def scramble(out):
        h = i = hsapy.global_id(0)
        for _ in range(5):
            h = (h * 6364136223846793005 + 1 ^ h << 40) & (1 << 48) - 1
        out[i] = h * h % 2**32

    agree(scramble, np.zeros(9, int), grid=9)


def test_an_index_in_a_loop_is_checked_only_if_reached():
    @hsapy.kernel
    def total(x, counts, out):
        i = hsapy.global_id(0)
        for k in range(counts[i]):
            out[0, i] += x[i, k]

    agree(total, np.ones((2, 3)), np.array([3, 2, 0, 0]), np.zeros((1, 4)), grid=4)
    with pytest.raises(IndexError, match=r"index 3 .* axis 0 with size 2"):
        total(np.ones((2, 3)), np.array([3, 2, 0, 1]), np.zeros((1, 4)), grid=4)


def test_unchecked_kernels_have_no_traps():
    def divide(x, n):
        x[hsapy.global_id(0)] = 10 // n

    assert "trap" in hsapy.kernel(divide).ir(np.zeros(1, "i4"), 1)
    assert "trap" not in hsapy.kernel(checked=False)(divide).ir(np.zeros(1, "i4"), 1)


@pytest.mark.parametrize(
    ("statement", "marked", "words"),
    [
        ("x[0] = [1, 2]", "[1, 2]", "no lists"),
        ("x[0] = 'é' and np.sum(x)", "np.sum(x)", "cannot call np.sum"),
        ("x[0] = x + 1", "x + 1", "not 1-d float64 array"),
        ("x[1.5] = 1", "x[1.5]", "must be an integer"),
        ("x[0, 0] = 1", "x[0, 0]", "too many indices"),
        ("x[0] = missing", "missing", "not defined"),
        ("x[0] = x[0] & 1", "x[0] & 1", "no bitwise_and"),
        ("f(x)", "f(x)", "no recursion"),
        ("return 1", "return 1", "returns nothing"),
        ("import os", "import os", "no Import"),
        ("y = x if x[0] else 1", "x if x[0] else 1", "on one path"),
        ("hsapy.group_array(len(x), 'f4')", "hsapy.group_array(len(x), 'f4')", "known when"),
        ("hsapy.group_array(20000, 'f4')", "hsapy.group_array(20000, 'f4')", "the limit is 65536"),
        ("hsapy.global_id(3)", "hsapy.global_id(3)", "0, 1 or 2"),
        ("hsapy.barrier(1)", "hsapy.barrier(1)", "too many"),
    ],
)
def test_the_rest_is_a_caret_error(statement, marked, words, tmp_path):
    kernel = hsapy.kernel(from_source(tmp_path, f"def f(x):\n    {statement}\n"))
    with pytest.raises(hsapy.CompileError, match=words) as caught:
        kernel(np.zeros(1), grid=1)
    assert f"line 2\n    {statement}\n    {' ' * statement.index(marked)}{'^' * len(marked)}" in str(caught.value)


def test_print_is_pythons(capsys):
    @hsapy.kernel
    def talk(x, z):
        i = hsapy.global_id(0)
        print(i, x[i], i / 4, i > 0, z, (i, 2), sep="|")
        print(f"{x[i]:6.2f} {{{i!r}}} 100%", end="\n\n")

    arguments = np.array([0.1, -2], "f4"), np.complex64(1 - 2j)
    run_plain(talk, *arguments, grid=2)
    expected = capsys.readouterr().out
    talk(*arguments, grid=2)
    assert sorted(capsys.readouterr().out.splitlines()) == sorted(expected.splitlines())


@pytest.mark.parametrize("dtype", ["i4", "u8", "f4", "f8"])
def test_atomics(dtype):
    @hsapy.kernel
    def combine(x, out):
        value = x[hsapy.global_id(0)]
        hsapy.atomic_add(out, 0, value)
        hsapy.atomic_sub(out, 1, value)
        hsapy.atomic_min(out, 2, value)
        hsapy.atomic_max(out, 3, value)
        seen = hsapy.atomic_load(out, -1)
        while (found := hsapy.atomic_cas(out, -1, seen, seen + 1)) != seen:
            seen = found

    x, out = np.arange(5, 1005).astype(dtype), np.array([0, 10**6, 99, 0, 0], dtype)
    combine(x, out, grid=1000)
    assert list(out) == [x.sum(), 10**6 - x.sum(), 5, 1004, 1000]


def test_wave_operations_concern_the_lanes_that_are_there():
    @hsapy.kernel
    def waves(x, out):
        i = hsapy.global_id(0)
        neighbour = hsapy.wave_shuffle(x[i], hsapy.lane_id() ^ 1)
        if x[i] % 3:
            sums = hsapy.wave_sum(x[i]), hsapy.wave_prefix_sum(x[i]), hsapy.wave_min(x[i]), hsapy.wave_max(x[i])
            votes = hsapy.wave_ballot(x[i] > 50), hsapy.wave_any(x[i] > 97), hsapy.wave_all(x[i] > 3)
            out[i] = *sums, *votes, hsapy.wave_first(x[i]), neighbour

    x, out = np.random.default_rng(0).integers(0, 100, 110), np.zeros((110, 9), int)
    waves(x, out, grid=110)
    for i in np.flatnonzero(x % 3):
        here = np.array([j for j in range(i - i % 32, min(i - i % 32 + 32, 110)) if x[j] % 3])
        sums = [x[here].sum(), x[here[here <= i]].sum(), x[here].min(), x[here].max()]
        votes = [sum(1 << int(j) % 32 for j in here if x[j] > 50), any(x[here] > 97), all(x[here] > 3)]
        assert list(out[i]) == [*sums, *votes, x[here[0]], x[i ^ 1]]


def test_group_and_private_arrays():
    @hsapy.kernel
    def mirror(x):
        shared, own = hsapy.group_array((2, 32), x.dtype), hsapy.private_array(3, int)
        i, me = hsapy.global_id(0), hsapy.local_id(0)
        own[:] = hsapy.group_id(0) * hsapy.group_count(0)
        shared[me // 32, me % 32] = x[i]
        hsapy.barrier()
        x[i] = shared[1 - me // 32, ~(me % 32)] + own[me % 3]

    x = np.arange(192.0)
    expected = x.reshape(3, 64)[:, ::-1] + [[0], [3], [6]]
    mirror(x, grid=192, group=64)
    np.testing.assert_array_equal(x, expected.ravel())


def test_changes_to_what_is_captured_are_noticed(monkeypatch):
    def helper(value):
        return value + SCALE

    @hsapy.kernel
    def use(out):
        out[0] = helper(TABLE[1]) + math.floor(0.5)

    def result():
        out = np.zeros(1)
        use(out, grid=1)
        return out[0]

    assert result() == result() == 3
    monkeypatch.setitem(globals(), "SCALE", 10)
    assert result() == 11
    monkeypatch.setitem(globals(), "TABLE", np.array([0, 5], "i1"))
    assert result() == 15
    TABLE[1] = 6
    assert result() == 16

    def helper(value):  # noqa: F811
        return value - SCALE

    assert result() == -4


def test_a_cached_translation_is_used_until_a_helper_changes(tmp_path, monkeypatch):
    from hsapy.compiler.python import translate

    use, out = from_source(tmp_path, "def f(out):\n    out[0] = helper()\n"), np.zeros(1)
    use.__globals__["helper"] = from_source(tmp_path, "def f():\n    return 1\n")
    hsapy.kernel(use)(out, grid=1)
    with monkeypatch.context() as patch:
        patch.delattr(translate, "translate")
        hsapy.kernel(use)(out, grid=1)
    assert out[0] == 1
    use.__globals__["helper"] = from_source(tmp_path, "def f():\n    return 2\n")
    hsapy.kernel(use)(out, grid=1)
    assert out[0] == 2


def test_services():
    @hsapy.service
    def look_up(key: int, scale: np.float32) -> float:
        return {number: number**2 for number in range(600)}[key] * scale

    @hsapy.kernel
    def ask(out):
        i = hsapy.global_id(0)
        out[i] = look_up(i, 0.5)

    agree(ask, np.zeros(600), grid=600)
    with pytest.raises(KeyError, match="600"):
        ask(np.zeros(601), grid=601)
    agree(ask, np.zeros(3), grid=3)
