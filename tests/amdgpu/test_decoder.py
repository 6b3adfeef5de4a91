"""The tables, the decoder and the printer against LLVM, on random encodings of every opcode."""

import random
import re
import subprocess

import pytest
from amd_toolchain import machine_options, tool

from hsapy.compiler.amdgpu.isa.printer import Printer
from hsapy.compiler.amdgpu.isa.processors import generation_of

# For each encoding: its fixed bits, then the first bit and width of the opcode and of each other field.
VOP3_FIELDS = "0:8 8:3 11:4 15:1 32:9 41:9 50:9 59:2 61:3"
RDNA3 = [
    (0x80000000, "23:7 0:8 8:8 16:7"),
    (0xBE800000, "8:7 0:8 16:7"),
    (0xBF000000, "16:7 0:8 8:8"),
    (0xBF800000, "16:6 0:16"),
    (0xF4000000, "18:6 0:6 6:7 13:2 32:21 57:7"),
    (0x00000000, "25:6 0:9 9:8 17:8"),
    (0x7E000000, "9:7 0:9 17:8"),
    (0x7C000000, "17:8 0:9 9:8"),
    (0xD4000000, f"16:10 {VOP3_FIELDS}"),
    (0xCC000000, f"16:7 {VOP3_FIELDS}"),
    (0xCD000000, "16:3 0:8 11:4 15:1 32:9 41:9 50:9 61:3"),
    (0xC8000000, "17:9 0:9 9:8 32:9 41:8 49:7 56:8"),
    (0xD8000000, "18:8 0:16 32:8 40:8 48:8 56:8"),
    (0x7C_0000_DC000000, "16:9 0:13 13:3 32:8 40:8 55:1 56:8"),
    (0xDC000000, "16:9 0:13 13:3 32:8 40:8 48:7 55:1 56:8"),
    (0xE0000000, "18:7 0:12 12:3 32:8 40:8 48:5 54:2 56:8"),
    (0xE8000000, "15:4 0:12 12:3 19:6 32:8 40:8 48:5 54:2 56:8"),
]
CDNA = [
    *RDNA3[:4],
    (0xC0000000, "18:8 0:6 6:7 14:1 16:1 17:1 32:21 57:7"),
    *RDNA3[5:8],
    (0xD0000000, f"16:10 {VOP3_FIELDS}"),
    (0x1800_0000_D3804000, "16:7 0:8 32:9 41:9 50:9"),
    (0xD8000000, "17:8 0:16 16:1 25:1 32:8 40:8 48:8 56:8"),
    (0xDC000000, "18:7 0:12 16:2 25:1 32:8 40:8 55:1 56:8"),
    *((0xDC000000 | segment << 14, "18:7 0:13 13:1 16:2 25:1 32:8 40:8 48:7 55:1 56:8") for segment in (1, 2)),
    (0xE0000000, "18:7 0:12 12:3 15:3 32:8 40:8 48:5 55:1 56:8"),
    (0xE8000000, "15:4 0:12 12:3 19:7 32:8 40:8 48:5 55:1 56:8"),
]
# gfx1151 has all that gfx1100 has.
TARGETS = {"gfx1151": (32, RDNA3), "gfx90a": (64, CDNA), "gfx942": (64, CDNA)}
# Random fields seldom suit these.
PICKY = [
    *("v_accvgpr_mov_b32 a1, a2", "v_accvgpr_read_b32 v1, a2", "v_accvgpr_write_b32 a1, 3"),
    *(f"s_waitcnt_{counter}cnt null, 1" for counter in ("vs", "vm", "exp", "lgkm")),
    *("v_fmaak_f16 v1, v2, v3, 1.5", "v_fmamk_f16 v1, v2, 1.5, v3"),
    *("v_madak_f16 v1, v2, v3, 1.5", "v_madmk_f16 v1, v2, 1.5, v3"),
    *("ds_gws_init v2 offset:1 gds", "ds_gws_barrier v2 gds"),
]
# Those that LLVM 19 does not know for a target.
NOT_SAMPLED = {"v_dot2acc_f32_bf16", "v_swap_b16", "s_endpgm_ordered_ps_done"}
NOT_SAMPLED |= {"flat_atomic_add_f32", "flat_atomic_pk_add_f16", "v_mad_legacy_f32", "v_mac_f32", "v_mad_f32"}
# For graphics, the global data share and the debugger.
LEFT_OUT = re.compile(
    r"ds_(gws|ordered|bvh|\w+gs_reg)|s_(atc|subvector|scratch|dcache_discard|setvskip|rfe_restore|cbranch_(._fork|join))"
    r"|v_screen|buffer_(store|load)_lds"
    r"|.* tfe|s_.* offset:0x0\b|.*(lds_direct|pops_exiting|flat_scratch|xnack_mask)|(?!\w+sdwa).*sext\("
)
# LLVM 19 crashes on these when a source is no vector register.
ACCVGPR_MOVE, MATRIX_OPCODES = 0x7E00A400, range(0xD3BE0000, 0xD4000000)
TRIES = 10
LAST_WORDS = (0xF3091205, 0x3E601307, 0x04011503, 0x000D0903)  # Each is a literal, and valid as DPP or SDWA.


def random_field(chance, width):
    if width == 9 and chance.random() < 0.7:  # A source: a vector register, the literal, DPP or a constant.
        return chance.choice([256 + chance.randrange(120), 256 + chance.randrange(120), 255, 250, 249, 233, 129, 242])
    return chance.getrandbits(width) & chance.choice([-1, -4, 0x3C, 0, 0] if width > 4 else [-1, 0, 0, 0])


def random_encodings(encodings, seed):
    chance = random.Random(seed)
    for fixed, layout in encodings:
        (opcode_at, opcode_width), *fields = (map(int, field.split(":")) for field in layout.split())
        fields = [tuple(field) for field in fields]
        for opcode in range(1 << opcode_width):
            for attempt in range(len(fields) + TRIES):
                bits = fixed | opcode << opcode_at
                for index, (first, width) in enumerate(fields):
                    # Unused fields must be 0, so the first attempts set ever more sources and nothing else.
                    plain = 260 * (width == 9 and index < attempt)
                    bits |= (plain if attempt < len(fields) else random_field(chance, width)) << first
                if bits & 0xFE01FE00 == ACCVGPR_MOVE:
                    continue
                if bits & 0xFFFF0000 in MATRIX_OPCODES:
                    bits |= 256 << 32 | 256 << 41 | 256 << 50
                size = 8 if fields[-1][0] >= 32 else 4
                yield bits.to_bytes(size, "little") + chance.choice(LAST_WORDS).to_bytes(4, "little")


def llvm(options, lines):
    """The text and the bytes of what it accepts, and the numbers of the lines that it refuses."""
    command = [tool("llvm-mc"), "-show-encoding", *options]
    done = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True)
    assert done.returncode >= 0, done.stderr[-2000:]
    found = re.findall(r"^\s*(.*?)\s*; encoding: \[(.*)\]", done.stdout, re.MULTILINE)
    refused = {int(line) - 1 for line in re.findall(r"^<stdin>:(\d+):\d+: error", done.stderr, re.MULTILINE)}
    return [(text, bytes.fromhex(data.replace("0x", "").replace(",", ""))) for text, data in found], refused


def samples(processor):
    """Instructions that LLVM both disassembles and assembles, a few of each mnemonic."""
    lanes, encodings = TARGETS[processor]
    options = machine_options(processor, lanes)
    lines = (f"[{' '.join(map(hex, data))}]" for data in random_encodings(encodings, seed=processor))
    by_name = {text.split()[0]: {text: None} for text in PICKY if not text.startswith("ds_gws") or lanes == 64}
    for text, _ in llvm([*options, "-disassemble"], lines)[0]:
        if "/*" not in text and not LEFT_OUT.match(text):
            by_name.setdefault(text.split()[0], {})[text] = None
    spread = (sorted(texts, key=len)[:: 1 + len(texts) // 8] for texts in by_name.values())
    return llvm(options, (text for texts in spread for text in texts))[0]


def table_names(generation):
    tables = [table for table in generation.tables.values() if table.format != "MIMG"]
    return {table[number].name for table in tables for number in table.rows}


@pytest.mark.parametrize("processor", TARGETS)
def test_llvm_assembles_our_text_to_the_same_bytes(processor):
    lanes, _ = TARGETS[processor]
    generation = generation_of(processor)
    cases = samples(processor)
    decoded = [generation.decode(data + bytes(8)) for _, data in cases]
    assert [text for (text, data), each in zip(cases, decoded, strict=True) if not each or each.size != len(data)] == []

    assert table_names(generation) - {each.opcode.name for each in decoded} <= NOT_SAMPLED

    ours = [Printer(generation, lanes).text(each) for each in decoded]
    again, refused = llvm(machine_options(processor, lanes), ours)
    assert [(cases[line][0], ours[line]) for line in sorted(refused)] == []
    assert [(case[0], text) for case, text, back in zip(cases, ours, again, strict=True) if back[1] != case[1]] == []


def test_a_cut_instruction_is_not_decoded():
    add_literal = bytes.fromhex("ff020006 78563412")  # v_add_f32 v0, 0x12345678, v1
    assert generation_of("gfx1100").decode(add_literal).literal == 0x12345678
    assert generation_of("gfx1100").decode(add_literal[:4]) is None
