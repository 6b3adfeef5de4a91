"""Runs many short pieces of assembly in one kernel, and gives back the registers that each leaves.

Every piece starts with row n of the inputs in vn (from v1), the work-item's number in v0, and FILLER in its
results, which are v100 onward. It may use s10 to s79 and v60 to v99, and EXEC is restored after it.
"""

import re
from typing import NamedTuple

import numpy as np
from amd_toolchain import KEEP_DENORMALS, assemble, kernel_text, launch

from hsapy.compiler.amdgpu.isa.processors import generation_of

FILLER = 0x5EED_C0DE
RESULT = 100


class Machine(NamedTuple):
    processor: str
    lanes: int

    def __str__(self):
        return f"{self.processor}-{self.lanes}"

    @property
    def cdna(self):
        return self.processor.startswith("gfx9")

    def spell(self, text):
        """$exec, $vcc, $sN and $b (b32 or b64) are as wide as the wave. $load, $store and $add are for words."""
        wide = self.lanes == 64
        text = re.sub(r"\$s(\d+)", lambda m: f"s[{m[1]}:{int(m[1]) + 1}]" if wide else f"s{m[1]}", text)
        text = re.sub(r"\$(exec|vcc)", r"\1" if wide else r"\1_lo", text).replace("$b", f"b{self.lanes}")
        word = "dword" if self.cdna else "b32"
        text = re.sub(r"\$(load|store)", rf"\1_{word}", text)
        return text.replace("$add", "v_add_u32" if self.cdna else "v_add_nc_u32").replace(";", "\n")


RDNA, RDNA_WIDE, RDNA_3_5 = Machine("gfx1100", 32), Machine("gfx1100", 64), Machine("gfx1151", 32)
CDNA2, CDNA3 = Machine("gfx90a", 64), Machine("gfx942", 64)


def run_pieces(engine, machine, pieces, inputs, group=None, extra=0, launch_options=None, **directives):
    """A piece is its text and its count of results. Gives an array of results by items for each.

    `extra` is a number or an array whose address the pieces find in s[80:81].
    """
    inputs = np.ascontiguousarray(inputs, "u4")
    rows, items = inputs.shape
    group = group or machine.lanes
    step = f"$add v201, {4 * items}, v201"
    lines = [
        "s_load_dwordx4 s[84:87], s[0:1], 0; s_load_dwordx2 s[80:81], s[0:1], 16; s_waitcnt 0",
        f"s_mul_i32 s2, s2, {group}; $add v0, s2, v0; s_mov_$b $s82, $exec; v_lshlrev_b32 v201, 2, v0",
        *(f"global_$load v{row}, v201, s[84:85]; {step}" for row in range(1, rows + 1)),
        "s_waitcnt 0; v_lshlrev_b32 v201, 2, v0",
    ]
    for text, count in pieces:
        results = range(RESULT, RESULT + count)
        lines += [*(f"v_mov_b32 v{register}, {FILLER}" for register in results), text, "s_waitcnt 0"]
        lines += ["s_mov_$b $exec, $s82"] * bool(re.search("exec|cmpx", text))
        lines += (f"global_$store v201, v{register}, s[86:87]; {step}" for register in results)
    text = kernel_text("pieces", machine.spell("\n".join(lines)), *machine, **KEEP_DENORMALS | directives)
    outputs = np.zeros((sum(count for _, count in pieces), items), "u4")
    extra = extra if isinstance(extra, np.ndarray) else np.uint64(extra)
    launch(
        engine,
        assemble(text, *machine),
        "pieces",
        inputs,
        outputs,
        extra,
        grid=items,
        group=group,
        **launch_options or {},
    )
    return np.split(outputs, np.cumsum([count for _, count in pieces])[:-1])


def random_words(seed, rows, items):
    return np.random.default_rng(seed).integers(0, 1 << 32, (rows, items), "u4")


def opcodes_of(machine):
    tables = generation_of(machine.processor).tables.values()
    return {table[number].name: table[number] for table in tables if table.format != "VOPD" for number in table.rows}
