"""The optimiser finds what makes ordinary GPU code quick. That it keeps results is tested on random kernels."""

import amd_toolchain
import numpy as np
import pytest
from engines import ENGINES

from hsapy.compiler.cpu import optimised
from hsapy.compiler.ir import arithmetic as ar
from hsapy.compiler.ir import operations as op
from hsapy.compiler.jobs import Shape
from hsapy.compiler.passes.optimise import optimise

SHAPE = Shape((64, 1, 1), ragged=False)
ITEMS = 128


def build(body):
    source = f"""kernel void k(global ulong *wide, global int *words, int n) {{
        int i = __builtin_amdgcn_workgroup_id_x() * 64 + __builtin_amdgcn_workitem_id_x(); {body} }}"""
    return amd_toolchain.compile_c(source, "-O2", "-fno-unroll-loops", language="cl")


def optimised_values(body):
    return list(optimise(amd_toolchain.translated(build(body), "k"), SHAPE).values())


def run(body, n):
    wide, words = np.arange(4 * ITEMS, dtype="u8") * 0x1234_5678_9, np.arange(4 * ITEMS, dtype="i4")
    before = wide.copy(), words.copy()
    amd_toolchain.launch(ENGINES["optimised"], build(body), "k", wide, words, np.int32(n), grid=ITEMS, group=64)
    return *before, wide, words


def test_masks_and_carries_become_booleans_and_wide_sums():
    body = "if (i < n) { long x = wide[i]; while (x % 7) x += words[i] | 1; wide[i] = x; }"
    assert not {value.operation for value in optimised_values(body)} & {op.BALLOT, op.LANE_BIT}
    body = "if (i < n) wide[i] += words[i];"
    assert ar.CARRY not in {value.operation for value in optimised_values(body)}
    wide, words, result, _ = run(body, 100)
    wide[:100] += words[:100].astype("u8")
    assert result.tolist() == wide.tolist()


def test_a_wide_product_is_one_operation():
    body = "wide[i] *= wide[i + 128];"
    assert [value.bits for value in optimised_values(body) if value.operation is ar.MUL] == [64]
    wide, _, result, _ = run(body, 0)
    assert result[:ITEMS].tolist() == (wide[:ITEMS] * wide[ITEMS : 2 * ITEMS]).tolist()


def test_a_pointer_that_a_masked_loop_moves_is_carried_as_a_scalar():
    body = "if (i < n) { int sum = 0; for (int k = 0; k < n; k++) sum = sum * 3 + words[i + k]; words[i] = sum; }"
    carried = [value for value in optimised_values(body) if value.operation is op.PHI and not value.uniform]
    assert carried
    assert all(value.bits == 32 for value in carried)


@pytest.mark.parametrize(
    ("body", "lanes"),
    [
        ("words[i] += n;", 32),
        (
            "int s = 0; for (int k = words[i]; k < words[i + 1]; k++) s += words[wide[k]] * words[k]; wide[i] = s;",
            1,
        ),
    ],
)
def test_the_width_suits_the_kernel(body, lanes):
    assert optimised.compile_kernel(amd_toolchain.translated(build(body), "k"), SHAPE, "x86-64-v3").wave_lanes == lanes


@pytest.mark.parametrize("n", [ITEMS, 77])
@pytest.mark.parametrize("fields", [2, 3, 4])
def test_records_are_added_in_full_and_partial_waves(fields, n):
    steps = "".join(f"record[{field}] += {field + 5};" for field in range(fields))
    _, words, _, result = run(f"global int *record = words + {fields} * i; if (i < n) {{ {steps} }}", n)
    words[: fields * n] += np.tile(np.arange(5, 5 + fields, dtype="i4"), n)
    assert result.tolist() == words.tolist()


@pytest.mark.parametrize("n", [1000, 48, 1])
def test_an_index_that_may_or_may_not_count_up(n):
    _, words, result, _ = run("wide[i] = words[(uint) i % n];", n)
    assert result[:ITEMS].tolist() == words[np.arange(ITEMS) % n].tolist()


def test_an_index_that_wraps_within_a_wave():
    """The addresses of neighbouring lanes are then far apart."""
    body = "int j = (int) ((uint) i + n); wide[i] = *(j < 0 ? words + 300 : words + 100 + (j - 0x7FFFFFFF));"
    *_, result, _ = run(body, 2**31 - 20)
    assert result[:ITEMS].tolist() == [*range(81, 101), *[300] * (ITEMS - 20)]
