"""The attributes of an agent."""

from ...abi import wire
from ...abi.amd.agents import AgentMemoryProperties, AmdAgentInfo, HdpFlush, IommuVersion
from ...abi.extensions.images import ImageAgentInfo
from ...abi.hsa.agents import AgentFeature, AgentInfo, DefaultFloatRoundingMode, DeviceType
from ...abi.hsa.queues import QueueType
from ...abi.hsa.system import MachineModel
from ..answers import Answers, bit_set, flags, text, u16, u32, u64
from .topology import Agent, host

NAME_BYTES = 64

# As on AMD's GPUs that lack images: each limit can be asked for, and its first 32 bits are set to 0.
_NO_IMAGES = dict.fromkeys(ImageAgentInfo.members().values(), u32(0))


def agent_attributes(agent: Agent) -> Answers:
    """Those that never change."""
    return _standard(agent) | _amd(agent) | _images(agent)


def _images(agent: Agent) -> Answers:
    if not agent.has_images:
        return _NO_IMAGES
    from ..images.limits import image_attributes  # Other agents start sooner without it.

    return image_attributes()


def uuid(agent: Agent) -> str:
    return f"GPU-{0x4853_4150_5900_0000 + agent.node:016x}" if agent.runs_kernels else "CPU-XX"


def _standard(agent: Agent) -> Answers:
    target = agent.target
    return {
        AgentInfo.NAME: text(target.isa or target.name, NAME_BYTES),
        AgentInfo.VENDOR_NAME: text(target.vendor, NAME_BYTES),
        AgentInfo.FEATURE: u32(AgentFeature.KERNEL_DISPATCH if agent.runs_kernels else AgentFeature.AGENT_DISPATCH),
        AgentInfo.MACHINE_MODEL: u32(MachineModel.LARGE),
        AgentInfo.PROFILE: u32(target.profile),
        AgentInfo.DEFAULT_FLOAT_ROUNDING_MODE: u32(DefaultFloatRoundingMode.NEAR),
        AgentInfo.BASE_PROFILE_DEFAULT_FLOAT_ROUNDING_MODES: u32(sum(target.rounding_modes)),
        AgentInfo.FAST_F16_OPERATION: flags(agent.runs_kernels),
        AgentInfo.WAVEFRONT_SIZE: u32(target.wavefront_size),
        AgentInfo.WORKGROUP_MAX_DIM: u16(target.group_limit) * 3,
        AgentInfo.WORKGROUP_MAX_SIZE: u32(target.group_limit),
        AgentInfo.GRID_MAX_DIM: u32(target.grid_limit) * 3,
        AgentInfo.GRID_MAX_SIZE: u32(target.grid_limit),
        AgentInfo.FBARRIER_MAX_SIZE: u32(target.fbarrier_limit),
        AgentInfo.QUEUES_MAX: u32(target.queue_limit),
        AgentInfo.QUEUE_MIN_SIZE: u32(target.queue_min_size),
        AgentInfo.QUEUE_MAX_SIZE: u32(target.queue_max_size),
        AgentInfo.QUEUE_TYPE: u32(QueueType.MULTI),
        AgentInfo.NODE: u32(agent.node),
        AgentInfo.DEVICE: u32(DeviceType.GPU if agent.runs_kernels else DeviceType.CPU),
        AgentInfo.CACHE_SIZE: u32(*target.caches).ljust(16, b"\0"),
        AgentInfo.ISA: u64(agent.isa.handle if agent.isa else 0),
        AgentInfo.EXTENSIONS: bit_set(target.extensions + target.listed_extensions, 128),
        AgentInfo.VERSION_MAJOR: u16(1),
        AgentInfo.VERSION_MINOR: u16(1),
    }


def _amd(agent: Agent) -> Answers:
    target = agent.target
    return {
        AmdAgentInfo.CHIP_ID: u32(target.chip_id),
        AmdAgentInfo.CACHELINE_SIZE: u32(target.cache_line),
        AmdAgentInfo.COMPUTE_UNIT_COUNT: u32(agent.compute_units),
        AmdAgentInfo.MAX_CLOCK_FREQUENCY: u32(target.clock_mhz),
        AmdAgentInfo.DRIVER_NODE_ID: u32(agent.node),
        AmdAgentInfo.MAX_ADDRESS_WATCH_POINTS: u32(0),
        AmdAgentInfo.BDFID: u32(agent.node << 8),  # A bus for each agent, since HIP tells devices apart by it.
        AmdAgentInfo.MEMORY_WIDTH: u32(target.memory_bus_bits),
        AmdAgentInfo.MEMORY_MAX_FREQUENCY: u32(target.memory_mhz),
        AmdAgentInfo.PRODUCT_NAME: text(target.product, NAME_BYTES),
        AmdAgentInfo.MAX_WAVES_PER_CU: u32(target.waves_per_unit),
        AmdAgentInfo.NUM_SIMDS_PER_CU: u32(target.simds_per_unit),
        AmdAgentInfo.NUM_SHADER_ENGINES: u32(target.shader_engines),
        AmdAgentInfo.NUM_SHADER_ARRAYS_PER_SE: u32(target.arrays_per_engine),
        AmdAgentInfo.HDP_FLUSH: bytes(HdpFlush()),
        AmdAgentInfo.DOMAIN: u32(0),
        AmdAgentInfo.COOPERATIVE_QUEUES: flags(agent.runs_kernels and not target.is_real),
        AmdAgentInfo.UUID: text(uuid(agent)),
        AmdAgentInfo.ASIC_REVISION: u32(0),
        AmdAgentInfo.SVM_DIRECT_HOST_ACCESS: flags(not target.is_real),
        AmdAgentInfo.COOPERATIVE_COMPUTE_UNIT_COUNT: u32(agent.compute_units),
        AmdAgentInfo.TIMESTAMP_FREQUENCY: u64(wire.TIMESTAMP_HZ),
        AmdAgentInfo.ASIC_FAMILY_ID: u32(target.family_id),
        AmdAgentInfo.UCODE_VERSION: u32(0),
        AmdAgentInfo.SDMA_UCODE_VERSION: u32(0),
        AmdAgentInfo.NUM_SDMA_ENG: u32(target.copy_engines),
        AmdAgentInfo.NUM_SDMA_XGMI_ENG: u32(0),
        AmdAgentInfo.IOMMU_SUPPORT: u32(IommuVersion.NONE),
        AmdAgentInfo.NUM_XCC: u32(target.dies),
        AmdAgentInfo.DRIVER_UID: u32(agent.node),
        AmdAgentInfo.NEAREST_CPU: u64(host().handle if agent.runs_kernels else 0),
        AmdAgentInfo.MEMORY_PROPERTIES: bit_set(
            (AgentMemoryProperties.MEMORY_PROPERTY_AGENT_IS_APU,) * target.is_apu, 8
        ),
        AmdAgentInfo.AQL_EXTENSIONS: bit_set((), 8),
    }
