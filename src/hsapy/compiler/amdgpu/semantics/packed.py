"""Instructions on registers that hold several elements: pairs of halves, mixed precision and dot products."""

from functools import partial, reduce

from hsapy.compiler.amdgpu.isa.instruction import Instruction
from hsapy.compiler.amdgpu.semantics import floating, integer
from hsapy.compiler.amdgpu.semantics.registry import handles, names
from hsapy.compiler.amdgpu.semantics.vector import (
    LANEWISE,
    finish_float,
    lanewise,
    read_words,
    with_sign,
    write_bits,
)
from hsapy.compiler.amdgpu.wave import Wave
from hsapy.compiler.ir import Value


def _halves(w: Wave, word: Value, index: int) -> list[Value]:
    """What source `index` gives to the low and to the high operation."""
    instruction = w.instruction
    if instruction.encoding == "VOP3P":
        choices = [(instruction.op_sel, 0, instruction.neg), (instruction.op_sel_hi, 0, instruction.neg_hi)]
    else:
        choices = [(high, instruction.abs, instruction.neg) for high in (0, 7)]
    return [
        with_sign(w, w.half(word, high >> index & 1), absolute >> index & 1, negate >> index & 1)
        for high, absolute, negate in choices
    ]


def _pairwise(meaning: str, w: Wave, instruction: Instruction) -> None:
    words, writes = read_words(w, instruction, instruction.opcode.types)
    compute, results = LANEWISE[meaning], []
    for sources in zip(*(_halves(w, word, index) for index, word in enumerate(words)), strict=True):
        if meaning.endswith(("_f16", "_f32")):
            results.append(finish_float(w, instruction, compute(w, *map(w.flushed, sources))))
        else:
            results.append(compute(w, *sources))
    write_bits(w, instruction, w.pack(*results), writes)


@handles("v_pk_mov_b32")
def _move_pair(w: Wave, instruction: Instruction) -> None:
    pairs, writes = read_words(w, instruction, instruction.opcode.types)
    words = (w.half(pair, instruction.op_sel >> index & 1) for index, pair in enumerate(pairs))
    write_bits(w, instruction, w.pack(*words), writes)


@handles("v_fma_mix_f32 v_fma_mix{lo,hi}_f16")
def _mixed_fma(w: Wave, instruction: Instruction) -> None:
    types = tuple("f16" if instruction.op_sel_hi >> index & 1 else "f32" for index in range(3))
    words, writes = read_words(w, instruction, types)
    sources = []
    for index, (word, type_name) in enumerate(zip(words, types, strict=True)):
        value = w.fconvert(w.flushed(w.half(word, instruction.op_sel >> index & 1) if type_name == "f16" else word), 32)
        sources.append(with_sign(w, value, instruction.abs >> index & 1, instruction.neg >> index & 1))
    result = floating.fma(w, *sources)
    if instruction.opcode.result == "f16":
        result = floating.narrow(w, result, 16)
    write_bits(w, instruction, finish_float(w, instruction, result), writes, "hi" in instruction.opcode.meaning)


def widen(w: Wave, half: Value, type_name: str) -> Value:
    """An f16 or bf16 as f32."""
    return w.pack(0, half) if type_name.startswith("bf") else w.fconvert(half, 32)


def shorten(w: Wave, value: Value, type_name: str) -> Value:
    """An f32 as the nearest f16 or bf16."""
    if not type_name.startswith("bf"):
        return w.fconvert(value, 16)
    nearest = w.add(value, w.add(w.field(value, 16, 1), 0x7FFF))
    return w.high(w.select(w.unordered(value, value), 0x7FC00000, nearest))


def _float_dot(w: Wave, a: Value, b: Value, total: Value) -> Value:
    """Each product is added in f32, low pair first."""
    result, elements = w.instruction.opcode.result, w.instruction.opcode.types[0]
    total = total if result == "f32" else widen(w, total, result)
    for x, y in zip(_halves(w, a, 0), _halves(w, b, 1), strict=True):
        total = w.fma(widen(w, x, elements), widen(w, y, elements), total)
    return total if result == "f32" else shorten(w, total, result)


def small_integers(w: Wave, word: Value, width: int, signed: bool) -> list[Value]:
    """The elements as f32, as a matrix product takes them."""
    return [w.to_float(w.field(word, offset, width, signed=signed), 32, signed=True) for offset in range(0, 32, width)]


def _integer_products(w: Wave, a: Value, b: Value, width: int, signs: int) -> Value:
    """The sum of the products of the elements. Bits 0 and 1 of `signs` say whether `a` and `b` are signed."""
    if width == 8:
        return (w.udot, w.sudot, w.sudot, w.sdot)[signs & 3](*((b, a) if signs & 2 else (a, b)))
    pairs = (
        [w.field(word, offset, width, signed=bool(signs >> index & 1)) for index, word in enumerate((a, b))]
        for offset in range(0, 32, width)
    )
    return reduce(w.add, (w.mul(*pair) for pair in pairs))


def _integer_dot(width: int, w: Wave, instruction: Instruction) -> None:
    (a, b, total), writes = read_words(w, instruction, instruction.opcode.types)
    meaning = instruction.opcode.meaning
    signs = instruction.neg if "_iu" in meaning else 3 * ("_i32" in meaning)
    write_bits(w, instruction, integer.clamping_add(w, _integer_products(w, a, b, width, signs), total), writes)


for _name in names("{add,sub}_{i,u}16"):
    handles(f"v_pk_{_name}")(partial(_pairwise, f"v_{_name.replace('_', '_nc_')}"))
for _name in names(
    "{mad,min,max}_{i,u}16 mul_lo_u16 {lshl,lshr}rev_b16 ashrrev_i16 {add,mul,fma,fmac,min,max}_f{16,32}"
):
    handles(f"v_pk_{_name}")(partial(_pairwise, f"v_{_name}"))
lanewise("v_dot2{,acc}_f32_{f16,bf16} v_dot2_{f16_f16,bf16_bf16}", _float_dot)
handles("v_dot2{,acc}_{i32_i16,u32_u16}")(partial(_integer_dot, 16))
handles("v_dot4{,acc}_{i32_iu8,i32_i8,u32_u8}")(partial(_integer_dot, 8))
handles("v_dot8{,acc}_{i32_iu4,i32_i4,u32_u4}")(partial(_integer_dot, 4))
