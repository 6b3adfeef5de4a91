"""Memory pools, access, locking and pointer queries."""

from ..c_types import Callback, Const, Ptr, boolean, integer, size_t, u32, void
from ..hsa.agents import Agent
from ..hsa.system import Status
from ..model import Alias, Enum, Handle, Struct, function


class PoolSegment(Enum, c="hsa_amd_segment_t", prefix="HSA_AMD_SEGMENT_"):
    GLOBAL = 0
    READONLY = 1
    PRIVATE = 2
    GROUP = 3


class MemoryPool(Handle, c="hsa_amd_memory_pool_t"): ...


class MemoryPoolGlobalFlag(Enum, c="hsa_amd_memory_pool_global_flag_t", prefix="HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_"):
    KERNARG_INIT = 1
    FINE_GRAINED = 2
    COARSE_GRAINED = 4
    EXTENDED_SCOPE_FINE_GRAINED = 8


class MemoryPoolLocation(Enum, c="hsa_amd_memory_pool_location_t", prefix="HSA_AMD_MEMORY_POOL_LOCATION_"):
    CPU = 0
    GPU = 1


class MemoryPoolInfo(Enum, c="hsa_amd_memory_pool_info_t", prefix="HSA_AMD_MEMORY_POOL_INFO_"):
    SEGMENT = 0
    GLOBAL_FLAGS = 1
    SIZE = 2
    RUNTIME_ALLOC_ALLOWED = 5
    RUNTIME_ALLOC_GRANULE = 6
    RUNTIME_ALLOC_ALIGNMENT = 7
    ACCESSIBLE_BY_ALL = 15
    ALLOC_MAX_SIZE = 16
    LOCATION = 17
    RUNTIME_ALLOC_REC_GRANULE = 18


class MemoryPoolFlag(Enum, c="hsa_amd_memory_pool_flag_t", prefix="HSA_AMD_MEMORY_POOL_"):
    STANDARD_FLAG = 0
    PCIE_FLAG = 1 << 0
    CONTIGUOUS_FLAG = 1 << 1
    EXECUTABLE_FLAG = 1 << 2


@function
def hsa_amd_memory_pool_get_info(memory_pool: MemoryPool, attribute: MemoryPoolInfo, value: Ptr[void]) -> Status: ...


@function
def hsa_amd_agent_iterate_memory_pools(
    agent: Agent, callback: Callback[Status, MemoryPool, Ptr[void]], data: Ptr[void]
) -> Status: ...


@function
def hsa_amd_memory_pool_allocate(memory_pool: MemoryPool, size: size_t, flags: u32, ptr: Ptr[Ptr[void]]) -> Status: ...


@function
def hsa_amd_memory_pool_free(ptr: Ptr[void]) -> Status: ...


class MemoryPoolAccess(Enum, c="hsa_amd_memory_pool_access_t", prefix="HSA_AMD_MEMORY_POOL_ACCESS_"):
    NEVER_ALLOWED = 0
    ALLOWED_BY_DEFAULT = 1
    DISALLOWED_BY_DEFAULT = 2


class LinkInfoType(Enum, c="hsa_amd_link_info_type_t", prefix="HSA_AMD_LINK_INFO_TYPE_"):
    HYPERTRANSPORT = 0
    QPI = 1
    PCIE = 2
    INFINBAND = 3
    XGMI = 4


class MemoryPoolLinkInfo(Struct, c="hsa_amd_memory_pool_link_info_t"):
    min_latency: u32
    max_latency: u32
    min_bandwidth: u32
    max_bandwidth: u32
    atomic_support_32bit: boolean
    atomic_support_64bit: boolean
    coherent_support: boolean
    link_type: LinkInfoType
    numa_distance: u32


class AgentMemoryPoolInfo(Enum, c="hsa_amd_agent_memory_pool_info_t", prefix="HSA_AMD_AGENT_MEMORY_POOL_INFO_"):
    ACCESS = 0
    NUM_LINK_HOPS = 1
    LINK_INFO = 2


@function
def hsa_amd_agent_memory_pool_get_info(
    agent: Agent, memory_pool: MemoryPool, attribute: AgentMemoryPoolInfo, value: Ptr[void]
) -> Status: ...


@function
def hsa_amd_agents_allow_access(
    num_agents: u32, agents: Ptr[Const[Agent]], flags: Ptr[Const[u32]], ptr: Ptr[Const[void]]
) -> Status: ...


@function
def hsa_amd_memory_pool_can_migrate(
    src_memory_pool: MemoryPool, dst_memory_pool: MemoryPool, result: Ptr[boolean]
) -> Status: ...


@function
def hsa_amd_memory_migrate(ptr: Ptr[Const[void]], memory_pool: MemoryPool, flags: u32) -> Status: ...


@function
def hsa_amd_memory_lock(
    host_ptr: Ptr[void], size: size_t, agents: Ptr[Agent], num_agent: integer, agent_ptr: Ptr[Ptr[void]]
) -> Status: ...


@function
def hsa_amd_memory_lock_to_pool(
    host_ptr: Ptr[void],
    size: size_t,
    agents: Ptr[Agent],
    num_agent: integer,
    pool: MemoryPool,
    flags: u32,
    agent_ptr: Ptr[Ptr[void]],
) -> Status: ...


@function
def hsa_amd_memory_unlock(host_ptr: Ptr[void]) -> Status: ...


class PointerType(Enum, c="hsa_amd_pointer_type_t", prefix="HSA_EXT_POINTER_TYPE_"):
    UNKNOWN = 0
    HSA = 1
    LOCKED = 2
    GRAPHICS = 3
    IPC = 4
    RESERVED_ADDR = 5
    HSA_VMEM = 6


class PointerInfo(Struct, c="hsa_amd_pointer_info_t"):
    size: u32
    type: PointerType
    agentBaseAddress: Ptr[void]
    hostBaseAddress: Ptr[void]
    sizeInBytes: size_t
    userData: Ptr[void]
    agentOwner: Agent
    global_flags: u32


@function
def hsa_amd_pointer_info(
    ptr: Ptr[Const[void]],
    info: Ptr[PointerInfo],
    alloc: Callback[Ptr[void], size_t],
    num_agents_accessible: Ptr[u32],
    accessible: Ptr[Ptr[Agent]],
) -> Status: ...


@function
def hsa_amd_pointer_info_set_userdata(ptr: Ptr[Const[void]], userdata: Ptr[void]) -> Status: ...


class DeallocationCallback(Alias, c="hsa_amd_deallocation_callback_t", of=Callback[void, Ptr[void], Ptr[void]]): ...


@function
def hsa_amd_register_deallocation_callback(
    ptr: Ptr[void], callback: DeallocationCallback, user_data: Ptr[void]
) -> Status: ...


@function
def hsa_amd_deregister_deallocation_callback(ptr: Ptr[void], callback: DeallocationCallback) -> Status: ...
