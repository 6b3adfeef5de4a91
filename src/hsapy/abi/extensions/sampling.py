"""Sampling of the program counter."""

from ..c_types import Callback, Const, Ptr, size_t, u32, u64, void
from ..hsa.agents import Agent
from ..hsa.system import Status
from ..model import Alias, Enum, Handle, Struct, Table, function


class PcsMethodKind(Enum, c="hsa_ven_amd_pcs_method_kind_t", prefix="HSA_VEN_AMD_PCS_METHOD_"):
    HOSTTRAP_V1 = 0
    STOCHASTIC_V1 = 1


class PcsUnits(Enum, c="hsa_ven_amd_pcs_units_t", prefix="HSA_VEN_AMD_PCS_INTERVAL_UNITS_"):
    MICRO_SECONDS = 0
    CLOCK_CYCLES = 1
    INSTRUCTIONS = 2


class PcsDataCopyCallback(
    Alias, c="hsa_ven_amd_pcs_data_copy_callback_t", of=Callback[Status, Ptr[void], size_t, Ptr[void]]
): ...


class PcsDataReadyCallback(
    Alias,
    c="hsa_ven_amd_pcs_data_ready_callback_t",
    of=Callback[void, Ptr[void], size_t, size_t, PcsDataCopyCallback, Ptr[void]],
): ...


class SamplingSession(Handle, c="hsa_ven_amd_pcs_t"): ...


class PcsConfigurationFlags(
    Enum, c="hsa_ven_amd_pcs_configuration_flags_t", prefix="HSA_VEN_AMD_PCS_CONFIGURATION_FLAGS_"
):
    INTERVAL_POWER_OF_2 = 1 << 0


class PcsConfiguration(Struct, c="hsa_ven_amd_pcs_configuration_t"):
    method: PcsMethodKind
    units: PcsUnits
    min_interval: size_t
    max_interval: size_t
    flags: u64


class PcsIterateConfigurationCallback(
    Alias,
    c="hsa_ven_amd_pcs_iterate_configuration_callback_t",
    of=Callback[Status, Ptr[Const[PcsConfiguration]], Ptr[void]],
): ...


@function
def hsa_ven_amd_pcs_iterate_configuration(
    agent: Agent, configuration_callback: PcsIterateConfigurationCallback, callback_data: Ptr[void]
) -> Status: ...


@function
def hsa_ven_amd_pcs_create(
    agent: Agent,
    method: PcsMethodKind,
    units: PcsUnits,
    interval: size_t,
    latency: size_t,
    buffer_size: size_t,
    data_ready_callback: PcsDataReadyCallback,
    client_callback_data: Ptr[void],
    pc_sampling: Ptr[SamplingSession],
) -> Status: ...


@function
def hsa_ven_amd_pcs_create_from_id(
    pcs_id: u32,
    agent: Agent,
    method: PcsMethodKind,
    units: PcsUnits,
    interval: size_t,
    latency: size_t,
    buffer_size: size_t,
    data_ready_callback: PcsDataReadyCallback,
    client_callback_data: Ptr[void],
    pc_sampling: Ptr[SamplingSession],
) -> Status: ...


@function
def hsa_ven_amd_pcs_destroy(pc_sampling: SamplingSession) -> Status: ...


@function
def hsa_ven_amd_pcs_start(pc_sampling: SamplingSession) -> Status: ...


@function
def hsa_ven_amd_pcs_stop(pc_sampling: SamplingSession) -> Status: ...


@function
def hsa_ven_amd_pcs_flush(pc_sampling: SamplingSession) -> Status: ...


PC_SAMPLING_1_00 = Table(
    "hsa_ven_amd_pc_sampling_1_00_pfn_t",
    hsa_ven_amd_pcs_iterate_configuration,
    hsa_ven_amd_pcs_create,
    hsa_ven_amd_pcs_create_from_id,
    hsa_ven_amd_pcs_destroy,
    hsa_ven_amd_pcs_start,
    hsa_ven_amd_pcs_stop,
    hsa_ven_amd_pcs_flush,
)
