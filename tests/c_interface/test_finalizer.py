"""HSAIL programs, through the C interface."""

import ctypes
import mmap
from pathlib import Path

import numpy as np
import pytest
from dispatching import Bench, words
from hsa_library import OUT, fails, out, own_runtime

from hsapy.abi.extensions.finalizer import ControlDirectives, FinalizerStatus, ProgramInfo
from hsapy.abi.hsa.agents import AgentInfo
from hsapy.abi.hsa.agents import DefaultFloatRoundingMode as Rounding
from hsapy.abi.hsa.executables import ExecutableState
from hsapy.abi.hsa.executables import ExecutableSymbolInfo as Info
from hsapy.abi.hsa.packets import AgentDispatchPacket, PacketType
from hsapy.abi.hsa.queues import Queue, QueueFeature, QueueType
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


def test_a_module_that_is_cut_short_is_invalid(hsa):
    whole, program = module(EMPTY).raw[:-1], program_of(hsa)
    end = hsa.allocate(mmap.PAGESIZE) + mmap.PAGESIZE  # A guard page follows.
    for length in range(8, len(whole.rstrip(b"\0")), 8):  # Its padding may go.
        ctypes.memmove(end - length, whole, length)
        with fails(FinalizerStatus.INVALID_MODULE):
            hsa.ext_program_add_module(program, end - length)
        with fails(FinalizerStatus.INVALID_MODULE):  # The same, with a header that owns up to the length.
            hsa.ext_program_add_module(program, whole[:16] + length.to_bytes(8, "little") + whole[24:])
    hsa.ext_program_add_module(program, whole)


def test_bad_programs_are_refused(hsa):
    with fails(Status.ERROR_INVALID_ARGUMENT):
        program_of(hsa, machine=9)
    program = program_of(hsa)
    with fails(Status.ERROR_INVALID_ARGUMENT):
        hsa.ext_program_get_info(program, 99, out("I"))
    with fails(Status.ERROR_INVALID_ARGUMENT):
        hsa.ext_program_iterate_modules(program, 0, 0)
    hsa.ext_program_destroy(program)
    with fails(FinalizerStatus.INVALID_PROGRAM):
        hsa.ext_program_destroy(program)


def test_a_code_symbol_is_found_by_its_module(hsa):
    code = finalize(hsa, program_of(hsa, module("kernel &own() { ret; };")))
    found = hsa.code_object_get_symbol_from_name(code, "&m", "&own", OUT)
    assert [found] == hsa.collect("code_object_iterate_symbols", code)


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
    assert (
        ctypes.c_uint32.from_address(hsa.executable_symbol_get_info(answer, Info.VARIABLE_ADDRESS, out("Q"))).value
        == 42
    )
    assert hsa.executable_get_symbol_by_name(executable, "&main", [hsa.gpu], OUT)
    with fails(Status.ERROR_INVALID_CODE_OBJECT):
        hsa.code_object_deserialize(stored, len(stored) - 1, 0, OUT)


CALLER = """signature &unary(arg_u32)(arg_u32);
    prog kernel &main(kernarg_u64 %words, kernarg_u64 %function) {
        ld_kernarg_u64 $d0, [%words]; ld_kernarg_u64 $d1, [%function];
        { arg_u32 %y; arg_u32 %x; st_arg_u32 5, [%x]; icall_u64 $d1 (%y)(%x) &unary; ld_arg_u32 $s0, [%y]; }
        st_global_u32 $s0, [$d0]; ret; };"""
CALLEE = """global_u32 &term = {};
    prog indirect function &add(arg_u32 %y)(arg_u32 %x) {{
        ld_arg_u32 $s0, [%x]; ld_global_u32 $s1, [&term]; add_u32 $s0, $s0, $s1; st_arg_u32 $s0, [%y]; ret; }};"""


def executable_of(hsa, text, agents=None):
    return load(hsa, finalize(hsa, program_of(hsa, module(text))), agents)


def test_a_kernel_calls_functions_that_were_finalized_after_it_first_ran(bench):
    hsa, queue, result = bench.hsa, bench.queue(), words()
    bench.executable = executable_of(hsa, CALLER)
    for term in (10, 20):
        symbol = hsa.executable_get_symbol_by_name(executable_of(hsa, CALLEE.format(term)), "&add", [hsa.gpu], OUT)
        function = hsa.executable_symbol_get_info(symbol, Info.INDIRECT_FUNCTION_OBJECT, out("Q"))
        assert queue.launch("main", result, function, private_segment_size=4096).reaches_zero()
        assert result[0] == 5 + term


@own_runtime(HSAPY_AGENTS="gfx1100,gfx1100")
def test_agents_share_a_kernels_own_variable(library):
    text = """prog kernel &main(kernarg_u64 %words) { global_u32 %runs = 1; ld_kernarg_u64 $d0, [%words];
        atomic_add_global_rlx_system_u32 $s0, [%runs], 1; st_global_u32 $s0, [$d0]; ret; };"""
    bench, result, agents = Bench(library), words(), library.agents[1:]
    bench.executable = executable_of(library, text, agents)
    assert len(library.collect("executable_iterate_symbols", bench.executable)) == len(agents)
    for bench.agent in agents:
        assert bench.queue().launch("main", result).reaches_zero()
    assert result[0] == 2


# Copies a packet into a queue, rings its doorbell, and waits for the packet to be done.
ENQUEUE = """prog kernel &enqueue(kernarg_u64 %queue, kernarg_u64 %packet) {
    ld_kernarg_u64 $d0, [%queue]; ld_kernarg_u64 $d1, [%packet];
    addqueuewriteindex_global_rlx_u64 $d2, [$d0], 1;
    ld_global_u64 $d3, [$d0 + 8]; mad_u64 $d3, $d2, 64, $d3;
    ld_v4_global_u64 ($d4, $d5, $d6, $d7), [$d1 + 32]; st_v4_global_u64 ($d4, $d5, $d6, $d7), [$d3 + 32];
    ld_v3_global_u64 ($d4, $d5, $d6), [$d1 + 8]; st_v3_global_u64 ($d4, $d5, $d6), [$d3 + 8];
    ld_global_u64 $d4, [$d1]; atomicnoret_st_global_screl_system_b64 [$d3], $d4;
    ld_global_sig64 $d4, [$d0 + 16]; signalnoret_st_screl_b64_sig64 $d4, $d2;
    signal_wait_eq_scacq_s64_sig64 $d4, $d7, 0;
    ret; };
    prog kernel &mark(kernarg_u64 %words) { ld_kernarg_u64 $d0, [%words]; st_global_u32 7, [$d0]; ret; };"""


def test_a_kernel_launches_a_kernel_and_waits_for_it(bench):
    bench.executable, result = executable_of(bench.hsa, ENQUEUE), words()
    child = np.frombuffer(bytes(bench.packet("mark", result, completion_signal=bench.signal())), "u8")
    assert bench.queue().launch("enqueue", bench.queue().address, child).reaches_zero()
    assert result[0] == 7


def test_a_kernel_calls_the_host(bench):
    hsa, doorbell, answered = bench.hsa, bench.signal(-1), bench.signal()
    bench.executable = executable_of(hsa, ENQUEUE)
    region = hsa.collect("agent_iterate_regions", hsa.host)[0]
    service = hsa.soft_queue_create(region, 4, QueueType.MULTI, QueueFeature.AGENT_DISPATCH, doorbell, OUT)
    request = bytes(AgentDispatchPacket(header=PacketType.AGENT_DISPATCH, type=9, completion_signal=answered))
    done = bench.queue().launch("enqueue", service, np.frombuffer(request, "u8"))
    assert doorbell.reaches_zero()
    assert ctypes.string_at(Queue.unpack(ctypes.string_at(service, Queue.ctype.size)).base_address, 64) == request
    assert hsa.queue_load_write_index_scacquire(service) == 1
    assert done.stays_up()
    answered.set(0)
    assert done.reaches_zero()
