"""Each case breaks one rule of the PRM."""

import re

import pytest
from hsail_sample import BRIG

from hsapy.compiler.hsail.brig import names
from hsapy.compiler.hsail.brig.errors import HsailError
from hsapy.compiler.hsail.brig.model import Instruction, Register
from hsapy.compiler.hsail.brig.writer import write_module
from hsapy.compiler.hsail.load import load_module
from hsapy.compiler.hsail.validate.instruction_set import instruction_set

IN_A_KERNEL = {
    "frobnicate_u32 $s0;": "not an instruction",
    "add_b32 $s0, $s0, $s0;": "cannot have type b32",
    "add_u8x4 $s0, $s0, $s0;": "needs its packing",
    "add_ftz_u32 $s0, $s0, $s0;": "takes no ftz",
    "add_u32 $s0, $s0;": "takes 3 operands",
    "add_u32 1, $s0, $s0;": "expected a register",
    "add_f32 $s0, $s0, 1;": "expected f32, not an integer",
    "add_f32 $s0, $s0, WAVESIZE;": "cannot stand for f32",
    "cvt_near_u32_f32 $s0, $s0;": "cannot have rounding near",
    "workitemid_u32 $s0, 3;": "0, 1 or 2",
    "ld_v2_u32 ($s0, $s0), [0];": "register twice",
    "ld_v3_u32 ($s0, $s1), [0];": "call for _v2",
    "ld_group_u32 $s0, [$d0];": "expected a $s register",
    "ld_global_u32 $s0, [&nothing];": "&nothing is not declared",
    "ld_group_u32 $s0, [&word];": "not in the group segment",
    "ld_global_u32 $s0, [&word][1];": "lie outside &word",
    "st_readonly_u32 0, [0];": "cannot have segment readonly",
    "atomic_ld_screl_wg_b32 $s0, [0];": "cannot have memory order screl",
    "atomic_add_group_rlx_system_u32 $s0, [0], 1;": "cannot have memory scope system",
    "imagefence;": 'needs the directive extension "IMAGE"',
    "mov_b128 $q512, $q0;": "the limit is 2048",
    "br @nowhere;": "@nowhere is not defined",
    "@twice: @twice:": "already defined",
    "ret; group_u32 %late;": "must come before",
    "ret; requireddim 1;": "must come first",
    "requireddim 4;": "1, 2 or 3",
    "call &f () ();": "block of its own",
    "{ arg_u64 %a; call &f () (%a); }": "differs in type",
    "{ arg_u32 %a; arg_u32 %b; call &f () (%a); }": "exactly once",
    "{ arg_u32 %a; br @out; call &f () (%a); } @out:": "leaves an argument block",
    "{ nop; }": "needs a call",
}
AT_MODULE_SCOPE = {
    "global_u32 &word;": "already defined",
    "decl global_s32 &word;": "does not match",
    "decl global_u32 &other;": "never defined",
    "global_u32 %local;": "must begin with &",
    "spill_u32 &x;": "cannot be in the spill segment",
    "align(2) global_u32 &x;": "alignment of at least 4",
    "const global_u32 &x;": "needs an initializer",
    "group_u32 &x = 1;": "can have an initializer",
    "global_u8 &x[3] = u8[](1, 2);": "initializer has 2",
    "global_sig64 &x = sig64(1);": "must be 0",
    "global_sig32 &x;": "large machine model has no sig32",
    'extension "IMAGE";': "straight after the module header",
    "function &g()(arg_u8 %a[], arg_u8 %b) {};": "needs a size",
    "function &g()(arg_u8 %a) { st_arg_u8 0, [%a]; };": "can only be loaded",
}
IN_THE_BASE_PROFILE = {
    "add_f32 $s0, $s0, $s0;": "needs ftz",
    "add_ftz_up_f32 $s0, $s0, $s0;": "no rounding up",
    "mov_f64 $d0, $d1;": "no f64",
}


def check_refused(text, message, profile="full"):
    start = f"module &m:1:0:${profile}:$large:$default; global_u32 &word; function &f()(arg_u32 %a) {{}};\n"
    with pytest.raises(HsailError, match=f"^case.hsail:2:.*{re.escape(message)}"):
        load_module(start + text, "case.hsail")


@pytest.mark.parametrize(("body", "message"), IN_A_KERNEL.items())
def test_in_a_kernel(body, message):
    check_refused(f"kernel &k() {{ {body} }};", message)


@pytest.mark.parametrize(("text", "message"), AT_MODULE_SCOPE.items())
def test_at_module_scope(text, message):
    check_refused(text, message)


@pytest.mark.parametrize(("body", "message"), IN_THE_BASE_PROFILE.items())
def test_in_the_base_profile(body, message):
    check_refused(f"kernel &k() {{ {body} }};", message, "base")


def test_brig_is_held_to_the_same_rules():
    module = load_module(BRIG)
    module.entries[-1].body = (Instruction(opcode="ret", operands=(Register("s", 0),)),)
    with pytest.raises(HsailError, match=r"^case.brig: at code offset \d+: ret takes 0 operands"):
        load_module(write_module(module), "case.brig")


@pytest.mark.parametrize("machine", names.MACHINE_MODELS)
def test_every_opcode_has_forms_of_one_format(machine):
    formats = {opcode: {form.format for form in forms} for opcode, forms in instruction_set(machine).items()}
    assert {opcode for opcode in formats if len(formats[opcode]) == 1} == {*names.OPCODES, *names.VENDOR_OPCODES}
