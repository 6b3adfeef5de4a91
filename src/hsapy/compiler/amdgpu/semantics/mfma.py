"""MFMA: a wave computes D = A B + C on one or several blocks, whatever EXEC says.

A lane holds a few consecutive elements of one row of A, and likewise of one column of B. Lanes go by row (or column),
then block, then depth. Float products are added in the type of D, in the order of k.
"""

from functools import reduce

from hsapy.compiler.amdgpu.isa.instruction import VGPR, Instruction
from hsapy.compiler.amdgpu.isa.matrices import LANES, Shape, shape_of, type_bits
from hsapy.compiler.amdgpu.semantics import eight_bit
from hsapy.compiler.amdgpu.semantics.packed import small_integers, widen
from hsapy.compiler.amdgpu.semantics.registry import handles_family
from hsapy.compiler.amdgpu.semantics.vector import with_sign
from hsapy.compiler.amdgpu.wave import Wave
from hsapy.compiler.ir import Value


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


def _position(w: Wave, shape: Shape, item: int) -> tuple[Value, Value]:
    """The block and the row of each lane's `item` of D. Its column is the lane's number, modulo the size."""
    group = w.lshr(w.lane_id(), shape.size.bit_length() - 1)
    if shape.total_type == "f64" and shape.blocks > 1:
        return w.and_(group, 3), w.lshr(group, 2)
    run = 1 if shape.total_type == "f64" else 4  # Consecutive rows in consecutive registers.
    groups = min(LANES // shape.size, shape.size // run)  # Of lanes, that share a block.
    block, item = divmod(item, shape.size // groups)
    row = w.plus(w.mul(w.and_(group, groups - 1), run), item % run + item // run * run * groups)
    return w.plus(w.lshr(group, groups.bit_length() - 1), block), row


def _rearranged(w: Wave, lane: Value, pattern: int) -> Value:
    """The lane that stands in for a lane of B."""
    if pattern == 3:
        return w.and_(w.add(lane, 16), 63)
    if pattern >= 4:
        return w.plus(w.and_(lane, 15), 16 * (pattern - 4))
    return w.plus(w.and_(lane, 31), 32 * (pattern - 1)) if pattern else lane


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

    column, register = w.and_(w.lane_id(), shape.size - 1), instruction.destination
    for item, addend in enumerate(c):
        total = w.constant(32, 0) if shape.total_type == "i32" else addend
        block, row = _position(w, shape, item)
        a_block = w.plus(w.and_(block, -1 << block_bits), chosen_block % (1 << block_bits)) if block_bits else block
        a_lane, b_lane = w.add(w.mul(a_block, shape.size), row), w.add(w.mul(block, shape.size), column)
        for step in range(0, LANES, shape.size * shape.blocks):
            for x, y in zip(a, b, strict=True):
                x, y = w.permute(x, w.plus(a_lane, step)), w.permute(y, _rearranged(w, w.plus(b_lane, step), pattern))
                total = w.fma(x, y, total)
        if shape.total_type == "i32":
            total = w.add(w.to_integer(total, 32, signed=True), addend)
        for word in w.words_of(total):
            w.set_whole_vector(register, word)
            register += 1
