"""The frame of the vector ALU. All modifiers are applied here, around a function from sources to a result."""

from collections.abc import Callable

from hsapy.compiler.amdgpu.isa.instruction import EXEC, Instruction
from hsapy.compiler.amdgpu.registers import Later
from hsapy.compiler.amdgpu.semantics import dpp, indexing, sdwa
from hsapy.compiler.amdgpu.semantics.registry import HANDLERS, Compute, handles, names
from hsapy.compiler.amdgpu.wave import DENORMALS, DX10_CLAMP, IEEE, Wave
from hsapy.compiler.ir import Value

LANEWISE: dict[str, Compute] = {}

_FLOATS = frozenset(("f16", "f32", "f64"))
_HALVES = frozenset(("b16", "i16", "u16", "f16", "bf16"))
_PLAIN = frozenset(("b32", "i32", "u32", "f32", "b64", "i64", "u64", "f64", "mask"))
_OUTPUT_FACTORS = {1: 2.0, 2: 4.0, 3: 0.5}


def lanewise(patterns: str, compute: Compute) -> None:
    """Each source has the width of its type (24-bit ones are extended to 32), and so must the result."""
    for name in names(patterns):
        LANEWISE[name] = compute
        HANDLERS[name] = _run


def carrying(patterns: str, compute: Callable[..., tuple[Value, Later]]) -> None:
    """`compute` gives the lane mask of the second result too."""

    @handles(patterns)
    def handle(w: Wave, instruction: Instruction) -> None:
        sources, writes = read_sources(w, instruction)
        result, carry = compute(w, *sources)
        write_result(w, instruction, result, writes)
        w.set_mask(instruction.carry, lambda: w.both(carry(), writes))


def _run(w: Wave, instruction: Instruction) -> None:
    sources, writes = read_sources(w, instruction)
    result = LANEWISE[instruction.opcode.meaning](w, *sources)
    if partner := instruction.partner:  # Both halves of a dual-issue pair read before either writes.
        w.instruction = partner
        _run(w, partner)
    write_result(w, instruction, result, writes)


def read_words(w: Wave, instruction: Instruction, types: tuple[str, ...]) -> tuple[list[Value], Value]:
    """The sources as their registers hold them, and the lanes that may write their result."""
    if instruction.dpp is None:
        words = list(map(w.read, instruction.sources, types, strict=False))
        if w.mode >> indexing.INDEXED:
            words = [indexing.read_indexed(w, index, instruction.sources[index], x) for index, x in enumerate(words)]
        if instruction.sdwa:
            words[:2] = (sdwa.take(w, instruction.sdwa, index, word) for index, word in enumerate(words[:2]))
        return words, w.true
    first, writes = dpp.fetch(w, instruction.dpp, instruction.sources[0])
    if types[0].endswith("64"):
        first = w.pack(first, dpp.fetch(w, instruction.dpp, instruction.sources[0] + 1)[0])
    return [first, *map(w.read, instruction.sources[1:], types[1:], strict=False)], writes


def read_sources(w: Wave, instruction: Instruction) -> tuple[list[Value], Value]:
    words, writes = read_words(w, instruction, instruction.opcode.types)
    return modified(w, instruction, words), writes


def modified(w: Wave, instruction: Instruction, sources: list[Value]) -> list[Value]:
    """Cut each source to its type, and apply the denormal mode and its modifiers."""
    types = instruction.opcode.types
    flushes = w.mode & DENORMALS != DENORMALS and "_class_" not in instruction.opcode.meaning
    if instruction.modified or flushes or not _PLAIN.issuperset(types):
        for index, type_name in enumerate(types):
            value = sources[index]
            if type_name in _HALVES:
                value = w.half(value, instruction.op_sel >> index & 1)
            elif type_name in ("i24", "u24"):
                value = w.field(value, 0, 24, signed=type_name == "i24")
            if flushes and type_name in _FLOATS:
                value = w.flushed(value)
            if type_name != "mask" and not type_name.endswith("x2"):
                value = with_sign(w, value, instruction.abs >> index & 1, instruction.neg >> index & 1)
            sources[index] = value
    return sources


def with_sign(w: Wave, value: Value, absolute: int, negate: int) -> Value:
    value = w.fabs(value) if absolute else value
    return w.fneg(value) if negate else value


def finish_float(w: Wave, instruction: Instruction, value: Value) -> Value:
    """The output modifier, the denormal mode and the clamp. An integer's clamp is part of its operation."""
    if instruction.omod and not w.mode & IEEE and not w.keeps_denormals(value.bits, output=True):
        value = w.fadd(w.flush(w.fmul(value, _OUTPUT_FACTORS[instruction.omod])), 0.0)  # -0 becomes +0.
    value = w.flushed(value, output=True)
    if instruction.clamp:
        clamped = w.fmin(w.fmax(value, 0.0), 1.0)
        return clamped if w.mode & DX10_CLAMP else w.select(w.unordered(value, value), value, clamped)
    return value


def write_result(w: Wave, instruction: Instruction, value: Value, writes: Value) -> None:
    result, register = instruction.opcode.result, instruction.destination
    if result == "mask":
        w.set_mask(register, lambda: w.both(value, writes))
        if instruction.writes_exec:
            w.set_scalar(EXEC, w.mask_bits(register))
        return
    if result in _FLOATS:
        value = finish_float(w, instruction, value)
    write_bits(w, instruction, value, writes, instruction.op_sel >> 3)


def write_bits(w: Wave, instruction: Instruction, value: Value, writes: Value, high: int = 0) -> None:
    register = instruction.destination
    if instruction.sdwa and value.bits < 64:
        value = sdwa.give(w, instruction.sdwa, value, w.vector(register))
    elif value.bits == 16:
        value = w.with_half(register, high, value)
    if w.mode >> indexing.INDEXED + 3:
        for step, word in enumerate(w.words_of(value)):
            indexing.write_relative(w, register + step, indexing.mode_index(w), word, writes)
    elif writes is w.true:
        w.set_vector(register, value)
    else:
        w.set_vector(register, w.select(writes, value, w.read(register, f"b{value.bits}")))
