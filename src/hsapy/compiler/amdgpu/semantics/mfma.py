"""MFMA: a wave computes D = A B + C on one or several blocks, whatever EXEC says.

A lane holds a few consecutive elements of one row of A, and likewise of one column of B. Lanes go by row (or column),
then block, then depth.
"""

from functools import reduce

from hsapy.compiler.amdgpu.isa.instruction import VGPR, Instruction
from hsapy.compiler.amdgpu.isa.matrices import shape_of, type_bits
from hsapy.compiler.amdgpu.semantics import eight_bit
from hsapy.compiler.amdgpu.semantics.packed import small_integers, widen
from hsapy.compiler.amdgpu.semantics.registry import handles_family
from hsapy.compiler.amdgpu.semantics.vector import with_sign
from hsapy.compiler.amdgpu.wave import Wave
from hsapy.compiler.ir import Value
from hsapy.compiler.ir.matrices import filling_product


def _elements(w: Wave, first: int, count: int, type_name: str) -> list[Value]:
    """As f32, unless they are f64 or i32."""
    bits = type_bits(type_name)
    if first < VGPR:
        return [w.read(first, type_name)] * count
    words = [w.whole_vector(first + index) for index in range(count * bits // 32)]
    if bits == 64:
        return [w.pack(*words[index : index + 2]) for index in range(0, len(words), 2)]
    if bits == 32:
        return [w.and_(word, -1 << 13) for word in words] if type_name == "xf32" else words
    if bits == 16:
        return [widen(w, w.half(word, high), type_name) for word in words for high in (0, 1)]
    if type_name == "i8":
        return [each for word in words for each in small_integers(w, word, 8, signed=True)]
    form = eight_bit.FORMATS[type_name]
    return [eight_bit.widen(w, w.field(word, offset, 8), form) for word in words for offset in range(0, 32, 8)]


def _spread(w: Wave, instruction: Instruction, kept: list[Value]) -> list[Value]:
    """A sparse A in full: two bits for each element say which of four places it has."""
    block_bits, index_set, _ = instruction.broadcast
    first = 0 if block_bits else index_set * 2 * len(kept) % 32
    places = [w.field(w.whole_vector(instruction.sources[2]), first + 2 * index, 2) for index in range(len(kept))]
    return [
        reduce(w.or_, (w.select(w.eq(places[index], place), kept[index], 0) for index in (pair, pair + 1)))
        for pair in range(0, len(kept), 2)
        for place in range(4)
    ]


def _broadcast(w: Wave, a: list[Value], size: int, block_bits: int, chosen_block: int) -> list[Value]:
    """Each so many blocks of A take the chosen one's elements."""
    others = ((1 << block_bits) - 1) * size
    return [w.permute(x, w.or_(w.and_(w.lane_id(), ~others), chosen_block * size & others)) for x in a]


def _rearranged(w: Wave, b: list[Value], pattern: int) -> list[Value]:
    """Patterns 1 and 2 repeat a half of the lanes, 3 rotates them, and the others repeat a quarter."""
    if pattern == 3:
        lane = w.add(w.lane_id(), 16)
    else:
        repeated, which = (32, pattern - 1) if pattern < 3 else (16, pattern - 4)
        lane = w.plus(w.and_(w.lane_id(), repeated - 1), repeated * which)
    return [w.permute(y, lane) for y in b]


def _blocks_for_rows(w: Wave, totals: list[Value]) -> list[Value]:
    """The lanes of several blocks of f64 go by column, block and row; the IR's by column, row and block."""
    lane = w.lane_id()
    swapped = w.or_(w.shl(w.field(lane, 2, 2), 4), w.shl(w.field(lane, 4, 2), 2))
    return [w.permute(total, w.or_(swapped, w.and_(lane, 3))) for total in totals]


@handles_family("v_mfma v_smfmac")
def _product(w: Wave, instruction: Instruction) -> None:
    shape, (block_bits, chosen_block, pattern) = shape_of(instruction.opcode.meaning), instruction.broadcast
    a = _elements(w, instruction.sources[0], shape.factors >> shape.sparse, shape.a_type)
    b = _elements(w, instruction.sources[1], shape.factors, shape.b_type)
    c = _elements(
        w, instruction.destination if shape.sparse else instruction.sources[2], shape.totals, shape.total_type
    )
    if shape.sparse:
        a, block_bits, pattern = _spread(w, instruction, a), 0, 0
    elif shape.total_type == "f64":  # Here the pattern's bits negate A, B and C.
        a, b, c = ([with_sign(w, x, 0, pattern >> bit & 1) for x in each] for bit, each in enumerate((a, b, c)))
        block_bits = pattern = 0
    a = _broadcast(w, a, shape.size, block_bits, chosen_block) if block_bits and shape.blocks > 1 else a
    b = _rearranged(w, b, pattern) if pattern else b

    product = filling_product(
        type_bits(shape.total_type), shape.size, shape.blocks, shape.factors, integral=shape.total_type == "i32"
    )
    if shape.total_type == "f64" and shape.blocks > 1:
        d = _blocks_for_rows(w, w.product(product, a, b, _blocks_for_rows(w, c)))
    else:
        d = w.product(product, a, b, c)
    for register, word in enumerate((word for total in d for word in w.words_of(total)), instruction.destination):
        w.set_whole_vector(register, word)
