"""AMD's agent attributes and settings."""

from ..c_types import Ptr, boolean, size_t, u32, void
from ..hsa.agents import Agent
from ..hsa.system import Status
from ..model import Enum, Struct, function


class IommuVersion(Enum, c="hsa_amd_iommu_version_t", prefix="HSA_IOMMU_SUPPORT_"):
    NONE = 0
    V2 = 1


class AmdAgentInfo(Enum, c="hsa_amd_agent_info_t", prefix="HSA_AMD_AGENT_INFO_"):
    CHIP_ID = 0xA000
    CACHELINE_SIZE = 0xA001
    COMPUTE_UNIT_COUNT = 0xA002
    MAX_CLOCK_FREQUENCY = 0xA003
    DRIVER_NODE_ID = 0xA004
    MAX_ADDRESS_WATCH_POINTS = 0xA005
    BDFID = 0xA006
    MEMORY_WIDTH = 0xA007
    MEMORY_MAX_FREQUENCY = 0xA008
    PRODUCT_NAME = 0xA009
    MAX_WAVES_PER_CU = 0xA00A
    NUM_SIMDS_PER_CU = 0xA00B
    NUM_SHADER_ENGINES = 0xA00C
    NUM_SHADER_ARRAYS_PER_SE = 0xA00D
    HDP_FLUSH = 0xA00E
    DOMAIN = 0xA00F
    COOPERATIVE_QUEUES = 0xA010
    UUID = 0xA011
    ASIC_REVISION = 0xA012
    SVM_DIRECT_HOST_ACCESS = 0xA013
    COOPERATIVE_COMPUTE_UNIT_COUNT = 0xA014
    MEMORY_AVAIL = 0xA015
    TIMESTAMP_FREQUENCY = 0xA016
    ASIC_FAMILY_ID = 0xA107
    UCODE_VERSION = 0xA108
    SDMA_UCODE_VERSION = 0xA109
    NUM_SDMA_ENG = 0xA10A
    NUM_SDMA_XGMI_ENG = 0xA10B
    IOMMU_SUPPORT = 0xA110
    NUM_XCC = 0xA111
    DRIVER_UID = 0xA112
    NEAREST_CPU = 0xA113
    MEMORY_PROPERTIES = 0xA114
    AQL_EXTENSIONS = 0xA115
    SCRATCH_LIMIT_MAX = 0xA116
    SCRATCH_LIMIT_CURRENT = 0xA117


class AgentMemoryProperties(Enum, c="hsa_amd_agent_memory_properties_t", prefix="HSA_AMD_"):
    MEMORY_PROPERTY_AGENT_IS_APU = 1 << 0


class SdmaEngineId(Enum, c="hsa_amd_sdma_engine_id_t", prefix="HSA_AMD_SDMA_"):
    ENGINE_0 = 1
    ENGINE_1 = 2
    ENGINE_2 = 4
    ENGINE_3 = 8
    ENGINE_4 = 0x10
    ENGINE_5 = 0x20
    ENGINE_6 = 0x40
    ENGINE_7 = 0x80
    ENGINE_8 = 0x100
    ENGINE_9 = 0x200
    ENGINE_10 = 0x400
    ENGINE_11 = 0x800
    ENGINE_12 = 0x1000
    ENGINE_13 = 0x2000
    ENGINE_14 = 0x4000
    ENGINE_15 = 0x8000


class HdpFlush(Struct, c="hsa_amd_hdp_flush_t"):
    HDP_MEM_FLUSH_CNTL: Ptr[u32]
    HDP_REG_FLUSH_CNTL: Ptr[u32]


class AmdRegionInfo(Enum, c="hsa_amd_region_info_t", prefix="HSA_AMD_REGION_INFO_"):
    HOST_ACCESSIBLE = 0xA000
    BASE = 0xA001
    BUS_WIDTH = 0xA002
    MAX_CLOCK_FREQUENCY = 0xA003


class CoherencyType(Enum, c="hsa_amd_coherency_type_t", prefix="HSA_AMD_COHERENCY_TYPE_"):
    COHERENT = 0
    NONCOHERENT = 1


@function
def hsa_amd_coherency_get_type(agent: Agent, type: Ptr[CoherencyType]) -> Status: ...


@function
def hsa_amd_coherency_set_type(agent: Agent, type: CoherencyType) -> Status: ...


@function
def hsa_amd_spm_acquire(preferred_agent: Agent) -> Status: ...


@function
def hsa_amd_spm_release(preferred_agent: Agent) -> Status: ...


@function
def hsa_amd_spm_set_dest_buffer(
    preferred_agent: Agent,
    size_in_bytes: size_t,
    timeout: Ptr[u32],
    size_copied: Ptr[u32],
    dest: Ptr[void],
    is_data_loss: Ptr[boolean],
) -> Status: ...


@function
def hsa_amd_agent_set_async_scratch_limit(agent: Agent, threshold: size_t) -> Status: ...
