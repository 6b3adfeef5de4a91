"""Instructions as text that LLVM's assembler reads back."""

import re
from collections.abc import Iterator

from hsapy.compiler.amdgpu.isa import instruction as isa
from hsapy.compiler.amdgpu.isa.generation import Generation
from hsapy.compiler.amdgpu.isa.instruction import AGPR, NULL, VGPR, Dpp, Instruction, Sdwa, signed
from hsapy.compiler.amdgpu.isa.signatures import registers

_NAMES = {
    **{code: str(value) for code, value in (isa.INLINE_INTEGERS | isa.INLINE_FLOATS).items()},
    **dict(enumerate(("vcc_lo", "vcc_hi"), isa.VCC)),
    **dict(enumerate(("null", "m0", "exec_lo", "exec_hi"), NULL)),
    **dict(enumerate(("src_shared_base", "src_shared_limit", "src_private_base", "src_private_limit"), 235)),
    **dict(enumerate(("src_vccz", "src_execz", "src_scc"), isa.VCCZ)),
}
_FILES = ((AGPR, "a"), (VGPR, "v"), (isa.TRAP_TEMPORARIES, "ttmp"), (0, "s"))
_BARE = ("s_endpgm", "s_barrier", "s_code_end", "s_wait_idle", "s_wakeup", "s_icache_inv", "s_set_gpr_idx_off")
_UNSUFFIXED = re.compile(r"v_(readfirstlane|swap|permlane64|(fma|mad)[am]k|pk_fmac|dot2acc|accvgpr)")
_ROW_CONTROLS = {0x10: "row_shl", 0x11: "row_shr", 0x12: "row_ror", 0x15: "", 0x16: "row_xmask"}
_FIXED_CONTROLS = {
    **{0x130: "wave_shl:1", 0x134: "wave_rol:1", 0x138: "wave_shr:1", 0x13C: "wave_ror:1"},
    **{0x140: "row_mirror", 0x141: "row_half_mirror", 0x142: "row_bcast:15", 0x143: "row_bcast:31"},
}
_PARTS = ("BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD", "RESERVED")
_RESTS = ("PAD", "SEXT", "PRESERVE", "RESERVED")


def register_name(code: int) -> str:
    return _NAMES.get(code) or next(f"{letter}{code - start}" for start, letter in _FILES if code >= start)


def _bit_list(name: str, bits: int, count: int, default: int = 0) -> list[str]:
    used = (1 << count) - 1
    return [f"{name}:[{','.join(str(bits >> i & 1) for i in range(count))}]"] if (bits ^ default) & used else []


def _dpp_words(dpp: Dpp, share_name: str) -> Iterator[str]:
    if dpp.eight:
        yield f"dpp8:[{','.join(str(dpp.control >> 3 * lane & 7) for lane in range(8))}]"
    else:
        if dpp.control < 0x100:
            yield f"quad_perm:[{','.join(str(dpp.control >> 2 * lane & 3) for lane in range(4))}]"
        elif dpp.control >> 4 in _ROW_CONTROLS:
            yield f"{_ROW_CONTROLS[dpp.control >> 4] or share_name}:{dpp.control & 15}"
        else:
            yield _FIXED_CONTROLS.get(dpp.control, f"dpp_ctrl:{dpp.control:#x}")
        yield f"row_mask:{dpp.row_mask:#x} bank_mask:{dpp.bank_mask:#x}" + " bound_ctrl:1" * dpp.zero_missing
    if dpp.fetch_inactive:
        yield "fi:1"


def _sdwa_words(instruction: Instruction, sdwa: Sdwa) -> Iterator[str]:
    if instruction.opcode.result != "mask" and not instruction.opcode.name.endswith("8"):
        yield f"dst_sel:{_PARTS[sdwa.destination]} dst_unused:UNUSED_{_RESTS[sdwa.rest]}"
    for index, part in enumerate(sdwa.sources[: len(instruction.sources)]):
        yield f"src{index}_sel:{_PARTS[part]}"


class Printer:
    def __init__(self, generation: Generation, lanes: int) -> None:
        self._generation = generation
        self._lanes = lanes
        self._memory_operands = {
            "SMEM": self._scalar_memory,
            "DS": self._group_memory,
            "FLAT": self._flat,
            "MUBUF": self._buffer,
            "MTBUF": self._buffer,
        }

    def text(self, instruction: Instruction) -> str:
        opcode, encoding = instruction.opcode, instruction.encoding
        name, modifiers = opcode.name, []
        if encoding == "MIMG" or (encoding != "SOPP" and encoding != "SOPK" and not (opcode.result or opcode.types)):
            return " ".join((name, *instruction.flags))
        if encoding in self._memory_operands:
            operands = self._memory_operands[encoding](instruction)
            modifiers = self._memory_modifiers(instruction)
        elif encoding[0] == "S":
            operands = self._scalar(instruction)
        else:
            name, operands = self._vector_name(instruction), self._arithmetic(instruction)
            modifiers = self._vector_modifiers(instruction)
        text = " ".join(filter(None, (name, ", ".join(operands), *modifiers)))
        return f"{text} :: {self.text(instruction.partner)}" if instruction.partner else text

    def _operand(self, code: int, type_name: str = "b32") -> str:
        count = registers(type_name, self._lanes)
        if code in _NAMES:
            if count == 1 and _NAMES[code].startswith("0.159"):
                return "0.15915494"
            return _NAMES[code].removesuffix("_lo") if count == 2 else _NAMES[code]
        if isa.ZERO <= code < VGPR:
            return f"reserved_{code}"
        first, letter = next((code - start, letter) for start, letter in _FILES if code >= start)
        return f"{letter}{first}" if count == 1 else f"{letter}[{first}:{first + count - 1}]"

    def _arithmetic(self, instruction: Instruction) -> list[str]:
        opcode = instruction.opcode
        operands = []
        if opcode.result and (instruction.writes_exec or not opcode.name.startswith("v_cmpx")):
            operands.append(self._half(instruction, 3, instruction.destination, opcode.result))
        if opcode.carries:
            operands.append(self._operand(instruction.carry, "mask"))
        shown = (index for index in range(len(opcode.types)) if (index, "@") not in opcode.implied)
        operands += (self._source(instruction, index) for index in shown)
        return operands[:3] if instruction.encoding == "VOPD" and opcode.meaning == "v_cndmask_b32" else operands

    def _half(self, instruction: Instruction, index: int, code: int, type_name: str) -> str:
        text = self._operand(code, type_name)
        by_name = instruction.op_sel and not instruction.encoding.startswith("VOP3")
        if (by_name or instruction.opcode.meaning.endswith(("mov_b16", "swap_b16"))) and code >= VGPR:
            return text + (".l", ".h")[instruction.op_sel >> index & 1] * type_name.endswith("16")
        return text

    def _source(self, instruction: Instruction, index: int) -> str:
        code = instruction.sources[index]
        if code == isa.LITERAL:
            text = hex(instruction.immediate if instruction.size == 4 else instruction.literal)
        else:
            text = self._half(instruction, index, code, instruction.opcode.types[index])
        if instruction.sdwa and instruction.sdwa.signed >> index & 1:
            text = f"sext({text})"
        if instruction.abs >> index & 1:
            text = f"|{text}|"
        if instruction.neg >> index & 1 and (instruction.encoding != "VOP3P" or "_mix" in instruction.opcode.name):
            text = f"neg({text})" if text[0] in "-0123456789" else f"-{text}"
        return text

    def _scalar(self, instruction: Instruction) -> list[str]:
        name, immediate = instruction.opcode.meaning, instruction.immediate
        operands = self._arithmetic(instruction)
        if name == "s_waitcnt":
            return [self._wait_counts(immediate)]
        if "branch" in name or name == "s_call_b64":
            return [*operands, str(signed(immediate, 16))]
        if "etreg" in name:
            register = f"hwreg({immediate & 63}, {immediate >> 6 & 31}, {(immediate >> 11) + 1})"
            return [*operands, register] if instruction.opcode.result else [register, *operands]
        if instruction.encoding == "SOPP":
            return [] if (name.startswith(_BARE) or name == "s_ttracedata") and not immediate else [hex(immediate)]
        if name.startswith(("s_waitcnt", "s_sendmsg", "s_version", "s_set_gpr_idx_on")):
            operands.append(hex(immediate))
        return operands

    def _wait_counts(self, immediate: int) -> str:
        counts = []
        for name, field in self._generation.wait_counters.items():
            if immediate & field != field:
                positions = (position for position in range(16) if field >> position & 1)
                counts.append(f"{name}({sum((immediate >> bit & 1) << i for i, bit in enumerate(positions))})")
        return " ".join(counts) or hex(immediate)

    def _vector_name(self, instruction: Instruction) -> str:
        name, encoding = instruction.opcode.name, instruction.encoding
        if encoding == "VOPD":
            return f"v_dual_{name[2:]}"
        if instruction.sdwa:
            return f"{name}_sdwa"
        if instruction.dpp:
            return name + ("_e64_dpp" if encoding.startswith("VOP3") else "_dpp")
        if instruction.opcode.format in ("VOP3", "VOP3P", "VINTERP") or _UNSUFFIXED.match(name):
            return name
        return name + ("_e64" if encoding == "VOP3" else "_e32")

    def _vector_modifiers(self, instruction: Instruction) -> list[str]:
        name, count = instruction.opcode.name, len(instruction.sources)
        words = []
        if instruction.encoding == "VOP3P":
            words += _bit_list("op_sel", instruction.op_sel, count)
            words += _bit_list("op_sel_hi", instruction.op_sel_hi, count, 0 if "_mix" in name else 7)
            if "_mix" not in name:
                words += _bit_list("neg_lo", instruction.neg, count) + _bit_list("neg_hi", instruction.neg_hi, count)
        elif instruction.encoding == "MAI":
            words += (f"{key}:{n}" for key, n in zip(("cbsz", "abid", "blgp"), instruction.broadcast, strict=True) if n)
        elif "_sr_" in name:
            words += _bit_list("op_sel", instruction.op_sel, 4)
        elif "permlane" in name:
            words += _bit_list("op_sel", instruction.op_sel, 2)
        elif instruction.encoding == "VOP3":
            halves = instruction.op_sel & (1 << count) - 1 | instruction.op_sel >> 3 << count
            words += _bit_list("op_sel", halves, count + 1)
        words += ("clamp" * instruction.clamp, ("", "mul:2", "mul:4", "div:2")[instruction.omod])
        if instruction.sdwa:
            words += _sdwa_words(instruction, instruction.sdwa)
        if instruction.dpp:
            words += _dpp_words(instruction.dpp, self._generation.row_share_name)
        return words

    def _data(self, instruction: Instruction) -> tuple[list[str], list[str]]:
        """What a memory instruction gives, and what it takes."""
        opcode = instruction.opcode
        gives = opcode.result and (instruction.returns or "_atomic_" not in opcode.name)
        gives = gives and not instruction.to_group
        taken = zip(instruction.sources[1:], opcode.types, strict=False)
        return (
            [self._operand(instruction.destination, opcode.result)] if gives else [],
            [self._operand(code, type_name) for code, type_name in taken],
        )

    def _optional(self, code: int, type_name: str) -> str:
        return "off" if code == NULL else self._operand(code, type_name)

    def _scalar_memory(self, instruction: Instruction) -> list[str]:
        base, _, offset = instruction.sources
        given, taken = self._data(instruction)
        if "time" in instruction.opcode.name:
            return given
        base_type = "b128" if "buffer" in instruction.opcode.name else "b64"
        last = hex(instruction.offset) if offset == NULL else self._operand(offset)
        return [*(taken or given), self._operand(base, base_type), last]

    def _group_memory(self, instruction: Instruction) -> list[str]:
        given, taken = self._data(instruction)
        if "gws" in instruction.opcode.name:
            return [self._operand(instruction.sources[0])]
        addressed = not any(word in instruction.opcode.name for word in ("addtid", "append", "consume"))
        return given + [self._operand(instruction.sources[0])] * addressed + taken

    def _flat(self, instruction: Instruction) -> list[str]:
        (address, _, base), name = instruction.sources, instruction.opcode.name
        given, taken = self._data(instruction)
        wide = "b32" if name.startswith("scratch") else "b64"
        addresses = [self._optional(address, wide if base == NULL else "b32")] * ("addtid" not in name)
        return given + addresses + taken + [self._optional(base, wide)] * (not name.startswith("flat"))

    def _buffer(self, instruction: Instruction) -> list[str]:
        address, _, resource, offset = instruction.sources
        given, taken = self._data(instruction)
        address_type = "b64" if {"idxen", "offen"} <= set(instruction.flags) else "b32"
        place = [self._optional(address, address_type), self._operand(resource, "b128"), self._operand(offset)]
        return (taken or given) + place

    def _memory_modifiers(self, instruction: Instruction) -> list[str]:
        offset = instruction.offset
        offsets = {"offset": offset}
        if "2addr" in instruction.opcode.meaning:
            offsets = {"offset0": offset & 255, "offset1": offset >> 8}
        elif instruction.encoding == "SMEM" and instruction.sources[2] == NULL:
            offsets = {}
        words = [f"format:{instruction.immediate}"] * (instruction.encoding == "MTBUF")
        words += (flag for flag in instruction.flags if flag.endswith("en"))
        words += (f"{name}:{value}" for name, value in offsets.items() if value)
        return words + [flag for flag in instruction.flags if not flag.endswith("en")]
