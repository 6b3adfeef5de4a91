"""The usual cases of allocating and locking. All others, and every error, go on to the control process."""

from typing import Annotated

from ..abi.amd.pools import MemoryPoolFlag
from ..abi.hsa.system import Status
from ..abi.records import Pages
from ..abi.wire import PASS_ON
from .agents import AGENT_LIMIT, agents, find_agent
from .bridge import hand_over_recent
from .c import MS_ASYNC, NULL, Array, Struct, address, blank, memcpy, msync, raw, sizeof, u32, u64, word
from .helpers import read_safely, write_safely
from .pages import whole_pages
from .pools import core_take_from_pool, find_pool, return_to_pool
from .recent import RECENT_LIMIT, add_recent, find_recent, recent, remove_recent
from .threads import acquire, release


class AgentHandles(Struct):
    handles: Annotated[Array[u64], AGENT_LIMIT]


def hsa_amd_memory_pool_allocate(pool: u64, size: u64, flags: u32, result: u64) -> u64:
    return PASS_ON if flags & MemoryPoolFlag.CONTIGUOUS_FLAG else allocate_recent(pool, size, 0, result)


def hsa_memory_allocate(region: u64, size: u64, result: u64) -> u64:
    return allocate_recent(region, size, every_agent() if is_system_pool(region) else 0, result)


def hsa_amd_memory_pool_free(pointer: u64) -> u64:
    return hsa_memory_free(pointer)


def hsa_memory_free(pointer: u64) -> u64:
    freed = blank(Pages)
    if not take_recent(pointer, False, freed):
        return PASS_ON if pointer else Status.SUCCESS
    return_to_pool(freed)
    return Status.SUCCESS


def hsa_amd_agents_allow_access(count: u32, guests: u64, flags: u64, pointer: u64) -> u64:
    admitted: u64 = 0 if flags else read_agent_set(guests, count)
    acquire(recent.lock)
    pages = find_recent(pointer, False)
    if pages:
        pages.guests |= admitted
    release(recent.lock)
    return Status.SUCCESS if pages and admitted else PASS_ON


def hsa_amd_memory_lock_to_pool(
    pointer: u64, size: u64, guests: u64, count: u32, pool: u64, flags: u32, result: u64
) -> u64:
    locked = blank(Pages)
    locked.start = pointer
    locked.size = size
    locked.pool = pool
    locked.guests = read_agent_set(guests, count) if guests or count else every_agent()
    if flags or not locked.guests or not is_system_pool(pool) or not is_mapped_range(pointer, size):
        return PASS_ON
    return Status.SUCCESS if give_recent(locked, result) else PASS_ON


def hsa_amd_memory_unlock(pointer: u64) -> u64:
    unlocked = blank(Pages)
    return Status.SUCCESS if take_recent(pointer, True, unlocked) else PASS_ON


def is_system_pool(handle: u64) -> bool:
    pool = find_pool(handle)
    return pool != NULL and pool.is_plain and not pool.owner.compute_units


def is_mapped_range(start: u64, size: u64) -> bool:
    offset: u64 = start % whole_pages(1)
    return 0 < start < start + size and size >> 62 == 0 and not msync(raw(start - offset), size + offset, MS_ASYNC)


def every_agent() -> u64:
    return (word(1) << agents.count) - 1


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


def allocate_recent(handle: u64, size: u64, guests: u64, result: u64) -> u64:
    pool = find_pool(handle)
    if not pool or not pool.is_plain or not size:
        return PASS_ON
    pages = blank(Pages)
    core_take_from_pool(handle, size, 1, pages)
    if pages.status:
        return PASS_ON
    pages.guests = guests
    if give_recent(pages, result):
        return Status.SUCCESS
    return_to_pool(pages)
    return PASS_ON


def give_recent(pages: Pages, result: u64) -> bool:
    acquire(recent.lock)
    if recent.count == RECENT_LIMIT:
        hand_over_recent()
    given: bool = write_safely(result, address(pages.start), 8) and add_recent(pages)
    release(recent.lock)
    return given


def take_recent(start: u64, is_lock: bool, taken: Pages) -> bool:
    acquire(recent.lock)
    pages = find_recent(start, is_lock)
    if pages and pages.start == start:
        memcpy(taken, pages, sizeof(Pages))
        remove_recent(pages)
    release(recent.lock)
    return taken.start != 0
