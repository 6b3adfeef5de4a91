"""Runs the files in `cases`: one instruction to a line, with its operands and the result that the PRM gives.

    add_u32 $s, $s=5, 7 => 12

`$s=5` is a register that holds 5, though no compiler can tell. The first register is the destination. `$h` is an
s register that holds a half. `nan` stands for any quiet NaN, and `raises N` after a result for the exception flags.
"""

import re
from pathlib import Path

import numpy as np
import pytest
from hsail_kernels import finalize, run

from hsapy.compiler.routines.floats import infinity, quiet_bit

CASES = sorted(Path(__file__).with_name("cases").glob("*.txt"))
REGISTER = re.compile(r"\$([chsdq])(?:=(\w+\([^)]*\)|[^,\s)]+))?")
MOVES = {"c": "b1", "h": "f16", "s": "b32", "d": "b64", "q": "b128"}
STORES = {"c": "u32", "h": "u16", "s": "u32", "d": "u64", "q": "b128"}
BITS = {"h": 16, "s": 32, "d": 64}
# Each adds a zero that was read from memory.
DISGUISES = {"c": "xor_b1 {0}, {0}, $c7;", "s": "xor_b32 {0}, {0}, $s9;", "d": "xor_b64 {0}, {0}, $d9;"}
DISGUISES |= {"h": DISGUISES["s"], "q": "add_pp_u64x2 {0}, {0}, $q7;"}
RECORD = np.dtype([("got", "V16"), ("wanted", "V16"), ("flags", "u4"), ("", "V12")])
START = """ld_kernarg_u64 $d8, [%out]; ld_kernarg_u64 $d9, [%zeros]; workitemabsid_u64 $d7, 0; add_u64 $d9, $d9, $d7;
    ld_global_u8 $s9, [$d9]; cvt_u64_u32 $d9, $s9; cvt_b1_u32 $c7, $s9; combine_v2_b128_b64 $q7, ($d9, $d9);"""


def register(kind, number):
    return f"${kind.replace('h', 's')}{number}"


def store(kind, offset):
    if kind == "c":
        return f"cvt_u32_b1 $s0, $c0; st_global_u32 $s0, [$d8 + {offset}];"
    return f"st_global_{STORES[kind]} {register(kind, 0)}, [$d8 + {offset}];"


def expand(instruction, wanted, offset):
    setup, kinds = [], []

    def name_register(match):
        kind, value = match.groups()
        name = register(kind, len(kinds))
        kinds.append(kind)
        if value:
            setup.append(f"mov_{MOVES[kind]} {name}, {value}; {DISGUISES[kind].format(name)}")
        return name

    instruction = REGISTER.sub(name_register, instruction)
    kind = kinds[0]
    expected = f"mov_{MOVES[kind]} {register(kind, 0)}, {wanted}; {store(kind, offset + 16)}" if wanted != "nan" else ""
    flags = f"getdetectexcept_u32 $s8; st_global_u32 $s8, [$d8 + {offset + 32}];"
    return kind, f"{' '.join(setup)} cleardetectexcept_u32 31; {instruction}; {flags} {store(kind, offset)} {expected}"


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_instructions(engine, path):
    lines = [line for line in path.read_text().splitlines() if line and not line.startswith("#")]
    cases = [re.fullmatch(r"(.*) => (.*?)(?: raises (\d+))?", line).groups() for line in lines]
    kinds, code = zip(*(expand(*case[:2], n * RECORD.itemsize) for n, case in enumerate(cases)), strict=True)
    directives = "enabledetectexceptions 31;" if any(flags for _, _, flags in cases) else ""
    body = "\n".join([directives, START, *code])
    records = np.zeros(len(cases), RECORD)
    finalized = finalize(f"prog kernel &main(kernarg_u64 %out, kernarg_u64 %zeros) {{ {body} ret; }};")
    run(engine, finalized, records, np.zeros(1, "u1"), grid=1)

    wrong = []
    for line, (_, wanted, flags), kind, record in zip(lines, cases, kinds, records, strict=True):
        got, expected = (int.from_bytes(record[field].tobytes(), "little") for field in ("got", "wanted"))
        if wanted == "nan":
            expected = got | infinity(BITS[kind]) | quiet_bit(BITS[kind])
        if got != expected or record["flags"] != int(flags or 0):
            wrong.append(f"{line}: got {got:#x}, flags {record['flags']}")
    assert not wrong
