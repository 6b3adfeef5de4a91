"""Every scalar and vector arithmetic instruction against its model, on edge cases and random values."""

import functools
import inspect
import re

import gmpy2
import ml_dtypes
import numpy as np
import pytest
from amdgpu.arithmetic_model import MODELS, ULPS, flush, join, parts, signed, to_format
from amdgpu.bench import CDNA2, CDNA3, FILLER, RDNA, RDNA_3_5, RDNA_WIDE, RESULT, opcodes_of, run_pieces

from hsapy.compiler.amdgpu.isa.signatures import registers

ITEMS = 64
FLOATS = {"f16": np.float16, "f32": np.float32, "f64": np.float64, "bf16": ml_dtypes.bfloat16}
POOLS = ("int", "f16", "bf16", "f32", "f64")  # Each has three sources, of two registers each.
LITERAL = 0x4123C456
ROUNDINGS = (gmpy2.RoundToNearest, gmpy2.RoundUp, gmpy2.RoundDown, gmpy2.RoundToZero)


def make_inputs():
    chance = np.random.default_rng(4)
    edges = [
        0,
        1,
        2,
        31,
        32,
        0x7FFF,
        0x8000,
        0x50003,
        0x090C0A0D,
        0x01070B04,
        0x7FFFFFFF,
        0x80000000,
        2**32 - 1,
        2**32 - 3,
    ]
    rows = []
    for pool in POOLS:
        for _ in range(3):
            if pool == "int":
                words = chance.integers(0, 1 << 32, (ITEMS, 2), "u4")
                rows += list(np.where(chance.random(words.shape) < 0.5, words, chance.choice(edges, words.shape)).T)
                continue
            kind = FLOATS[pool]
            info, shape = ml_dtypes.finfo(kind), (ITEMS, 8 // np.dtype(kind).itemsize)
            special = [0, 0.5, 1, 1.5, 2.5, 300, 4e4, np.inf, np.nan, info.max, info.tiny, info.smallest_subnormal * 3]
            usual = np.exp2(chance.uniform(-6, 9, shape))
            values = np.where(chance.random(shape) < 0.6, usual, chance.choice(np.array(special, "f8"), shape))
            rows += list((values * chance.choice([-1, 1], shape)).astype(kind).view("u4").T)
    inputs = np.array(rows, "u4")
    for source in range(2, len(inputs), 6):  # Equal sources, for the comparisons.
        inputs[source : source + 2, :6] = inputs[source - 2 : source, :6]
    return inputs


INPUTS = make_inputs()
FLAG = INPUTS[0] & 1  # SCC, or the mask that is read.


def decode(type_name, bits):
    element, _, count = type_name.partition("x")
    width = int(element.lstrip("biuf"))
    if count:
        return [decode(element, part) for part in parts(bits, width, int(count))]
    bits %= 1 << width
    if element in FLOATS:
        return gmpy2.mpfr(float(np.array(bits, f"u{width // 8}").view(FLOATS[element])))
    return signed(bits, width) if element[0] == "i" else bits


def agree(type_name, got, expected, ulps, mode):
    if isinstance(expected, list):
        element = type_name.partition("x")[0] if "x" in type_name else {"b32": "f16", "b64": "f32"}[type_name]
        pieces = parts(got, int(element[1:]), 2)
        return all(agree(element, *pair, ulps, mode) for pair in zip(pieces, expected, strict=True))
    width = int(type_name.lstrip("biuf"))
    if type_name not in FLOATS:
        return got == expected % (1 << width)
    rounding, flushes = mode
    expected = to_format(gmpy2.mpfr(expected), 32 if type_name == "bf16" else width, ROUNDINGS[rounding])
    expected, value = flush(expected, width) if flushes else expected, decode(type_name, got)
    if gmpy2.is_nan(expected) or (ulps and expected == 0):
        return gmpy2.is_nan(value) if gmpy2.is_nan(expected) else value == 0
    return abs(got - int(np.array(float(expected)).astype(FLOATS[type_name]).view(f"u{width // 8}"))) <= ulps


class Case:
    """One instruction, with operands from the pools."""

    def __init__(self, opcode, machine):
        self.opcode, self.machine = opcode, machine
        self.scalar = opcode.name.startswith("s_")
        self.words = 0 if opcode.result in ("", "mask") else registers(opcode.result, machine.lanes)
        self.lines, self.sources = [], []
        operands = [self.source(index, type_name) for index, type_name in enumerate(opcode.types)]
        results = [self.registers("s" if self.scalar else "v", 20 if self.scalar else RESULT, self.words)] * bool(
            self.words
        )
        writes_mask = opcode.carries or opcode.result == "mask"
        results += ["$s30"] * (writes_mask and (machine.cdna or "cmpx" not in opcode.name))
        if "mask" in opcode.types or self.scalar:
            self.lines.append(
                "v_and_b32 v60, 1, v1; v_cmp_eq_u32 $s32, 1, v60" + "; s_and_$b $s32, $s32, $s32" * self.scalar
            )
        self.lines.append(f"{opcode.name} {', '.join(results + [each for each in operands if each])}")
        if self.scalar:
            self.lines += (f"v_mov_b32 v{RESULT + word}, s{20 + word}" for word in range(self.words))
            self.lines.append("s_cselect_$b $s30, -1, 0")
        if "cmpx" in opcode.name:
            self.lines.append("s_mov_$b $s30, $exec; s_mov_$b $exec, $s82")
        self.has_flag = self.scalar or writes_mask
        self.lines += [f"v_cndmask_b32 v{RESULT + self.words}, 0, 1, $s30"] * self.has_flag

    def registers(self, file, first, count):
        if self.opcode.name == "v_mov_b16":
            return f"v{first}.l"
        return f"{file}[{first}:{first + count - 1}]"

    def source(self, index, type_name):
        """Its text, if it has any."""
        role, element = dict(self.opcode.implied).get(index), type_name.partition("x")[0]
        if type_name == "mask":
            self.sources.append(FLAG.tolist())
            return "$s32"
        if role == "#":
            short = self.opcode.format == "SOPK" or type_name == "f16"
            literal = LITERAL & 0xFFFF if short else LITERAL
            self.sources.append([decode(type_name, signed(literal, 16) if type_name == "i32" else literal)] * ITEMS)
            return hex(literal)
        count = registers(type_name, self.machine.lanes)
        row = 0 if count > 2 else 6 * POOLS.index(element if element in FLOATS else "int") + 2 * index
        self.sources.append([decode(type_name, join(item, 32)) for item in INPUTS[row : row + count].T.tolist()])
        file, first = (
            ("s", 20 if role else 40 + 2 * index) if self.scalar else ("v", RESULT if role else 60 + 4 * (index + 1))
        )
        move = "v_readfirstlane_b32" if self.scalar else "v_mov_b32"
        self.lines += (f"{move} {file}{first + word}, v{1 + row + word}" for word in range(count))
        self.old = INPUTS[row] if role else None
        return None if role else self.registers(file, first, count)

    def piece(self):
        return "; ".join(self.lines), self.words + self.has_flag

    def errors(self, outputs, mode=(0, False)):
        name, result_type = self.opcode.name, self.opcode.result
        function = MODELS[name]
        wanted = inspect.signature(function).parameters
        width = int(re.search(r"\d+", self.opcode.types[0])[0])
        for item, (sources, words) in enumerate(zip(zip(*self.sources, strict=True), outputs.T.tolist(), strict=True)):
            known = {"bits": width, "scc": int(FLAG[item]), "lane": item % self.machine.lanes}
            if mode[1]:
                sources = [
                    flush(x, int(kind[1:])) if kind in FLOATS else x
                    for x, kind in zip(sources, self.opcode.types, strict=True)
                ]
            with gmpy2.context(precision=2300, round=ROUNDINGS[mode[0]]):
                expected = function(*sources, **{key: known[key] for key in known if key in wanted})
                value, flag = (
                    expected if isinstance(expected, tuple) else (expected, FLAG[item] if self.words else expected)
                )
                right = not self.has_flag or words[-1] == flag
                if self.words:
                    got = join(words[: self.words], 32)
                    if result_type.endswith("16"):
                        got, other = parts(got, 16)[:: -1 if "mixhi" in name else 1]
                        right = right and other == self.other_half(item)
                    right = right and agree(result_type, got, value, ULPS[name], mode)
            if not right:
                yield f"{name}{sources} gave {list(map(hex, words))}"
                return

    def other_half(self, item):
        """RDNA keeps it. Of CDNA's instructions, those that gfx8 had as VOP1 or VOP2 clear it, but for the mads."""
        name = self.opcode.name
        keeps = re.search(r"mad(?!_legacy)|mac|fma(?!_legacy)|3_|fixup_f|(add|sub)_i16|_pk_[fb][pf]8", name)
        if self.scalar or (self.machine.cdna and not keeps):
            return 0
        return FILLER & 0xFFFF if "mixhi" in name else int(FILLER if self.old is None else self.old[item]) >> 16


def new_names(machine, *earlier):
    """Those with a model, less those that an earlier machine runs alike."""
    seen = {name for each in earlier for name in opcodes_of(each)}
    return [name for name in opcodes_of(machine) if name in MODELS and name not in seen]


WIDE_NAMES = [name for name in new_names(RDNA) if re.search(r"_co_|cndmask|mbcnt|cmpx?_lt|mad_u64|s_addc", name)]
NAMES = {
    RDNA: [name for name in new_names(RDNA) if name != "v_dot2acc_f32_bf16"],
    RDNA_WIDE: WIDE_NAMES,
    RDNA_3_5: new_names(RDNA_3_5, RDNA),
    CDNA2: new_names(CDNA2),
    CDNA3: new_names(CDNA3, CDNA2),
}
BATCHES = [
    pytest.param(machine, batch, id=f"{machine}-{batch[0]}")
    for machine, names in NAMES.items()
    for file in "sv"
    for chosen in [[name for name in names if name[0] == file]]
    for batch in (tuple(chosen[first : first + 100]) for first in range(0, len(chosen), 100))
]


@functools.cache
def cases_of(machine, names):
    opcodes = opcodes_of(machine)
    return [Case(opcodes[name], machine) for name in names]


@functools.cache
def errors_of(case, outputs, mode):
    """Engines mostly agree, and then the model runs once."""
    return list(case.errors(np.frombuffer(outputs, "u4").reshape(-1, ITEMS), mode))


def check(engine, machine, names, mode=(0, False), **directives):
    cases = cases_of(machine, names)
    group = 1 if cases[0].scalar else machine.lanes
    results = run_pieces(engine, machine, [case.piece() for case in cases], INPUTS, group, **directives)
    assert [
        error for case, out in zip(cases, results, strict=True) for error in errors_of(case, out.tobytes(), mode)
    ] == []


@pytest.mark.parametrize(("machine", "names"), BATCHES)
def test_instructions(engine, machine, names):
    check(engine, machine, names)


ROUNDED = (
    *(f"v_{name}_f{bits}" for name in ("add", "mul", "fma", "ldexp") for bits in (16, 32, 64)),
    *("v_sub_f32", "v_cvt_f32_f64", "v_cvt_f16_f32", "v_cvt_f32_i32", "v_cvt_f32_u32", "v_cvt_f16_i16"),
)


@pytest.mark.parametrize("rounding", [1, 2, 3])
def test_rounding_modes(engine, rounding):
    check(engine, RDNA, ROUNDED, (rounding, False), float_round_mode_32=rounding, float_round_mode_16_64=rounding)


def test_flushed_denormals(engine):
    names = (*ROUNDED, "v_cmp_eq_f32", "v_cmp_lt_f64", "v_max_f32", "v_ceil_f32", "v_cvt_f32_f16")
    check(engine, RDNA, names, (0, True), float_denorm_mode_32=0, float_denorm_mode_16_64=0)
