"""Agents, caches, ISAs, and the functions that only hardware can serve."""

import mmap

import pytest
from hsa_library import OUT, Failure, fails, out, own_runtime

from hsapy.abi.amd import preview
from hsapy.abi.amd.agents import AmdAgentInfo, CoherencyType
from hsapy.abi.amd.system import AmdStatus
from hsapy.abi.c_types import size_t
from hsapy.abi.hsa.agents import AgentInfo, CacheInfo, DeviceType
from hsapy.abi.hsa.isas import FlushMode, FpType, IsaInfo, RoundMethod, WavefrontInfo
from hsapy.abi.hsa.system import Profile, Status, SystemInfo
from hsapy.abi.interface import FUNCTIONS

BAD_ARGUMENT = Status.ERROR_INVALID_ARGUMENT
GFX1100 = "amdgcn-amd-amdhsa--gfx1100"
HANDLE_ERRORS = {
    "hsa_agent_t": {Status.ERROR_INVALID_AGENT},
    "hsa_cache_t": {Status.ERROR_INVALID_CACHE},
    "hsa_isa_t": {Status.ERROR_INVALID_ISA},
    "hsa_wavefront_t": {Status.ERROR_INVALID_WAVEFRONT},
    "hsa_region_t": {Status.ERROR_INVALID_REGION},
    "hsa_amd_memory_pool_t": {AmdStatus.ERROR_INVALID_MEMORY_POOL, BAD_ARGUMENT},
    "hsa_code_object_t": {Status.ERROR_INVALID_CODE_OBJECT},
    "hsa_code_symbol_t": {Status.ERROR_INVALID_CODE_SYMBOL},
    "hsa_code_object_reader_t": {Status.ERROR_INVALID_CODE_OBJECT_READER},
    "hsa_executable_t": {Status.ERROR_INVALID_EXECUTABLE},
    "hsa_executable_symbol_t": {Status.ERROR_INVALID_EXECUTABLE_SYMBOL},
    "hsa_loaded_code_object_t": {BAD_ARGUMENT},
    "hsa_amd_vmem_alloc_handle_t": {Status.ERROR_INVALID_ALLOCATION},
}


def name_of(hsa, agent):
    return hsa.agent_get_info(agent, AgentInfo.NAME, out("64s")).rstrip(b"\0").decode()


@pytest.mark.parametrize("handle", [0, 0x1000, 2**64 - 1])
def test_every_function_refuses_a_bad_first_handle(hsa, handle):
    tried = 0
    for name, function in FUNCTIONS.items():
        first, *rest = [*function.parameters.values()] or [function.result]
        if first.name in HANDLE_ERRORS and not any(word in name for word in ("image", "sampler", "queue", "profiling")):
            arguments = [mmap.PAGESIZE * (ctype is size_t) if ctype.name else bytes(256) for ctype in rest]
            with pytest.raises(Failure) as caught:
                hsa.call(function, handle, *arguments)
            assert caught.value.status in HANDLE_ERRORS[first.name], name
            tried += 1
    assert tried > 50


def test_a_handle_of_another_kind_is_refused(hsa):
    with fails(Status.ERROR_INVALID_AGENT):
        hsa.agent_get_info(hsa.pools(hsa.gpu)[0], AgentInfo.NODE, out("I"))


def test_the_default_agent_is_what_hip_needs(hsa):
    host, gpu = hsa.agents
    assert hsa.agent_get_info(host, AgentInfo.DEVICE, out("I")) == DeviceType.CPU
    assert name_of(hsa, gpu) == "gfx1100"
    assert hsa.agent_get_info(gpu, AgentInfo.PROFILE, out("I")) == Profile.BASE
    assert hsa.agent_get_info(gpu, AgentInfo.WAVEFRONT_SIZE, out("I")) == 32
    assert hsa.agent_get_info(gpu, AgentInfo.WORKGROUP_MAX_DIM, out("4H")) == (1024, 1024, 1024, 0)
    assert hsa.agent_get_info(gpu, AmdAgentInfo.NEAREST_CPU, out("Q")) == host
    assert hsa.agent_get_info(gpu, AmdAgentInfo.MEMORY_PROPERTIES, out("8s")) == bytes(8)


def test_every_attribute_is_answered_for_every_agent(hsa):
    attributes = {*AgentInfo.members().values(), *AmdAgentInfo.members().values()} - {AgentInfo.LAST}
    for agent in hsa.agents:
        for attribute in attributes:
            hsa.agent_get_info(agent, attribute, out("128s"))
        with fails(BAD_ARGUMENT):
            hsa.agent_get_info(agent, AgentInfo.LAST, out("Q"))


@own_runtime(HSAPY_AGENTS="hsail, gfx1100,GFX1100", HSAPY_COMPUTE_UNITS="8", HSAPY_MEMORY="2GiB")
def test_settings_choose_the_agents(library):
    library.init()
    _, *gpus = library.agents
    assert [name_of(library, gpu) for gpu in gpus] == ["hsail", "gfx1100", "gfx1100"]
    assert library.agent_get_info(gpus[0], AgentInfo.PROFILE, out("I")) == Profile.FULL
    assert library.agent_get_info(gpus[1], AmdAgentInfo.COMPUTE_UNIT_COUNT, out("I")) == 8
    assert library.agent_get_info(gpus[1], AmdAgentInfo.MEMORY_AVAIL, out("Q")) == 2**31
    assert len({library.agent_get_info(gpu, AmdAgentInfo.UUID, out("21s")) for gpu in gpus}) == 3
    isas = [library.agent_get_info(gpu, AgentInfo.ISA, out("Q")) for gpu in gpus]
    assert [library.isa_compatible(isas[1], isa, OUT) for isa in isas] == [False, True, True]


@own_runtime(HSAPY_AGENTS="gfx90a,gfx942:xnack+,gfx1151")
def test_targets_features_and_generic_isas(library):
    library.init()
    gpus = library.agents[1:]
    isas = [library.agent_get_info(gpu, AgentInfo.ISA, out("Q")) for gpu in gpus]
    names = [library.isa_get_info_alt(isa, IsaInfo.NAME, out("64s")).rstrip(b"\0").split(b"--")[1] for isa in isas]
    assert names == [b"gfx90a:sramecc+:xnack-", b"gfx942:sramecc+:xnack+", b"gfx1151"]
    assert [library.agent_get_info(gpu, AgentInfo.WAVEFRONT_SIZE, out("I")) for gpu in gpus] == [64, 64, 32]
    assert [library.agent_get_info(gpu, AmdAgentInfo.MEMORY_PROPERTIES, out("Q")) for gpu in gpus] == [0, 0, 2]
    for code, runs_on in {
        "gfx90a": [True, False, False],
        "gfx90a:xnack+": [False, False, False],
        "gfx9-4-generic:xnack+": [False, True, False],
        "gfx11-generic": [False, False, True],
    }.items():
        code_isa = library.isa_from_name(f"amdgcn-amd-amdhsa--{code}", OUT)
        assert [library.isa_compatible(code_isa, isa, OUT) for isa in isas] == runs_on
    for name in ("gfx90a", "hsapy:gfx90a", f"{GFX1100}:xnack+", "amdgcn-amd-amdhsa--gfx90a:xnack+:xnack-", ""):
        with fails(Status.ERROR_INVALID_ISA_NAME):
            library.isa_from_name(name, OUT)


@own_runtime(HSAPY_AGENTS="gfx90a", HSA_XNACK="1")
def test_amds_variable_turns_xnack_on(library):
    library.init()
    assert library.system_get_info(SystemInfo.HSA_AMD_SYSTEM_INFO_XNACK_ENABLED, out("?"))


def test_a_callback_may_call_back_and_may_stop_the_iteration(hsa):
    names = []

    def visit(agent, data):
        names.append((name_of(hsa, agent), data))
        return Status.INFO_BREAK

    with fails(Status.INFO_BREAK):
        hsa.iterate_agents(visit, 42)
    assert names == [("host", 42)]
    with fails(BAD_ARGUMENT):
        hsa.iterate_agents(0, 0)


def test_caches_agree_with_the_agent(hsa):
    caches = hsa.collect("agent_iterate_caches", hsa.gpu)
    sizes = [hsa.cache_get_info(cache, CacheInfo.SIZE, out("I")) for cache in caches]
    assert (*sizes, 0) == hsa.agent_get_info(hsa.gpu, AgentInfo.CACHE_SIZE, out("4I"))
    assert [hsa.cache_get_info(cache, CacheInfo.LEVEL, out("B")) for cache in caches] == [1, 2, 3]


def test_the_isa(hsa):
    isa = hsa.isa_from_name(GFX1100, OUT)
    assert hsa.collect("agent_iterate_isas", hsa.gpu) == [isa]
    assert hsa.collect("agent_iterate_isas", hsa.host) == []
    assert hsa.isa_get_info(isa, IsaInfo.NAME_LENGTH, 0, out("I")) == len(GFX1100) + 1
    assert hsa.isa_get_info_alt(isa, IsaInfo.NAME, out("27s")) == GFX1100.encode() + b"\0"
    assert hsa.isa_get_info_alt(isa, IsaInfo.MACHINE_MODELS, out("2?")) == (False, True)
    assert hsa.isa_get_round_method(isa, FpType.TYPE_32, FlushMode.FTZ, OUT) == RoundMethod.SINGLE
    policies = hsa.isa_get_exception_policies(isa, Profile.BASE, OUT)
    assert hsa.agent_get_exception_policies(hsa.gpu, Profile.BASE, OUT) == policies
    (wavefront,) = hsa.collect("isa_iterate_wavefronts", isa)
    assert hsa.wavefront_get_info(wavefront, WavefrontInfo.SIZE, out("I")) == 32
    with fails(Status.ERROR_INVALID_ISA_NAME):
        hsa.isa_from_name(b"gfx\xff", OUT)
    with fails(Status.ERROR_INVALID_INDEX):
        hsa.isa_get_info(isa, IsaInfo.NAME_LENGTH, 1, out("I"))
    with fails(BAD_ARGUMENT):
        hsa.isa_get_round_method(isa, 3, FlushMode.FTZ, OUT)


def test_coherency_is_remembered(hsa):
    for kind in (CoherencyType.NONCOHERENT, CoherencyType.COHERENT):
        hsa.amd_coherency_set_type(hsa.gpu, kind)
        assert hsa.amd_coherency_get_type(hsa.gpu, OUT) == kind
    with fails(BAD_ARGUMENT):
        hsa.amd_coherency_set_type(hsa.gpu, 2)


def test_what_needs_hardware_is_refused(hsa):
    assert hsa.collect("ven_amd_pcs_iterate_configuration", hsa.gpu) == []
    hsa.amd_interop_unmap_buffer(0)
    hsa.amd_enable_logging(bytes(8), 0)
    for status, call in (
        (Status.ERROR, lambda: hsa.amd_spm_acquire(hsa.gpu)),
        (Status.ERROR, lambda: hsa.amd_spm_release(hsa.gpu)),
        (Status.ERROR_INVALID_AGENT, lambda: hsa.amd_spm_set_dest_buffer(hsa.host, 0, 0, 0, 0, 0)),
        (BAD_ARGUMENT, lambda: hsa.amd_enable_logging(0, 0)),
        (BAD_ARGUMENT, lambda: hsa.amd_interop_map_buffer(1, [hsa.gpu], 0, 0, OUT, OUT, 0, 0)),
        (BAD_ARGUMENT, lambda: hsa.ven_amd_pcs_create(hsa.gpu, 0, 0, 1, 1, 4096, 0, 0, OUT)),
        (BAD_ARGUMENT, lambda: hsa.ven_amd_pcs_create_from_id(1, hsa.gpu, 0, 0, 1, 1, 4096, 0, 0, OUT)),
    ):
        with fails(status):
            call()
    for step in ("start", "stop", "flush", "destroy"):
        with fails(BAD_ARGUMENT):
            hsa.call(FUNCTIONS[f"hsa_ven_amd_pcs_{step}"], 1)
    for name in preview.UNSUPPORTED:
        with fails(AmdStatus.ERROR_NOT_SUPPORTED):
            hsa.call(FUNCTIONS[name])
