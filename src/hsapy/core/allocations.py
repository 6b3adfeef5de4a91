"""The usual cases of allocating and freeing. All others, and every error, go on to the control process."""

from typing import Annotated

from ..abi.amd.pools import MemoryPoolFlag
from ..abi.hsa.system import Status
from ..abi.records import Pages
from .agents import AGENT_LIMIT, agents, find_agent
from .bridge import ask, ask_four, hand_over_recent
from .c import Array, Struct, address, blank, memcpy, sizeof, u32, u64, word
from .helpers import read_safely, write_safely
from .pools import core_take_from_pool, find_pool, return_to_pool
from .recent import RECENT_LIMIT, add_recent, find_recent, recent, remove_recent
from .threads import acquire, release


class AgentHandles(Struct):
    handles: Annotated[Array[u64], AGENT_LIMIT]


def hsa_amd_memory_pool_allocate(pool: u64, size: u64, flags: u32, result: u64) -> u32:
    if not flags & MemoryPoolFlag.CONTIGUOUS_FLAG and allocate_recent(pool, size, False, result):
        return Status.SUCCESS
    return ask_four(b"hsa_amd_memory_pool_allocate", pool, size, flags, result)


def hsa_memory_allocate(region: u64, size: u64, result: u64) -> u32:
    if allocate_recent(region, size, True, result):
        return Status.SUCCESS
    return ask(b"hsa_memory_allocate", region, size, result)


def hsa_amd_memory_pool_free(pointer: u64) -> u32:
    return Status.SUCCESS if free_recent(pointer) else ask(b"hsa_amd_memory_pool_free", pointer, 0, 0)


def hsa_memory_free(pointer: u64) -> u32:
    return Status.SUCCESS if free_recent(pointer) else ask(b"hsa_memory_free", pointer, 0, 0)


def hsa_amd_agents_allow_access(count: u32, guests: u64, flags: u64, pointer: u64) -> u32:
    admitted: u64 = 0 if flags else read_agent_set(guests, count)
    acquire(recent.lock)
    pages = find_recent(pointer)
    if pages:
        pages.guests |= admitted
    release(recent.lock)
    if pages and admitted:
        return Status.SUCCESS
    return ask_four(b"hsa_amd_agents_allow_access", count, guests, flags, pointer)


def read_agent_set(handles: u64, count: u32) -> u64:
    """A bit for each agent's node, or 0 if anything is amiss."""
    copy = blank(AgentHandles)
    if count > AGENT_LIMIT or not read_safely(copy, handles, 8 * count):
        return 0
    nodes: u64 = 0
    for index in range(count):
        agent = find_agent(copy.handles[index])
        if not agent:
            return 0
        nodes |= word(1) << agent.node
    return nodes


def allocate_recent(handle: u64, size: u64, as_region: bool, result: u64) -> bool:
    pool = find_pool(handle)
    if not pool or not pool.is_plain or not size:
        return False
    pages = blank(Pages)
    core_take_from_pool(handle, size, 1, pages)
    if pages.status:
        return False
    if as_region and not pool.owner.compute_units:  # All agents may reach a region of the system's.
        pages.guests = (word(1) << agents.count) - 1
    acquire(recent.lock)
    if recent.count == RECENT_LIMIT:
        hand_over_recent()
    given: bool = write_safely(result, address(pages.start), 8) and add_recent(pages)
    release(recent.lock)
    if not given:
        return_to_pool(pages)
    return given


def free_recent(pointer: u64) -> bool:
    freed = blank(Pages)
    acquire(recent.lock)
    pages = find_recent(pointer)
    if pages and pages.start == pointer:
        memcpy(freed, pages, sizeof(Pages))
        remove_recent(pages)
    release(recent.lock)
    if freed.start:
        return_to_pool(freed)
    return freed.start != 0
