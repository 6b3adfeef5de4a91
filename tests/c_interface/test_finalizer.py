"""HSAIL programs, through the C interface."""

import ctypes
from pathlib import Path

import pytest
from hsa_library import OUT, fails, out, own_runtime

from hsapy.abi.extensions.finalizer import ControlDirectives, FinalizerStatus, ProgramInfo
from hsapy.abi.hsa.agents import AgentInfo
from hsapy.abi.hsa.agents import DefaultFloatRoundingMode as Rounding
from hsapy.abi.hsa.executables import ExecutableState
from hsapy.abi.hsa.executables import ExecutableSymbolInfo as Info
from hsapy.abi.hsa.system import MachineModel, Profile, Status
from hsapy.compiler.hsail.load import assemble

EMPTY = "prog kernel &main() { ret; };"


def module(text, target="$full:$large", name="m"):
    return ctypes.create_string_buffer(assemble(f"module &{name}:1:0:{target}:$default; {text}"))


def program_of(hsa, *modules, machine=MachineModel.LARGE, profile=Profile.FULL):
    program = hsa.ext_program_create(machine, profile, Rounding.DEFAULT, 0, OUT)
    for each in modules:
        hsa.ext_program_add_module(program, each)
    return program


def finalize(hsa, program, **directives):
    isa = hsa.agent_get_info(hsa.gpu, AgentInfo.ISA, out("Q"))
    return hsa.ext_program_finalize(program, isa, 0, ControlDirectives(**directives), 0, 0, OUT)


def load(hsa, code_object, agents=None):
    executable = hsa.executable_create(Profile.FULL, ExecutableState.UNFROZEN, 0, OUT)
    for agent in agents or [hsa.gpu]:
        hsa.executable_load_code_object(executable, agent, code_object, 0)
    hsa.executable_freeze(executable, 0)
    return executable


def test_a_program_lists_its_modules_until_it_is_destroyed(hsa):
    modules = [module(EMPTY), module("", name="other")]
    program = program_of(hsa, *modules)
    assert hsa.collect("ext_program_iterate_modules", program) == list(map(ctypes.addressof, modules))
    assert hsa.ext_program_get_info(program, ProgramInfo.PROFILE, out("I")) == Profile.FULL
    with fails(FinalizerStatus.MODULE_ALREADY_INCLUDED):
        hsa.ext_program_add_module(program, modules[0])
    hsa.ext_program_destroy(program)
    with fails(FinalizerStatus.INVALID_PROGRAM):
        finalize(hsa, program)


def test_a_refused_module_leaves_the_program_usable(hsa):
    good = module(EMPTY)
    program = program_of(hsa, good)
    huge = good.raw[:16] + (2**60).to_bytes(8, "little") + good.raw[24:]
    refused = [
        (FinalizerStatus.INVALID_MODULE, 0),
        (FinalizerStatus.INVALID_MODULE, 64),
        (FinalizerStatus.INVALID_MODULE, bytes(256)),
        (FinalizerStatus.INVALID_MODULE, huge),
        (FinalizerStatus.INVALID_MODULE, good.raw[:-120] + bytes(120)),
        (FinalizerStatus.INCOMPATIBLE_MODULE, module("", "$full:$small")),
        (FinalizerStatus.INCOMPATIBLE_MODULE, module("", "$base:$large")),
        (FinalizerStatus.SYMBOL_MISMATCH, module(f"prog global_u32 &x; {EMPTY}", name="other")),
    ]
    for status, bad in refused:
        with fails(status):
            hsa.ext_program_add_module(program, bad)
    assert len(hsa.collect("code_object_iterate_symbols", finalize(hsa, program))) == 1


@pytest.mark.parametrize(
    ("text", "target", "options", "directives", "cause"),
    [
        ("decl prog function &f()(); kernel &k() { { call &f ()(); } ret; };", "$full:$large", {}, {}, "&f"),
        ('extension "vendor:feature";', "$full:$large", {}, {}, "vendor:feature"),
        (EMPTY, "$full:$small", {"machine": MachineModel.SMALL}, {}, "small"),
        (EMPTY, "$base:$large", {"profile": Profile.BASE}, {"detect_exceptions_mask": 1}, "base profile"),
    ],
)
@own_runtime()
def test_finalizing_fails_with_its_cause(library, capfd, text, target, options, directives, cause):
    library.init()
    with fails(FinalizerStatus.FINALIZATION_FAILED):
        finalize(library, program_of(library, module(text, target), **options), **directives)
    assert cause in capfd.readouterr().err


def test_directives_given_to_finalize_are_checked(hsa):
    program = program_of(hsa, module("prog kernel &main() { requireddim 2; ret; };"))
    finalize(hsa, program, control_directives_mask=1 << 6, required_dim=2)
    with fails(FinalizerStatus.DIRECTIVE_MISMATCH):
        finalize(hsa, program, control_directives_mask=1 << 6, required_dim=3)


def test_a_code_object_stored_in_format_1_loads(hsa):
    """It holds `prog global_u32 &answer = 42;` and an empty kernel `&main`, finalized for gfx1100."""
    stored = Path(__file__).with_name("format_1.code").read_bytes()
    executable = load(hsa, hsa.code_object_deserialize(stored, len(stored), 0, OUT))
    answer = hsa.executable_get_symbol_by_name(executable, "&answer", 0, OUT)
    assert ctypes.c_uint32.from_address(hsa.executable_symbol_get_info(answer, Info.VARIABLE_ADDRESS, out("Q"))).value == 42
    assert hsa.executable_get_symbol_by_name(executable, "&main", [hsa.gpu], OUT)
    with fails(Status.ERROR_INVALID_CODE_OBJECT):
        hsa.code_object_deserialize(stored, len(stored) - 1, 0, OUT)
