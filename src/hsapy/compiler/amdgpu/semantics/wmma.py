"""WMMA: a wave computes D = A B + C on 16 by 16 tiles, whatever EXEC says.

Lane i holds row i of A and column i of B, and each further 16 lanes must hold them again. Of C and D, each 16 lanes
of each register hold one row.
"""

from hsapy.compiler.amdgpu.isa.instruction import VGPR, Instruction
from hsapy.compiler.amdgpu.isa.signatures import name_types, registers
from hsapy.compiler.amdgpu.semantics.integer import clamping_add
from hsapy.compiler.amdgpu.semantics.matrices import integer_products, small_integers
from hsapy.compiler.amdgpu.semantics.packed import shorten, widen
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


@handles("v_wmma_{f32,f16}_16x16x16_f16 v_wmma_{f32,bf16}_16x16x16_bf16 v_wmma_i32_16x16x16_iu{4,8}")
def _product(w: Wave, instruction: Instruction) -> None:
    total_type, element_type = name_types(instruction.opcode.meaning)
    product, source, high = repeating_product(w.lane_count), instruction.sources[2], instruction.op_sel >> 2 & 1
    a, b = (_elements(w, instruction, index, element_type) for index in (0, 1))
    c = [
        w.whole_vector(source + item) if source >= VGPR else w.read(source, total_type)
        for item in range(product.totals)
    ]
    if total_type == "i32":
        d = [clamping_add(w, *pair) for pair in zip(integer_products(w, product, a, b), c, strict=True)]
    else:
        if total_type != "f32":
            c = [widen(w, w.half(word, high and source >= VGPR), total_type) for word in c]
        d = w.product(product, a, b, [with_sign(w, x, instruction.neg_hi >> 2, instruction.neg >> 2) for x in c])
    for register, total in enumerate(d, instruction.destination):
        if total_type in ("f16", "bf16"):
            w.whole_vector(register)  # The other half stays, in every lane.
            w.set_whole_vector(register, w.with_half(register, high, shorten(w, total, total_type)))
        else:
            w.set_whole_vector(register, total)
