"""The tables, the decoder and the printer against LLVM, on random encodings of every opcode."""

import functools
import random
import re
import subprocess

import pytest
from amd_toolchain import machine_options, tool

from hsapy.compiler.amdgpu.isa import rdna3_opcodes
from hsapy.compiler.amdgpu.isa.table import Table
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
    (0xC8000000, "17:9 0:9 9:8 32:9 41:8 49:7 56:8"),
    (0xD8000000, "18:8 0:16 32:8 40:8 48:8 56:8"),
    (0x7C_0000_DC000000, "16:9 0:13 13:3 32:8 40:8 55:1 56:8"),
    (0xDC000000, "16:9 0:13 13:3 32:8 40:8 48:7 55:1 56:8"),
    (0xE0000000, "18:7 0:12 12:3 32:8 40:8 48:5 54:2 56:8"),
    (0xE8000000, "15:4 0:12 12:3 19:6 32:8 40:8 48:5 54:2 56:8"),
]
TARGETS = [("gfx1100", 32, RDNA3, rdna3_opcodes)]
NOT_SAMPLED = set()
# For graphics, the global data share and the debugger.
LEFT_OUT = re.compile(r"ds_(gws|ordered|bvh|\w+gs_reg)|\w+_load_lds|s_atc|s_subvector|.* lds\b|.* tfe\b|.*sext.*dpp|.*dpp.*sext")
TRIES = 10


def random_field(chance, width):
    if width == 9 and chance.random() < 0.7:  # A source: a vector register, the literal, DPP or a constant.
        return chance.choice([256 + chance.randrange(120), 256 + chance.randrange(120), 255, 250, 233, 129, 242])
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
                size = 8 if fields[-1][0] >= 32 else 4
                yield bits.to_bytes(size, "little") + chance.choice([b"\x05\x12\x09\xf3", b"\x07\x1b\x60\x3f"])


def llvm(options, lines):
    """The text and the bytes of what it accepts, and the numbers of the lines that it refuses."""
    command = [tool("llvm-mc"), "-show-encoding", *options]
    done = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True)
    found = re.findall(r"^\s*(.*?)\s*; encoding: \[(.*)\]", done.stdout, re.MULTILINE)
    refused = {int(line) - 1 for line in re.findall(r"^<stdin>:(\d+):\d+: error", done.stderr, re.MULTILINE)}
    return [(text, bytes.fromhex(data.replace("0x", "").replace(",", ""))) for text, data in found], refused


@functools.cache
def samples(index):
    """Instructions that LLVM both disassembles and assembles, a few of each mnemonic."""
    processor, lanes, encodings, _ = TARGETS[index]
    options = machine_options(processor, lanes)
    lines = (f"[{' '.join(map(hex, data))}]" for data in random_encodings(encodings, seed=index))
    by_name = {}
    for text, _ in llvm([*options, "-disassemble"], lines)[0]:
        if "/*" not in text and not LEFT_OUT.match(text):
            by_name.setdefault(text.split()[0], {})[text] = None
    return llvm(options, (text for texts in by_name.values() for text in list(texts)[:12]))[0]


def table_names(module):
    tables = [table for table in vars(module).values() if isinstance(table, Table) and table.format != "MIMG"]
    return {table[number].name for table in tables for number in table.rows}


@pytest.mark.parametrize("index", range(len(TARGETS)))
def test_llvm_assembles_our_text_to_the_same_bytes(index):
    processor, lanes, _, generation_opcodes = TARGETS[index]
    generation = generation_of(processor)
    cases = samples(index)
    decoded = [generation.decode(data + bytes(8)) for _, data in cases]
    assert [text for (text, data), each in zip(cases, decoded, strict=True) if not each or each.size != len(data)] == []

    assert table_names(generation_opcodes) - {each.opcode.name for each in decoded} <= NOT_SAMPLED

    ours = [Printer(generation, lanes).text(each) for each in decoded]
    again, refused = llvm(machine_options(processor, lanes), ours)
    assert [(cases[line][0], ours[line]) for line in sorted(refused)] == []
    assert [(case[0], text) for case, text, back in zip(cases, ours, again, strict=True) if back[1] != case[1]] == []


def test_a_cut_instruction_is_not_decoded():
    add_literal = bytes.fromhex("ff020006 78563412")  # v_add_f32 v0, 0x12345678, v1
    assert generation_of("gfx1100").decode(add_literal).literal == 0x12345678
    assert generation_of("gfx1100").decode(add_literal[:4]) is None
