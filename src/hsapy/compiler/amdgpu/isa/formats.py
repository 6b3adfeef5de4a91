"""The fields of the encodings that all generations lay out alike.

A reader takes an opcode and the instruction's bits: twelve bytes as one little-endian number, of which it uses
the first `size`.
"""

from hsapy.compiler.amdgpu.isa.instruction import LITERAL, NULL, VCC, VGPR, Dpp, Instruction, Opcode, signed

DPP16, DPP8, DPP8_FETCHING = 250, 233, 234  # In the place of the first source.
_DPP_MARKS = frozenset((DPP16, DPP8, DPP8_FETCHING))
_SCALAR_RESULTS = ("v_readfirstlane_b32", "v_readlane_b32")


def make(opcode: Opcode, encoding: str, size: int, bits: int, destination: int, fields: tuple[int, ...]) -> Instruction:
    """An arithmetic instruction, with its implied sources and the literal or DPP word that follows `size` bytes."""
    sources = fields
    for index, role in opcode.implied:
        sources = (*sources[:index], destination if role == "@" else LITERAL, *sources[index:])
    sources = sources[: len(opcode.types)]
    instruction = Instruction(opcode, destination if opcode.result else NULL, sources)
    instruction.encoding = encoding
    if LITERAL in sources:
        instruction.literal = bits >> 8 * size & 0xFFFFFFFF
        size += 4
    elif sources and sources[0] in _DPP_MARKS and encoding[0] == "V":
        _read_dpp(instruction, bits >> 8 * size)
        size += 4
    instruction.size = size
    return instruction


def _read_dpp(instruction: Instruction, word: int) -> None:
    mark, *others = instruction.sources
    instruction.sources = (VGPR + (word & 255), *others)
    instruction.modified = True
    if mark != DPP16:
        instruction.dpp = Dpp(word >> 8 & 0xFFFFFF, eight=True, fetch_inactive=mark == DPP8_FETCHING)
        return
    fetch_inactive, zero_missing = bool(word >> 18 & 1), bool(word >> 19 & 1)
    instruction.dpp = Dpp(word >> 8 & 511, False, fetch_inactive, zero_missing, word >> 28 & 15, word >> 24 & 15)
    instruction.neg = word >> 20 & 1 | word >> 21 & 2
    instruction.abs = word >> 21 & 1 | word >> 22 & 2


def sop1(opcode: Opcode, bits: int) -> Instruction:
    instruction = make(opcode, "SOP1", 4, bits, bits >> 16 & 127, (bits & 255,))
    instruction.immediate = bits & 255  # The message of s_sendmsg_rtn.
    return instruction


def sop2(opcode: Opcode, bits: int) -> Instruction:
    """SOPC too."""
    return make(opcode, "SOP2", 4, bits, bits >> 16 & 127, (bits & 255, bits >> 8 & 255))


def sopk(opcode: Opcode, bits: int) -> Instruction:
    register = bits >> 16 & 127
    instruction = make(opcode, "SOPK", 4, bits, register, (register,))
    instruction.immediate = bits & 0xFFFF
    if LITERAL in instruction.sources and opcode.meaning != "s_setreg_imm32_b32":
        instruction.size = 4
        instruction.literal = bits & 0xFFFF if opcode.types[0] == "u32" else signed(bits, 16) & 0xFFFFFFFF
    return instruction


def sopp(opcode: Opcode, bits: int) -> Instruction:
    instruction = make(opcode, "SOPP", 4, bits, NULL, ())
    instruction.immediate = bits & 0xFFFF
    return instruction


def _vector_destination(opcode: Opcode, field: int) -> int:
    return field if opcode.result == "mask" or opcode.meaning in _SCALAR_RESULTS else VGPR + field


def vop2(opcode: Opcode, bits: int) -> Instruction:
    """VOP1 and VOPC too. Lane masks are in VCC."""
    destination = VCC if opcode.result == "mask" else _vector_destination(opcode, bits >> 17 & 255)
    instruction = make(opcode, opcode.format, 4, bits, destination, (bits & 511, VGPR + (bits >> 9 & 255), VCC))
    if opcode.carries:
        instruction.carry = VCC
    return instruction


def three_sources(opcode: Opcode, encoding: str, bits: int) -> Instruction:
    fields = (bits >> 32 & 511, bits >> 41 & 511, bits >> 50 & 511)
    return make(opcode, encoding, 8, bits, _vector_destination(opcode, bits & 255), fields)


def vop3(opcode: Opcode, bits: int) -> Instruction:
    instruction = three_sources(opcode, "VOP3", bits)
    if opcode.carries:
        instruction.carry = bits >> 8 & 127
        bits &= ~0x7F00
    if instruction.modified or bits & 0xF8000000_0000FF00:
        instruction.modified = True
        instruction.abs, instruction.op_sel, instruction.clamp = bits >> 8 & 7, bits >> 11 & 15, bits >> 15 & 1
        instruction.omod, instruction.neg = bits >> 59 & 3, bits >> 61 & 7
    return instruction


def vop3p(opcode: Opcode, bits: int) -> Instruction:
    instruction = three_sources(opcode, "VOP3P", bits)
    instruction.modified = True
    instruction.neg, instruction.op_sel, instruction.clamp = bits >> 61 & 7, bits >> 11 & 7, bits >> 15 & 1
    instruction.op_sel_hi = bits >> 59 & 3 | bits >> 12 & 4
    if "_mix" in opcode.meaning:
        instruction.abs = bits >> 8 & 7
    else:
        instruction.abs, instruction.neg_hi = 0, bits >> 8 & 7
    return instruction


def memory(opcode: Opcode, destination: int, sources: tuple[int, ...], offset: int) -> Instruction:
    instruction = Instruction(opcode, destination if opcode.result else NULL, sources)
    instruction.encoding = opcode.format
    instruction.size = 8
    instruction.offset = offset
    return instruction


def set_flags(instruction: Instruction, bits: int, positions: dict[str, int]) -> Instruction:
    """Name the one-bit fields of a memory instruction that are set."""
    instruction.flags = flags = tuple([name for name, position in positions.items() if bits >> position & 1])
    instruction.returns = "glc" in flags or "sc0" in flags
    instruction.coherent = instruction.returns or "sc1" in flags or "scc" in flags
    return instruction


def ds(opcode: Opcode, bits: int, gds_bit: int) -> Instruction:
    sources = (VGPR + (bits >> 32 & 255), VGPR + (bits >> 40 & 255), VGPR + (bits >> 48 & 255))
    instruction = memory(opcode, VGPR + (bits >> 56 & 255), sources, bits & 0xFFFF)
    instruction.returns = bool(opcode.result)
    if bits >> gds_bit & 1:
        instruction.flags = ("gds",)
    return instruction
