"""WMMA and MFMA against NumPy's product, with the register layouts of AMD's manuals."""

import itertools
import re

import ml_dtypes
import numpy as np
import pytest
from amdgpu.bench import CDNA2, CDNA3, RDNA, RDNA_WIDE, RESULT, opcodes_of, run_pieces

TYPES = {
    **{"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "xf32": np.float32, "f64": np.float64},
    **{"i8": np.int8, "iu8": np.int8, "i32": np.int32},
    **{"fp8": ml_dtypes.float8_e4m3fnuz, "bf8": ml_dtypes.float8_e5m2fnuz},
}


def small(seed, *shape):
    """Whole numbers, whose products and sums are exact in every type."""
    return np.random.default_rng(seed).integers(-3, 4, shape)


def to_registers(by_lane, type_name):
    """From each lane's elements to each register's lanes."""
    if type_name == "iu4":
        by_lane, type_name = by_lane[:, ::2] & 15 | by_lane[:, 1::2] << 4, "i8"
    return np.ascontiguousarray(by_lane.astype(TYPES[type_name])).view("u4").T


def run_product(engine, machine, name, operands, modifiers="", before=""):
    """C (or the index of a sparse A) is last. D starts as the operand before an index."""
    inputs, lines, texts, row = np.concatenate(operands), [], [], 1
    for registers, first in zip(operands, (60, 70, RESULT, 80), strict=False):
        lines += (f"v_mov_b32 v{first + index}, v{row + index}" for index in range(len(registers)))
        texts.append(f"v[{first}:{first + len(registers) - 1}]")
        row += len(registers)
    lines.append(f"{before}; {name} {texts[2]}, {texts[0]}, {texts[1]}, {texts[-1]} {modifiers}")
    return run_pieces(engine, machine, [("; ".join(lines), len(operands[2]))], inputs)[0]


@pytest.mark.parametrize(
    ("machine", "name"),
    [*((RDNA, name) for name in opcodes_of(RDNA) if "wmma" in name), (RDNA_WIDE, "v_wmma_f32_16x16x16_f16")],
    ids=str,
)
def test_wmma(engine, machine, name):
    _, _, total_type, _, element_type = name.split("_")
    a, b, c = (small(seed, 16, 16) for seed in range(3))
    copies = machine.lanes // 16

    def tile(matrix):
        by_lane = matrix.reshape(-1, machine.lanes).T
        return to_registers(
            np.stack([by_lane * 0 + 1, by_lane], -1).reshape(machine.lanes, -1) if "16" in total_type else by_lane,
            total_type,
        )

    factors = [to_registers(np.tile(matrix, (copies, 1)), element_type) for matrix in (a, b.T)]
    modifiers = "neg_lo:[1,1,0]" if total_type == "i32" else "op_sel:[0,0,1]" * ("16" in total_type)
    assert np.array_equal(run_product(engine, machine, name, [*factors, tile(c)], modifiers), tile(a @ b + c))


def wmma_factors(a, b, type_name):
    return [to_registers(np.tile(matrix, (2, 1)), type_name) for matrix in (a, b.T)]


def wmma_totals(matrix, type_name):
    return to_registers(matrix.reshape(-1, 32).T, type_name)


def test_wmma_negates_and_ignores_exec(engine):
    a, b, c = (small(seed, 16, 16) for seed in range(3))
    operands, signs = [*wmma_factors(a, b, "f16"), wmma_totals(c, "f32")], np.array([-1, 1] * 8)
    modifiers, before = "neg_lo:[1,0,1] neg_hi:[0,0,1]", "s_mov_b32 exec_lo, 0x0f0f"
    got = run_product(engine, RDNA, "v_wmma_f32_16x16x16_f16", operands, modifiers, before)
    assert np.array_equal(got.view("f4"), wmma_totals((a * signs) @ b - abs(c), "f32").view("f4"))


@pytest.mark.parametrize("clamp", ["", "clamp"])
def test_wmma_of_the_largest_integers(engine, clamp):
    generator = np.random.default_rng(0)
    a, b = generator.choice([0, 255], (16, 16)), generator.choice([-128, 127], (16, 16))
    c = generator.choice([-(2**31), 12345, 2**31 - 1], (16, 16))
    operands = [*wmma_factors(a, b, "iu8"), wmma_totals(c, "i32")]
    got = run_product(engine, RDNA, "v_wmma_i32_16x16x16_iu8", operands, f"neg_lo:[0,1,0] {clamp}")
    assert np.array_equal(got, wmma_totals((a @ b + c).clip(-(2**31), 2**31 - 1) if clamp else a @ b + c, "i32"))


class Layout:
    def __init__(self, name):
        total, size, depth, blocks, types = re.match(
            r"v_s?mfmac?_(\w+?)_(\d+)x\d+x(\d+)(?:_(\d+)b)?_?(.*)", name
        ).groups()
        self.total, self.size, self.depth = total, int(size), int(depth)
        self.types = (types.removesuffix("_1k").split("_") * 2)[:2]
        # gfx90a's names leave the blocks out, but its operands have fixed sizes.
        per_lane = {"f32": 1, "f64": 1, "bf16": 2}.get(types, 4)
        self.blocks = (
            int(blocks or 1) if f"{depth}_" in name.split("x", 2)[2] else 64 * per_lane // (self.size * self.depth)
        )

    def factor(self, matrices, type_name):
        """From [block, row or column, k]."""
        per_lane = matrices.size // 64
        by_lane = matrices.reshape(self.blocks, self.size, -1, per_lane).transpose(2, 0, 1, 3).reshape(64, -1)
        return by_lane if type_name is None else to_registers(by_lane, type_name)

    def totals(self, matrices):
        size, height = self.size, 1 if self.total == "f64" else 4
        blocks_in_item = -(-64 // (size * size // height))
        rows_in_item = 64 // blocks_in_item // size
        groups = size // (height * rows_in_item)
        by_lane = np.zeros((64, matrices.size // 64), int)
        for block, i, j in itertools.product(*map(range, matrices.shape)):
            item = i % height + height * (i // (height * rows_in_item) + groups * (block // blocks_in_item))
            lane = j + size * (i // height % rows_in_item + rows_in_item * (block % blocks_in_item))
            by_lane[16 * i + 4 * block + j if (size, height) == (4, 1) else lane, item] = matrices[block, i, j]
        return to_registers(by_lane, self.total)

    def operands(self):
        shape = (self.blocks, self.size)
        return small(0, *shape, self.depth), small(1, *shape, self.depth), small(2, *shape, self.size)


def product(a, b, c):
    return a @ b.transpose(0, 2, 1) + c


MFMA = [(CDNA2, name) for name in opcodes_of(CDNA2) if "_mfma" in name]
MFMA += [(CDNA3, name) for name in opcodes_of(CDNA3) if "_mfma" in name]


@pytest.mark.parametrize(("machine", "name"), MFMA, ids=str)
def test_mfma(engine, machine, name):
    layout = Layout(name)
    a, b, c = layout.operands()
    operands = [*map(layout.factor, (a, b), layout.types, strict=False), layout.totals(c)]
    assert np.array_equal(run_product(engine, machine, name, operands), layout.totals(product(a, b, c)))


@pytest.mark.parametrize(
    ("modifiers", "a_blocks", "b_blocks"),
    [
        ("cbsz:1 abid:1 blgp:3", [1, 1, 3, 3], [1, 2, 3, 0]),
        ("cbsz:2 abid:2 blgp:1", [2, 2, 2, 2], [0, 1, 0, 1]),
        ("cbsz:1 blgp:2", [0, 0, 2, 2], [2, 3, 2, 3]),
        ("blgp:6", [0, 1, 2, 3], [2, 2, 2, 2]),
    ],
)
def test_mfma_broadcasts(engine, modifiers, a_blocks, b_blocks):
    name = "v_mfma_f32_16x16x1f32"
    layout = Layout(name)
    a, b, c = layout.operands()
    operands = [*map(layout.factor, (a, b), layout.types, strict=False), layout.totals(c)]
    got = run_product(engine, CDNA2, name, operands, modifiers)
    assert np.array_equal(got, layout.totals(product(a[a_blocks], b[b_blocks], c)))


@pytest.mark.parametrize("name", [name for name in opcodes_of(CDNA3) if "smfmac" in name])
def test_sparse_mfma(engine, name):
    layout = Layout(name)
    a, b, c = layout.operands()
    quads = a.reshape(1, layout.size, -1, 4)
    places = np.sort(np.random.default_rng(3).random(quads.shape).argsort()[..., :2])
    kept, dense = np.take_along_axis(quads, places, -1), np.zeros_like(quads)
    np.put_along_axis(dense, places, kept, -1)
    by_lane = layout.factor(places, None)
    index = (by_lane << 2 * np.arange(by_lane.shape[1])).sum(1).astype("u4")[None]
    operands = [*map(layout.factor, (kept, b), layout.types, strict=False), layout.totals(c), index]
    assert np.array_equal(
        run_product(engine, CDNA3, name, operands), layout.totals(product(dense.reshape(a.shape), b, c))
    )
