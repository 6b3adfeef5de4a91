"""WMMA: a wave computes D = A B + C on 16 by 16 tiles.

Lane i holds row i of A and column i of B, and each further 16 lanes hold them again. Of C and D, each 16 lanes of
each register hold one row. Float products are added in f32, in the order of k.
"""

from hsapy.compiler.amdgpu.isa.instruction import VGPR, Instruction
from hsapy.compiler.amdgpu.isa.signatures import name_types, registers
from hsapy.compiler.amdgpu.semantics.integer import clamping_add
from hsapy.compiler.amdgpu.semantics.packed import shorten, small_integers, widen
from hsapy.compiler.amdgpu.semantics.registry import handles
from hsapy.compiler.amdgpu.semantics.vector import with_sign
from hsapy.compiler.amdgpu.wave import Wave
from hsapy.compiler.ir import Value


def _elements(w: Wave, instruction: Instruction, index: int, type_name: str) -> list[Value]:
    """A lane's 16 elements of A or B, as f32. For integers, the bit that would negate says that they are signed."""
    count = registers(instruction.opcode.types[index], w.lane_count)
    words = [w.read_whole(instruction.sources[index] + step) for step in range(count)]
    negated = [bits >> index & 1 for bits in (instruction.neg, instruction.neg_hi)]
    if type_name.startswith("iu"):
        return [each for word in words for each in small_integers(w, word, int(type_name[2:]), bool(negated[0]))]
    return [
        with_sign(w, widen(w, w.half(word, high), type_name), 0, negated[high]) for word in words for high in (0, 1)
    ]


@handles("v_wmma_{f32,f16}_16x16x16_f16 v_wmma_{f32,bf16}_16x16x16_bf16 v_wmma_i32_16x16x16_iu{4,8}")
def _product(w: Wave, instruction: Instruction) -> None:
    total_type, element_type = name_types(instruction.opcode.meaning)
    a, b = (_elements(w, instruction, index, element_type) for index in (0, 1))

    def accumulate(row: Value, total: Value) -> Value:
        for x, y in zip(a, b, strict=True):
            total = w.fma(w.permute(x, row), y, total)
        return total

    rows_in_register, high = w.lane_count // 16, instruction.op_sel >> 2 & 1
    for index, c in enumerate(w.read_words(instruction.sources[2], 16 // rows_in_register, total_type)):
        register, row = instruction.destination + index, w.plus(w.lshr(w.lane_id(), 4), index * rows_in_register)
        if total_type == "i32":
            products = w.to_integer(accumulate(row, w.constant(32, 0)), 32, signed=True)
            w.set_vector(register, clamping_add(w, products, c))
            continue
        c = c if total_type == "f32" else widen(w, w.half(c, high and instruction.sources[2] >= VGPR), total_type)
        total = accumulate(row, with_sign(w, c, instruction.neg_hi >> 2, instruction.neg >> 2))
        if total_type == "f32":
            w.set_vector(register, total)
        else:
            w.set_half(register, high, shorten(w, total, total_type))
