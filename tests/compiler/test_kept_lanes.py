"""Registers that are lent to other values under narrower masks keep their other lanes."""

import random

import numpy as np
import pytest
from amd_toolchain import assemble, kernel_text, translated
from amdgpu.bench import FILLER, RDNA, RESULT, random_words, run_pieces
from engines import ENGINES

from hsapy.compiler.jobs import Shape
from hsapy.compiler.passes.optimise import optimise

INPUTS = random_words(3, 4, 32)
REGISTERS = 3


class Program:
    """Random masked writes, as assembly and as a function of the registers and the mask."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.text, self.run = self.block(0)

    def block(self, depth):
        kinds = [self.move, self.move, self.add_pair] + [self.branch, self.loop] * (depth < 3)
        texts, steps = zip(*(self.chance.choice(kinds)(depth) for _ in range(self.chance.randint(2, 3))), strict=True)
        return "; ".join(texts), lambda v, mask: [step(v, mask) for step in steps]

    def move(self, _depth):
        target, source = (self.chance.randrange(REGISTERS) for _ in range(2))
        if self.chance.random() < 0.5:
            return f"v_mov_b32 v{RESULT + target}, {source}", lambda v, mask: np.copyto(v[target], source, where=mask)
        text = f"v_xor_b32 v{RESULT + target}, v1, v{RESULT + source}"
        return text, lambda v, mask: np.copyto(v[target], INPUTS[0] ^ v[source], where=mask)

    def add_pair(self, _depth):
        def run(v, mask):
            total = v[:2].T.copy().view("u8") + INPUTS[:2].T.copy().view("u8")
            np.copyto(v[:2], total.view("u4").T, where=mask)

        return "v_add_co_u32 v100, vcc_lo, v1, v100; v_add_co_ci_u32 v101, vcc_lo, v2, v101, vcc_lo", run

    def branch(self, depth):
        row, saved = self.chance.randrange(4), f"s{20 + depth}"
        (first, run_first), (second, run_second) = self.block(depth + 1), self.block(depth + 1)
        taken = INPUTS[row] >> 31 == 1
        text = f"""v_cmp_gt_i32 vcc_lo, 0, v{row + 1}; s_and_saveexec_b32 {saved}, vcc_lo; s_cbranch_execz 1{depth}f
            {first}; 1{depth}: s_xor_b32 exec_lo, exec_lo, {saved}; {second}; s_mov_b32 exec_lo, {saved}"""
        return text, lambda v, mask: (run_first(v, mask & taken), run_second(v, mask & ~taken))

    def loop(self, depth):
        row, done, left = self.chance.randrange(4), f"s{20 + depth}", f"v{60 + depth}"
        body, run = self.block(depth + 1)
        text = f"""v_and_b32 {left}, 3, v{row + 1}; s_mov_b32 {done}, 0; 2{depth}: {body}
            v_add_nc_u32 {left}, -1, {left}; v_cmp_gt_i32 vcc_lo, 0, {left}; s_or_b32 {done}, vcc_lo, {done}
            s_and_not1_b32 exec_lo, exec_lo, {done}; s_cbranch_execnz 2{depth}b; s_or_b32 exec_lo, exec_lo, {done}"""
        return text, lambda v, mask: [run(v, mask & (INPUTS[row] % 4 >= turn)) for turn in range(4)]


@pytest.mark.parametrize("first_seed", [0, 12])
def test_random_masked_writes(first_seed):
    programs = [Program(seed) for seed in range(first_seed, first_seed + 12)]
    results = run_pieces(ENGINES["optimised"], RDNA, [(program.text, REGISTERS) for program in programs], INPUTS)
    for program, got in zip(programs, results, strict=True):
        expected = np.full((REGISTERS, 32), FILLER, "u4")
        program.run(expected, np.ones(32, bool))
        assert got.tolist() == expected.tolist(), program.text


def test_a_counter_in_a_lent_register_is_carried_as_a_scalar():
    """v1 is the result, which is 0 in the lanes that skip the loop. In the loop it counts."""
    body = """s_load_b128 s[4:7], s[0:1], 0; v_mov_b32 v1, 0; s_waitcnt 0
        v_cmp_gt_i32 vcc_lo, s6, v0; s_and_saveexec_b32 s8, vcc_lo; s_cbranch_execz 2f
        v_mov_b32 v1, v0; v_mov_b32 v2, 1; s_mov_b32 s9, 0
        1: v_mul_lo_u32 v2, v2, v1; v_add_nc_u32 v1, 64, v1; v_cmp_le_i32 vcc_lo, s6, v1; s_or_b32 s9, vcc_lo, s9
        s_and_not1_b32 exec_lo, exec_lo, s9; s_cbranch_execnz 1b; s_or_b32 exec_lo, exec_lo, s9; v_not_b32 v1, v2
        2: s_or_b32 exec_lo, exec_lo, s8; v_lshlrev_b32 v0, 2, v0; global_store_b32 v0, v1, s[4:5]"""
    kernel = translated(assemble(kernel_text("k", RDNA.spell(body))), "k")
    (loop,) = [block for block in optimise(kernel, Shape((64, 1, 1), ragged=False)).blocks if block in block.targets]
    assert sorted(phi.bits for phi in loop.phis if not phi.uniform) == [1, 32]  # The mask and the product.
