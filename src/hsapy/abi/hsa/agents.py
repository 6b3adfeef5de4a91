"""Agents and their caches."""

from ..c_types import Callback, Ptr, boolean, u16, void
from ..model import Enum, Handle, function
from .system import Profile, Status


class Agent(Handle, c="hsa_agent_t"): ...


class AgentFeature(Enum, c="hsa_agent_feature_t", prefix="HSA_AGENT_FEATURE_"):
    KERNEL_DISPATCH = 1
    AGENT_DISPATCH = 2


class DeviceType(Enum, c="hsa_device_type_t", prefix="HSA_DEVICE_TYPE_"):
    CPU = 0
    GPU = 1
    DSP = 2
    AIE = 3


class DefaultFloatRoundingMode(Enum, c="hsa_default_float_rounding_mode_t", prefix="HSA_DEFAULT_FLOAT_ROUNDING_MODE_"):
    DEFAULT = 0
    ZERO = 1
    NEAR = 2


class AgentInfo(Enum, c="hsa_agent_info_t", prefix="HSA_AGENT_INFO_"):
    NAME = 0
    VENDOR_NAME = 1
    FEATURE = 2
    MACHINE_MODEL = 3
    PROFILE = 4
    DEFAULT_FLOAT_ROUNDING_MODE = 5
    BASE_PROFILE_DEFAULT_FLOAT_ROUNDING_MODES = 23
    FAST_F16_OPERATION = 24
    WAVEFRONT_SIZE = 6
    WORKGROUP_MAX_DIM = 7
    WORKGROUP_MAX_SIZE = 8
    GRID_MAX_DIM = 9
    GRID_MAX_SIZE = 10
    FBARRIER_MAX_SIZE = 11
    QUEUES_MAX = 12
    QUEUE_MIN_SIZE = 13
    QUEUE_MAX_SIZE = 14
    QUEUE_TYPE = 15
    NODE = 16
    DEVICE = 17
    CACHE_SIZE = 18
    ISA = 19
    EXTENSIONS = 20
    VERSION_MAJOR = 21
    VERSION_MINOR = 22
    LAST = 0x7FFFFFFF


@function
def hsa_agent_get_info(agent: Agent, attribute: AgentInfo, value: Ptr[void]) -> Status: ...


@function
def hsa_iterate_agents(callback: Callback[Status, Agent, Ptr[void]], data: Ptr[void]) -> Status: ...


class ExceptionPolicy(Enum, c="hsa_exception_policy_t", prefix="HSA_EXCEPTION_POLICY_"):
    BREAK = 1
    DETECT = 2


@function
def hsa_agent_get_exception_policies(agent: Agent, profile: Profile, mask: Ptr[u16]) -> Status: ...


class Cache(Handle, c="hsa_cache_t"): ...


class CacheInfo(Enum, c="hsa_cache_info_t", prefix="HSA_CACHE_INFO_"):
    NAME_LENGTH = 0
    NAME = 1
    LEVEL = 2
    SIZE = 3


@function
def hsa_cache_get_info(cache: Cache, attribute: CacheInfo, value: Ptr[void]) -> Status: ...


@function
def hsa_agent_iterate_caches(agent: Agent, callback: Callback[Status, Cache, Ptr[void]], data: Ptr[void]) -> Status: ...


@function
def hsa_agent_extension_supported(
    extension: u16, agent: Agent, version_major: u16, version_minor: u16, result: Ptr[boolean]
) -> Status: ...


@function
def hsa_agent_major_extension_supported(
    extension: u16, agent: Agent, version_major: u16, version_minor: Ptr[u16], result: Ptr[boolean]
) -> Status: ...
