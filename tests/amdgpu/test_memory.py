"""Every load, store and atomic of every family, against a model that works from the mnemonic alone."""

import functools
import re

import ml_dtypes
import numpy as np
import pytest
from amdgpu.arithmetic_model import join, parts, signed
from amdgpu.bench import CDNA2, CDNA3, FILLER, RDNA, RESULT, opcodes_of, run_pieces

ITEMS, SPAN = 4, 4096  # Each work-item has its own span of memory.
STEP = 16  # From one instruction's address to the next.
SAME = 0x3FC0_4120  # In all the memory of items 0 and 1, so that comparisons can succeed.
WIDTHS = {"ubyte": "u8", "sbyte": "i8", "byte": "b8", "ushort": "u16", "sshort": "i16", "short": "b16", "dword": "b32"}
WIDTHS |= {f"dwordx{count}": f"b{32 * count}" for count in (2, 3, 4, 8, 16)}
FLOATS = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}
ATOMICS = {
    "add": lambda old, a, b: old + a,
    "sub": lambda old, a, b: old - a,
    "rsub": lambda old, a, b: a - old,
    "csub": lambda old, a, b: max(old - a, 0),
    "inc": lambda old, a, b: 0 if old >= a else old + 1,
    "dec": lambda old, a, b: a if old == 0 or old > a else old - 1,
    "min": lambda old, a, b: min(old, a),
    "max": lambda old, a, b: max(old, a),
    "and": lambda old, a, b: old & a,
    "or": lambda old, a, b: old | a,
    "xor": lambda old, a, b: old ^ a,
    "mskor": lambda old, a, b: old & ~a | b,
    "wrap": lambda old, a, b: old - a if old >= a else old + b,
    "cmpst": lambda old, a, b: b if old == a else old,
    "condxchg": lambda old, a, b: join(
        [y % 2**31 if y >> 31 else x for x, y in zip(parts(old, 32, 2), parts(a, 32, 2), strict=True)], 32
    ),
    **dict.fromkeys(("cmpswap", "cmpstore"), lambda old, a, b: a if old == b else old),
    **dict.fromkeys(("swap", "storexchg", "wrxchg"), lambda old, a, b: a),
}
SPECIAL = re.compile(r".*(format|addtid|_lds_|permute|swizzle|append|consume|gws|nop|inv|_wb|time)")


def tame_words(seed, *shape):
    """Random words that are moderate numbers in every float format."""
    words = np.random.default_rng(seed).integers(0, 1 << 32, shape, "u4")
    return words & 0x81FF81FF | 0x3E003E00


DATA = tame_words(1, 4, ITEMS)  # v1 to v4.
DATA[1:, 0] = DATA[:2, 1] = SAME


class Case:
    def __init__(self, name, index, machine):
        self.name, self.machine, self.index = name, machine, index
        words = [WIDTHS.get(word, word) for word in name.split("_")]
        self.family = "s_buffer" if name.startswith("s_buffer") else words[0]
        verb = next(word for word in words[1:] if word not in ("atomic", "buffer", "pk"))
        self.pair = bool(re.search(r"2addr|(read|write|xchg)2", name))
        self.verb = re.sub(r"^[su](?=min|max)|\d.*", "", verb).replace("read", "load").replace("write", "store")
        types = [word for word in words if re.fullmatch(r"(b|i|u|f|bf)\d+", word)]
        self.type = types[-1] if types else f"{'i' if verb in ('smin', 'smax') else 'u'}{64 if 'x2' in words else 32}"
        self.size = int(self.type.lstrip("biuf")) // 8 * (2 if "pk" in words else 1)
        self.words = -(-self.size // 4)
        self.gives = (
            self.words
            * (1 + self.pair)
            * (self.verb != "store" and (self.family != "ds" or self.verb == "load" or "rtn" in words))
        )
        unit = self.size * (64 if re.search("st(ride)?64", name) else 1)
        self.offsets = [unit, 2 * unit] if self.pair else [8]

    def piece(self):
        """v10 has the item's offset, and s[80:81] the memory. Half of the cases use the other way to address."""
        scalar, other = self.family.startswith("s_") or self.family == "s", self.index % 2
        file, result, first = ("s", 32, 48) if scalar else ("v", RESULT, 64)
        lines = [f"$add v60, {STEP * self.index}, v10; v_readfirstlane_b32 s20, v60"]
        lines += (
            f"{'v_readfirstlane_b32' if scalar else 'v_mov_b32'} {file}{first + i}, v{1 + i}"
            for i in range(4)
            if self.verb != "load"
        )
        data = [f"{file}[{first}:{first + self.words * (1 + (self.verb == 'cmpswap')) - 1}]"] * (self.verb != "load")
        if (
            self.family == "ds"
            and self.verb != "load"
            and (self.pair or self.verb in ("mskor", "wrap", "cmpst", "cmpstore"))
        ):
            data.append(f"v[66:{65 + self.words}]")
        shared = data and self.gives and self.family in ("buffer", "s", "s_buffer")  # One register takes and gives.
        results = [f"{file}[{result}:{result + self.gives - 1}]"] * (self.gives > 0 and not shared)
        offset = "offset0:1 offset1:2" if self.pair else "offset:8"
        flag = ("sc0" if self.machine == CDNA3 and not scalar else "glc") * ("atomic" in self.name)
        if self.family in ("flat", "global"):
            lines.append("v_mov_b32 v63, s81; v_add_co_u32 v62, $vcc, s80, v60")
            lines.append(f"v_{'addc_co' if self.machine.cdna else 'add_co_ci'}_u32 v63, $vcc, 0, v63, $vcc")
        lines.append(f"$add v61, {STEP * self.index}, v11; s_movk_i32 s21, {STEP * self.index}")
        operands = {
            "ds": ["v60", *data],
            "flat": ["v[62:63]", *data],
            "global": ["v[62:63]", *data, "off"] if other else ["v60", *data, "s[80:81]"],
            "scratch": ["off", *data, "s21"] if other else ["v61", *data, "off"],
            "buffer": [*data, "v10", "s[12:15]", "s21 offen"],
            "s": [*data, "s[80:81]", "s20"],
            "s_buffer": [*data, "s[12:15]", "s20"],
        }[self.family]
        lines.append(f"{self.name} {', '.join(results + operands)} {offset} {flag}; s_waitcnt 0")
        if shared or scalar:
            lines += (f"v_mov_b32 v{RESULT + i}, {file}{(first if shared else result) + i}" for i in range(self.gives))
        return "; ".join(lines), self.gives

    def apply(self, memory, item):
        """Change the model's memory, and give the registers."""
        words, results = DATA[:, item].tolist(), []
        second = words[self.words :] if self.verb == "cmpswap" else words[2:]
        operands = [join(each, 32) >> 16 * ("_hi" in self.name) & (1 << 8 * self.size) - 1 for each in (words, second)]
        for index, offset in enumerate(self.offsets):
            cell = memory[item][STEP * self.index + offset :][: self.size]
            old = int.from_bytes(cell, "little")
            if self.verb != "load":
                new = operands[index] if self.verb == "store" else self.combine(old, operands[index], operands[1])
                cell[:] = parts(new, 8, self.size)
            value = signed(old, 8 * self.size) if self.type[0] == "i" else old
            if "d16" in self.name:
                value = join(
                    [value, 0 if self.machine.cdna else FILLER >> 16 * ("_hi" not in self.name)][
                        :: -1 if "_hi" in self.name else 1
                    ],
                    16,
                )
            results += parts(value, 32, self.words)
        return results[: self.gives]

    def combine(self, *numbers):
        if self.type in FLOATS:
            arrays = (np.array(parts(each, 8, self.size), "u1").view(FLOATS[self.type]) for each in numbers)
            return int.from_bytes(ATOMICS[self.verb](*arrays).tobytes(), "little")
        return ATOMICS[self.verb](*(signed(each, 8 * self.size) if self.type[0] == "i" else each for each in numbers))


def copy_loop(machine, family, label, inward):
    """Between the item's span of global memory and its group or private memory."""
    outside = "v61, v63, s[80:81]" if inward else "v63, v61, s[80:81]"
    verb = {"ds": ("ds_read_b32", "ds_write_b32") if machine.cdna else ("ds_load_b32", "ds_store_b32")}
    load, store = verb.get(family, ("scratch_$load", "scratch_$store"))
    address, rest = ("v63", "") if family == "ds" else ("v62", ", off")
    if inward:
        move = f"global_$load {outside}; s_waitcnt 0; {store} {address}, v61{rest}"
    else:
        move = f"{load} v61, {address}{rest}; s_waitcnt 0; global_$store {outside}"
    step = f"s_add_u32 s20, s20, 4; s_cmp_lt_u32 s20, {SPAN}; s_cbranch_scc1 {label}"
    return f"s_mov_b32 s20, 0; {label}: v_mov_b32 v62, s20; $add v63, s20, v10; {move}; {step}", 0


@functools.cache
def cases_of(machine, family):
    names = [name for name, opcode in opcodes_of(machine).items() if opcode.format in ("SMEM", "DS", "FLAT", "MUBUF")]
    skipped = set(opcodes_of(CDNA2)) - LATER if machine == CDNA3 else LATER if machine == CDNA2 else set()
    skipped -= {name for name in names if machine == CDNA3 and name.startswith("scratch")}
    chosen = [
        name for name in names if name.startswith(f"{family}_") and not SPECIAL.match(name) and name not in skipped
    ]
    return [Case(name, index, machine) for index, name in enumerate(chosen)]


LATER = {"flat_atomic_add_f32", "flat_atomic_pk_add_f16"}  # From gfx940 on.
FAMILIES = [
    pytest.param(machine, family, id=f"{machine}-{family}")
    for machine in (RDNA, CDNA2, CDNA3)
    for family in ("s", "ds", "flat", "global", "scratch", "buffer")
    if cases_of(machine, family)
]


@pytest.mark.parametrize(("machine", "family"), FAMILIES)
def test_accesses(engine, machine, family):
    cases = cases_of(machine, family)
    memory = tame_words(2, ITEMS, SPAN // 4)
    memory[:2] = SAME
    memory = memory.view("u1")
    model = memory.copy()
    expected = {case.name: [case.apply(model, item) for item in range(ITEMS)] for case in cases}

    resource = "s_mov_b32 s12, s80; s_mov_b32 s13, s81; s_mov_b32 s14, -1; s_mov_b32 s15, 0x31004000"
    copies = [copy_loop(machine, family, *each) for each in (("copy_in", True), ("copy_out", False))] * (
        family in ("ds", "scratch")
    )
    pieces = [(f"v_mul_u32_u24 v10, {SPAN}, v0; v_mov_b32 v11, 0; {resource}", 0), *copies[:1]]
    pieces += [*(case.piece() for case in cases), *copies[1:]]
    sizes = {"group_bytes": ITEMS * SPAN, "private_bytes": SPAN}
    results = run_pieces(engine, machine, pieces, DATA, 1 if family == "s" else ITEMS, memory, sizes)[
        1 + len(copies) // 2 :
    ]

    assert [case.name for case, got in zip(cases, results, strict=False) if got.T.tolist() != expected[case.name]] == []
    assert {cases[min(at // STEP, len(cases) - 1)].name for at in np.nonzero(memory != model)[1]} == set()
