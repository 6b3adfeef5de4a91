"""Regions and memory pools: their attributes, and allocation from them."""

from ...abi.amd.agents import AmdRegionInfo
from ...abi.amd.pools import (
    AgentMemoryPoolInfo,
    LinkInfoType,
    MemoryPoolAccess,
    MemoryPoolFlag,
    MemoryPoolInfo,
    MemoryPoolLinkInfo,
    MemoryPoolLocation,
    PoolSegment,
)
from ...abi.hsa.memory import RegionInfo, RegionSegment
from ...abi.hsa.system import Status
from ...abi.records import Topic
from ..agents.topology import Agent, Pool, agents
from ..answers import flags, reply, reply_for_good, u32, u64
from ..calls import Address, Size, serves
from ..client import Client
from ..errors import HsaError, require
from ..linux import PAGE
from . import allocations

if allocations.CHECKING:
    from ..checks import regions

_LINK = MemoryPoolLinkInfo(
    atomic_support_32bit=True,  # Without atomics HIP refuses kernels that print or allocate.
    atomic_support_64bit=True,
    coherent_support=True,
    link_type=LinkInfoType.PCIE,
    numa_distance=20,
)
# An NVIDIA GPU's atomics and the host's do not mix.
_REAL_LINK = MemoryPoolLinkInfo(coherent_support=True, link_type=LinkInfoType.PCIE, numa_distance=20)


@serves
def hsa_agent_iterate_regions(client: Client, agent: Agent, callback: Address, data: int) -> None:
    client.iterate(callback, data, (region.handle for region in agent.regions))


@serves
def hsa_amd_agent_iterate_memory_pools(client: Client, agent: Agent, callback: Address, data: int) -> None:
    client.iterate(callback, data, (pool.handle for pool in agent.pools))


@serves
def hsa_region_get_info(client: Client, region: int, attribute: int, value: Address) -> None:
    pool = Pool.find(region, Status.ERROR_INVALID_REGION)
    answers = {
        RegionInfo.SEGMENT: u32(RegionSegment.GLOBAL if pool.is_global else RegionSegment.GROUP),
        RegionInfo.GLOBAL_FLAGS: u32(pool.flags),
        RegionInfo.SIZE: u64(pool.size),
        RegionInfo.ALLOC_MAX_SIZE: u64(pool.largest_allocation),
        RegionInfo.ALLOC_MAX_PRIVATE_WORKGROUP_SIZE: u32(0),
        RegionInfo.RUNTIME_ALLOC_ALLOWED: flags(pool.is_global),
        RegionInfo.RUNTIME_ALLOC_GRANULE: u64(pool.granule),
        RegionInfo.RUNTIME_ALLOC_ALIGNMENT: u64(pool.granule),
        AmdRegionInfo.HOST_ACCESSIBLE: flags(pool.is_system),
        AmdRegionInfo.BASE: u64(0),
        AmdRegionInfo.BUS_WIDTH: u32(pool.owner.target.memory_bus_bits),
        AmdRegionInfo.MAX_CLOCK_FREQUENCY: u32(pool.owner.target.memory_mhz),
    }
    reply_for_good(client, Topic.REGION, region, answers, attribute, value)


@serves
def hsa_amd_memory_pool_get_info(client: Client, pool: Pool, attribute: int, value: Address) -> None:
    answers = {
        MemoryPoolInfo.SEGMENT: u32(PoolSegment.GLOBAL if pool.is_global else PoolSegment.GROUP),
        MemoryPoolInfo.GLOBAL_FLAGS: u32(pool.flags),
        MemoryPoolInfo.SIZE: u64(pool.size),
        MemoryPoolInfo.RUNTIME_ALLOC_ALLOWED: flags(pool.is_global),
        MemoryPoolInfo.RUNTIME_ALLOC_GRANULE: u64(pool.granule),
        MemoryPoolInfo.RUNTIME_ALLOC_ALIGNMENT: u64(pool.granule),
        MemoryPoolInfo.RUNTIME_ALLOC_REC_GRANULE: u64(pool.recommended_granule),
        MemoryPoolInfo.ACCESSIBLE_BY_ALL: flags(pool.is_system),
        MemoryPoolInfo.ALLOC_MAX_SIZE: u64(pool.largest_allocation),
    }
    if pool.is_global:
        answers[MemoryPoolInfo.LOCATION] = u32(MemoryPoolLocation.CPU if pool.is_system else MemoryPoolLocation.GPU)
    reply_for_good(client, Topic.POOL, pool.handle, answers, attribute, value)


@serves
def hsa_amd_agent_memory_pool_get_info(
    client: Client, agent: Agent, pool: Pool, attribute: int, value: Address
) -> None:
    if agent is pool.owner:
        access = MemoryPoolAccess.ALLOWED_BY_DEFAULT
    else:
        reachable = pool.is_global and not pool.is_real
        access = MemoryPoolAccess.DISALLOWED_BY_DEFAULT if reachable else MemoryPoolAccess.NEVER_ALLOWED
    linked = access == MemoryPoolAccess.DISALLOWED_BY_DEFAULT
    link = _REAL_LINK if agent.target.is_real else _LINK
    answers = {
        AgentMemoryPoolInfo.ACCESS: u32(access),
        AgentMemoryPoolInfo.NUM_LINK_HOPS: u32(linked),
        AgentMemoryPoolInfo.LINK_INFO: bytes(link if linked else MemoryPoolLinkInfo()),
    }
    reply(client, answers, attribute, value)


def _allocate(client: Client, pool: Pool, size: int) -> allocations.Allocation:
    allocation = allocations.allocate(client, pool, size)
    if allocations.CHECKING and not pool.is_system and allocation.mapping:
        regions.mark_unwritten(client, allocation)
    return allocation


@serves
def hsa_memory_allocate(client: Client, region: int, size: Size, result: Address) -> None:
    pool = Pool.find(region, Status.ERROR_INVALID_REGION)
    allocation = _allocate(client, pool, size)
    if pool.is_system:
        allocation.admit(client, agents())
    client.write_word(result, allocation.start)


@serves
def hsa_amd_memory_pool_allocate(client: Client, pool: Pool, size: Size, flags: int, result: Address) -> None:
    if flags & MemoryPoolFlag.CONTIGUOUS_FLAG and size > PAGE:
        raise HsaError(Status.ERROR_OUT_OF_RESOURCES, "a process cannot get more than a page of contiguous memory")
    client.write_word(result, _allocate(client, pool, size).start)


@serves
def hsa_memory_free(client: Client, pointer: int) -> None:
    if not pointer:
        return
    allocation = allocations.allocation_at(pointer)
    if not allocation or allocation.start != pointer or allocation.holder:
        client.call(client.functions["core_report_free_in_use"], pointer)
        raise HsaError(Status.ERROR_INVALID_ALLOCATION)
    allocations.free(client, allocation)


@serves
def hsa_amd_memory_pool_free(client: Client, pointer: int) -> None:
    hsa_memory_free(client, pointer)


@serves
def hsa_amd_memory_pool_can_migrate(client: Client, source: Pool, destination: Pool, result: Address) -> None:
    client.write(result, flags(all(pool.is_global and not pool.is_real for pool in (source, destination))))


@serves
def hsa_amd_memory_migrate(client: Client, pointer: Address, pool: Pool, flags: int) -> None:
    """No bytes move, since all pools that allow this are the host's memory."""
    allocation = allocations.allocation_at(pointer)
    if flags or not allocation or allocation.start != pointer:
        raise HsaError(Status.ERROR_INVALID_ARGUMENT)
    require(pool.is_global and not pool.is_real and not allocation.pool.is_real, Pool.invalid)
    if pool.owner is not allocation.pool.owner:
        allocations.charge(client, pool, allocation.size)
        allocations.refund(client, allocation.pool, allocation.size)
    allocation.pool = pool
