"""The encodings of CDNA 2 (gfx90a) and CDNA 3 (gfx942)."""

from hsapy.compiler.amdgpu.isa import cdna_opcodes, formats
from hsapy.compiler.amdgpu.isa.generation import Generation, Reader
from hsapy.compiler.amdgpu.isa.instruction import AGPR, M0, NULL, VCC, VGPR, Instruction, Opcode, Sdwa, signed
from hsapy.compiler.amdgpu.isa.table import Table

_SDWA = 249  # In the place of the first source.
_M0 = 124
_OFF = 127
_SEGMENTS = {0: "FLAT", 1: "SCRATCH", 2: "GLOBAL"}
_LAYOUTS = "8 16 8_8 32 16_16 10_11_11 11_11_10 10_10_10_2 2_10_10_10 8_8_8_8 32_32 16_16_16_16 32_32_32 32_32_32_32"
_NUMBERS = "unorm snorm uscaled sscaled uint sint - float"


def _register(code: int) -> int:
    return M0 if code == _M0 else code


def _renumbered(instruction: Instruction) -> Instruction:
    if _M0 in instruction.sources:
        instruction.sources = tuple(map(_register, instruction.sources))
    if instruction.destination == _M0 and instruction.opcode.result:
        instruction.destination = M0
    return instruction


def _vector(instruction: Instruction) -> Instruction:
    opcode = instruction.opcode
    if opcode.result.endswith("16"):  # Only the instructions that gfx9 added keep the other half.
        instruction.clears_rest = "legacy" in opcode.name or (opcode.format != "VOP3" and not opcode.implied)
    instruction.writes_exec = opcode.name.startswith("v_cmpx")
    if opcode.name == "v_accvgpr_mov_b32":
        instruction.destination += AGPR - VGPR
        instruction.sources = (instruction.sources[0] + AGPR - VGPR,)
    return _renumbered(instruction)


def _short_vector(opcode: Opcode, bits: int) -> Instruction:
    instruction = formats.vop2(opcode, bits)
    if instruction.sources and instruction.sources[0] == _SDWA:
        _read_sdwa(instruction, bits >> 32)
    return _vector(instruction)


def _read_sdwa(instruction: Instruction, word: int) -> None:
    sources = [VGPR + (word & 255), *instruction.sources[1:]]
    for index in range(min(len(sources), 2)):
        field = word >> 16 + 8 * index
        sources[index] -= VGPR * (field >> 7 & 1)
        instruction.neg |= (field >> 4 & 1) << index
        instruction.abs |= (field >> 5 & 1) << index
    instruction.sources, instruction.size, instruction.modified = tuple(sources), 8, True
    instruction.sdwa = Sdwa((word >> 16 & 7, word >> 24 & 7), word >> 19 & 1 | word >> 26 & 2)
    if instruction.opcode.result == "mask":
        instruction.destination = word >> 8 & 127 if word >> 15 & 1 else VCC
    else:
        instruction.sdwa = instruction.sdwa._replace(destination=word >> 8 & 7, rest=word >> 11 & 3)
        instruction.clamp, instruction.omod = word >> 13 & 1, word >> 14 & 3


def _sopc(opcode: Opcode, bits: int) -> Instruction:
    instruction = formats.sop2(opcode, bits)
    instruction.immediate = bits >> 8 & 255  # The mode of s_set_gpr_idx_on.
    return _renumbered(instruction)


def _vop3p(opcode: Opcode, bits: int) -> Instruction:
    if "mfma" not in opcode.name and "accvgpr" not in opcode.name:
        return _renumbered(formats.vop3p(opcode, bits))
    instruction = formats.three_sources(opcode, "MAI", bits)
    accumulating = [bits >> 59 & 1, bits >> 60 & 1, bits >> 15 & 1 and "smfmac" not in opcode.name]
    if "accvgpr" in opcode.name:
        accumulating, into = ["read" in opcode.name], "write" in opcode.name
    else:
        into = bool(bits >> 15 & 1)
        instruction.broadcast = bits >> 8 & 7, bits >> 11 & 15, bits >> 61 & 7
    instruction.destination += (AGPR - VGPR) * into
    moved = zip(instruction.sources, accumulating, strict=True)
    instruction.sources = tuple(code + (AGPR - VGPR) * (code >= VGPR and each) for code, each in moved)
    return _renumbered(instruction)


class Cdna(Generation):
    permute_lanes = 64
    granule_words = 512
    range_check_in_resource = False
    buffer_format_bits = 7
    row_share_name = "row_newbcast"

    def __init__(self, tables: dict[str, Table], *, third: bool) -> None:
        self._third = third
        self.scratch_in_buffers = not third
        near, streaming, far = ("sc0", "nt", "sc1") if third else ("glc", "slc", "scc")
        self._flat_flags = {near: 16, streaming: 17, far: 25} | ({} if third else {"lds": 13})
        self._buffer_flags = {"idxen": 13, "offen": 12, near: 14, streaming: 17, far: 15, "lds": 16}
        self._typed_flags = {"idxen": 13, "offen": 12, near: 14, streaming: 54, far: 53}
        readers: dict[str, Reader] = {
            "0": lambda bits: _short_vector(tables["VOP2"][bits >> 25 & 63], bits),
            "0111110": lambda bits: _short_vector(tables["VOPC"][bits >> 17 & 255], bits),
            "0111111": lambda bits: _short_vector(tables["VOP1"][bits >> 9 & 255], bits),
            "10": lambda bits: _renumbered(formats.sop2(tables["SOP2"][bits >> 23 & 127], bits)),
            "1011": lambda bits: _renumbered(formats.sopk(tables["SOPK"][bits >> 23 & 31], bits)),
            "101111101": lambda bits: _renumbered(formats.sop1(tables["SOP1"][bits >> 8 & 255], bits)),
            "101111110": lambda bits: _sopc(tables["SOPC"][bits >> 16 & 127], bits),
            "101111111": lambda bits: formats.sopp(tables["SOPP"][bits >> 16 & 127], bits),
            "110000": self._smem,
            "110100": self._vop3,
            "110100111": lambda bits: _vop3p(tables["VOP3P"][bits >> 16 & 127], bits),
            "110110": lambda bits: _in_file(formats.ds(tables["DS"][bits >> 17 & 255], bits, 16), bits >> 25),
            "110111": self._flat,
            "111000": lambda bits: _buffer(tables["MUBUF"][bits >> 18 & 127], bits, self._buffer_flags),
            "111010": lambda bits: _buffer(tables["MTBUF"][bits >> 15 & 15], bits, self._typed_flags),
        }
        super().__init__(tables, readers, wait_counters={"vmcnt": 0xC00F, "expcnt": 0x0070, "lgkmcnt": 0x0F00})

    def buffer_formats(self) -> dict[int, str]:
        valid = super().buffer_formats().values()
        named = (
            (layout_number << 3 | number, f"{layout}_{numbers}")
            for layout_number, layout in enumerate(_LAYOUTS.split(), 1)
            for number, numbers in enumerate(_NUMBERS.split())
        )
        return {number: name for number, name in named if name in valid}

    def _vop3(self, bits: int) -> Instruction:
        number = bits >> 16 & 1023
        name, first = next(
            each for each in (("VOP3", 448), ("VOP1", 320), ("VOP2", 256), ("VOPC", 0)) if number >= each[1]
        )
        return _vector(formats.vop3(self.tables[name][number - first * (name != "VOP3")], bits))

    def _smem(self, bits: int) -> Instruction:
        immediate, data = bits >> 17 & 1, _register(bits >> 6 & 127)
        extra = NULL if immediate else _register(bits >> 32 & 127)
        if bits >> 14 & 1:
            extra = _register(bits >> 57 & 127)
        opcode = self.tables["SMEM"][bits >> 18 & 255]
        instruction = formats.memory(opcode, data, (2 * (bits & 63), data, extra), signed(bits >> 32, 21) * immediate)
        return formats.set_flags(instruction, bits, {"glc": 16})

    def _flat(self, bits: int) -> Instruction:
        segment = _SEGMENTS[bits >> 14 & 3]
        base = NULL if segment == "FLAT" or bits >> 48 & 127 == _OFF else _register(bits >> 48 & 127)
        has_address = segment != "SCRATCH" or (bits >> 13 & 1 if self._third else base == NULL)
        sources = (VGPR + (bits >> 32 & 255) if has_address else NULL, VGPR + (bits >> 40 & 255), base)
        offset = bits & 0xFFF if segment == "FLAT" else signed(bits, 13)
        instruction = formats.memory(self.tables[segment][bits >> 18 & 127], VGPR + (bits >> 56 & 255), sources, offset)
        return _in_file(formats.set_flags(instruction, bits, self._flat_flags), bits >> 55)


def _buffer(opcode: Opcode, bits: int, flags: dict[str, int]) -> Instruction:
    data = VGPR + (bits >> 40 & 255)
    address = VGPR + (bits >> 32 & 255) if bits >> 12 & 3 else NULL
    sources = (address, data, 4 * (bits >> 48 & 31), _register(bits >> 56 & 255))
    instruction = formats.memory(opcode, data, sources, bits & 0xFFF)
    if opcode.format == "MTBUF":
        instruction.buffer_format = bits >> 16 & 0x78 | bits >> 23 & 7  # In the order that a resource has.
        instruction.immediate = bits >> 19 & 127
    return _in_file(formats.set_flags(instruction, bits, flags), bits >> 55)


def _in_file(instruction: Instruction, accumulating: int) -> Instruction:
    """Move the data of a memory instruction to the accumulation registers if the lowest bit says so."""
    instruction.clears_rest = True  # With ECC, which is always on, a d16 load writes the whole register.
    if accumulating & 1:
        address, *rest = instruction.sources
        instruction.sources = (address, *(code + (AGPR - VGPR) * (code >= VGPR) for code in rest))
        instruction.destination += (AGPR - VGPR) * (instruction.destination >= VGPR)
    return instruction


CDNA2 = Cdna(cdna_opcodes.CDNA2, third=False)
CDNA3 = Cdna(cdna_opcodes.CDNA3, third=True)
