"""WMMA: a wave computes D = A B + C on 16 by 16 tiles, whatever EXEC says.

Lane i holds row i of A and column i of B, and each further 16 lanes must hold them again. Of C and D, each 16 lanes
of each register hold one row.
"""

from hsapy.compiler.amdgpu.isa.instruction import VGPR, Instruction
from hsapy.compiler.amdgpu.isa.signatures import name_types, registers
from hsapy.compiler.amdgpu.semantics.packed import shorten, small_integers, widen
from hsapy.compiler.amdgpu.semantics.registry import handles
from hsapy.compiler.amdgpu.semantics.vector import with_sign
from hsapy.compiler.amdgpu.wave import Wave
from hsapy.compiler.ir import Value
from hsapy.compiler.ir.matrices import repeating_product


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


def _addend(w: Wave, instruction: Instruction, item: int, type_name: str, high: int) -> Value:
    """A lane's element of C, in 32 bits."""
    source = instruction.sources[2]
    word = w.whole_vector(source + item) if source >= VGPR else w.read(source, type_name)
    if type_name == "i32":
        return word
    value = word if type_name == "f32" else widen(w, w.half(word, high and source >= VGPR), type_name)
    return with_sign(w, value, instruction.neg_hi >> 2, instruction.neg >> 2)


@handles("v_wmma_{f32,f16}_16x16x16_f16 v_wmma_{f32,bf16}_16x16x16_bf16 v_wmma_i32_16x16x16_iu{4,8}")
def _product(w: Wave, instruction: Instruction) -> None:
    total_type, element_type = name_types(instruction.opcode.meaning)
    product, high = repeating_product(w.lane_count, integral=total_type == "i32"), instruction.op_sel >> 2 & 1
    a, b = (_elements(w, instruction, index, element_type) for index in (0, 1))
    c = [_addend(w, instruction, item, total_type, high) for item in range(product.totals)]
    if product.integral and instruction.clamp:
        d = list(map(w.sadd_sat, w.product(product, a, b, [w.constant(32, 0)] * product.totals), c, strict=True))
    else:
        d = w.product(product, a, b, c)
    for register, total in enumerate(d, instruction.destination):
        if total_type in ("f16", "bf16"):
            kept, new = w.half(w.whole_vector(register), not high), shorten(w, total, total_type)
            w.set_whole_vector(register, w.pack(kept, new) if high else w.pack(new, kept))
        else:
            w.set_whole_vector(register, total)
