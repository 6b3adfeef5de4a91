"""The encodings of RDNA 3 (gfx110x) and RDNA 3.5 (gfx115x)."""

from hsapy.compiler.amdgpu.isa import formats
from hsapy.compiler.amdgpu.isa import rdna3_opcodes as opcodes
from hsapy.compiler.amdgpu.isa.generation import Generation, Reader
from hsapy.compiler.amdgpu.isa.instruction import EXEC, NULL, VCC, VGPR, Instruction, Opcode, signed
from hsapy.compiler.amdgpu.isa.table import Table

_SIXTEEN_BITS = frozenset(("b16", "i16", "u16", "f16"))
_HIGH_HALF = VGPR + 128
_SEGMENTS = {0: opcodes.FLAT, 1: opcodes.SCRATCH, 2: opcodes.GLOBAL}
_SCALAR_FLAGS = {"glc": 14, "dlc": 13}
_FLAT_FLAGS = {"glc": 14, "slc": 15, "dlc": 13}
_BUFFER_FLAGS = {"idxen": 55, "offen": 54, "glc": 14, "slc": 12, "dlc": 13, "tfe": 53}


def _short_vector(opcode: Opcode, bits: int) -> Instruction:
    """In VOP1, VOP2 and VOPC, the top bit of a 16-bit operand's register number picks the high half."""
    instruction = formats.vop2(opcode, bits)
    if opcode.result in _SIXTEEN_BITS or (opcode.types and opcode.types[0] in _SIXTEEN_BITS):
        operands = [*(*instruction.sources, NULL, NULL)[:3], instruction.destination]
        for index, type_name in (*enumerate(opcode.types), (3, opcode.result)):
            if type_name in _SIXTEEN_BITS and operands[index] >= _HIGH_HALF:
                operands[index] -= 128
                instruction.op_sel |= 1 << index
                instruction.modified = True
        instruction.sources, instruction.destination = tuple(operands[: len(opcode.types)]), operands[3]
    return instruction


def _vopc(bits: int) -> Instruction:
    instruction = _short_vector(opcodes.VOPC[bits >> 17 & 255], bits)
    if bits >> 24 & 1:
        instruction.destination = EXEC
    return instruction


def _vop3(bits: int) -> Instruction:
    number = bits >> 16 & 1023
    if number < 256:
        opcode = opcodes.VOPC[number]
    elif number < 512:
        opcode = opcodes.VOP2[number - 256] if number < 384 else opcodes.VOP1[number - 384]
    else:
        opcode = opcodes.VOP3[number]
    instruction = formats.vop3(opcode, bits)
    if 128 <= number < 256:
        instruction.destination = EXEC
    elif (2, "@") in opcode.implied and instruction.op_sel & 8:
        instruction.op_sel |= 4
    return instruction


def _vopd(bits: int) -> Instruction:
    def half(number: int, destination: int, fields: int) -> Instruction:
        sources = (fields & 511, VGPR + (fields >> 9 & 255), VCC)
        return formats.make(opcodes.VOPD[number], "VOPD", 8, bits, VGPR + destination, sources)

    destination = bits >> 56 & 255
    first = half(bits >> 22 & 15, destination, bits)
    first.partner = half(bits >> 17 & 31, bits >> 48 & 254 | ~destination & 1, bits >> 32)  # One even, one odd.
    first.size = max(first.size, first.partner.size)
    return first


def _smem(bits: int) -> Instruction:
    sources = (2 * (bits & 63), NULL, bits >> 57 & 127)
    instruction = formats.memory(opcodes.SMEM[bits >> 18 & 255], bits >> 6 & 127, sources, signed(bits >> 32, 21))
    return formats.set_flags(instruction, bits, _SCALAR_FLAGS)


def _flat(bits: int) -> Instruction:
    table = _SEGMENTS[bits >> 16 & 3]
    opcode = table[bits >> 18 & 127]
    has_address = bits >> 55 & 1 if table is opcodes.SCRATCH else "addtid" not in opcode.meaning
    address = VGPR + (bits >> 32 & 255) if has_address else NULL
    base = bits >> 48 & 127
    if table is opcodes.FLAT or base == EXEC + 1:
        base = NULL
    offset = bits & 0xFFF if table is opcodes.FLAT else signed(bits, 13)
    instruction = formats.memory(opcode, VGPR + (bits >> 56 & 255), (address, VGPR + (bits >> 40 & 255), base), offset)
    return formats.set_flags(instruction, bits, _FLAT_FLAGS)


def _buffer(opcode: Opcode, bits: int) -> Instruction:
    data = VGPR + (bits >> 40 & 255)
    address = VGPR + (bits >> 32 & 255) if bits >> 54 & 3 else NULL
    instruction = formats.memory(opcode, data, (address, data, 4 * (bits >> 48 & 31), bits >> 56 & 255), bits & 0xFFF)
    if opcode.format == "MTBUF":
        instruction.buffer_format = instruction.immediate = bits >> 19 & 127
    return formats.set_flags(instruction, bits, _BUFFER_FLAGS)


def _image(bits: int) -> Instruction:
    instruction = formats.memory(opcodes.MIMG[bits >> 18 & 255], NULL, (), 0)
    instruction.size += 4 * (bits & 1)  # Its addresses continue in a third word.
    return instruction


def _generation(tables: dict[str, Table]) -> Generation:
    readers: dict[str, Reader] = {
        "0": lambda bits: _short_vector(opcodes.VOP2[bits >> 25 & 63], bits),
        "0111110": _vopc,
        "0111111": lambda bits: _short_vector(opcodes.VOP1[bits >> 9 & 255], bits),
        "10": lambda bits: formats.sop2(tables["SOP2"][bits >> 23 & 127], bits),
        "1011": lambda bits: formats.sopk(opcodes.SOPK[bits >> 23 & 31], bits),
        "101111101": lambda bits: formats.sop1(tables["SOP1"][bits >> 8 & 255], bits),
        "101111110": lambda bits: formats.sop2(tables["SOPC"][bits >> 16 & 127], bits),
        "101111111": lambda bits: formats.sopp(tables["SOPP"][bits >> 16 & 127], bits),
        "110010": _vopd,
        "11001100": lambda bits: formats.vop3p(opcodes.VOP3P[bits >> 16 & 127], bits),
        "11001101": lambda bits: formats.vop3(opcodes.VINTERP[bits >> 16 & 127], bits & ~0x700),
        "110101": _vop3,
        "110110": lambda bits: formats.ds(opcodes.DS[bits >> 18 & 255], bits, gds_bit=17),
        "110111": _flat,
        "111000": lambda bits: _buffer(opcodes.MUBUF[bits >> 18 & 255], bits),
        "111010": lambda bits: _buffer(opcodes.MTBUF[bits >> 15 & 15], bits),
        "111100": _image,
        "111101": _smem,
    }
    return Generation(tables, readers, wait_counters={"vmcnt": 0xFC00, "expcnt": 0x0007, "lgkmcnt": 0x03F0})


RDNA3, RDNA3_5 = _generation(opcodes.RDNA3), _generation(opcodes.RDNA3_5)
