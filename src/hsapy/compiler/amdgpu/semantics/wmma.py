"""WMMA: a wave computes D = A B + C on 16 by 16 tiles.

Lane i holds row i of A and column i of B, and each further 16 lanes hold them again. Of C and D, each 16 lanes of
each register hold one row. Float products are added in f32, in the order of k.
"""

from collections.abc import Iterator
from functools import reduce

from hsapy.compiler.amdgpu.isa.instruction import Instruction
from hsapy.compiler.amdgpu.isa.signatures import name_types, registers
from hsapy.compiler.amdgpu.semantics.integer import clamping_add
from hsapy.compiler.amdgpu.semantics.packed import integer_products, shorten, widen
from hsapy.compiler.amdgpu.semantics.registry import handles
from hsapy.compiler.amdgpu.semantics.vector import with_sign
from hsapy.compiler.amdgpu.wave import Wave
from hsapy.compiler.ir import Value


def _factors(w: Wave, instruction: Instruction) -> Iterator[list[Value]]:
    count = registers(instruction.opcode.types[0], w.lane_count)
    for first in instruction.sources[:2]:
        yield [w.read_whole(first + index) for index in range(count)]


def _rows(w: Wave, instruction: Instruction, total_type: str) -> Iterator[tuple[Value, Value]]:
    """For each register of C: the lane that holds the row of A, and the register's value."""
    rows_in_register = w.lane_count // 16
    first_row = w.lshr(w.lane_id(), 4)
    for index, total in enumerate(w.read_words(instruction.sources[2], 16 // rows_in_register, total_type)):
        yield w.plus(first_row, index * rows_in_register), total


@handles("v_wmma_{f32,f16}_16x16x16_f16 v_wmma_{f32,bf16}_16x16x16_bf16")
def _float_product(w: Wave, instruction: Instruction) -> None:
    total_type, element_type = name_types(instruction.opcode.meaning)
    a, b = (
        [
            with_sign(w, widen(w, w.half(word, high), element_type), 0, negated >> index & 1)
            for word in words
            for high, negated in enumerate((instruction.neg, instruction.neg_hi))
        ]
        for index, words in enumerate(_factors(w, instruction))
    )
    high = instruction.op_sel >> 2 & 1
    for register, (row, total) in enumerate(_rows(w, instruction, total_type), instruction.destination):
        if total_type != "f32":
            total = widen(w, w.half(total, high), total_type)
        total = with_sign(w, total, instruction.neg_hi >> 2, instruction.neg >> 2)
        for x, y in zip(a, b, strict=True):
            total = w.fma(w.permute(x, row), y, total)
        if total_type == "f32":
            w.set_vector(register, total)
        else:
            w.set_half(register, high, shorten(w, total, total_type))


@handles("v_wmma_i32_16x16x16_iu{4,8}")
def _integer_product(w: Wave, instruction: Instruction) -> None:
    a, b = _factors(w, instruction)
    width = int(instruction.opcode.meaning[-1])
    for register, (row, total) in enumerate(_rows(w, instruction, "i32"), instruction.destination):
        parts = (integer_products(w, w.permute(x, row), y, width, instruction.neg) for x, y in zip(a, b, strict=True))
        w.set_vector(register, clamping_add(w, reduce(w.add, parts), total))
