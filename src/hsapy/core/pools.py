"""The memory pools, and how much of each agent's memory is taken. The control process tells of them at each start."""

from typing import Annotated, Final

from ..abi.hsa.system import Status
from ..abi.records import Pages
from .agents import AGENT_LIMIT, Agent, find_agent
from .c import NULL, Array, Inline, Struct, address, at, atomic_add, blank, nth, u32, u64
from .pages import Slot, core_return_pages, take_pages, whole_pages


POOL_LIMIT: Final = 4 * AGENT_LIMIT


class Pool(Struct):
    handle: u64
    owner: Agent
    flags: u32
    is_plain: bool  # Its blocks need only pages: no checks or real GPU have to know of them.


class Pools(Struct):
    count: int
    known: Annotated[Array[Inline[Pool]], POOL_LIMIT]


pools = blank(Pools)


def core_add_pool(handle: u64, owner: u64, flags: u32, is_plain: bool) -> None:
    pool = nth(pools.known, pools.count)
    pool.handle = handle
    pool.owner = find_agent(owner)
    pool.flags = flags
    pool.is_plain = is_plain
    pools.count += 1


def find_pool(handle: u64) -> Pool:
    for index in range(pools.count):
        if nth(pools.known, index).handle == handle:
            return nth(pools.known, index)
    return NULL


def core_charge(handle: u64, size: u64) -> u64:
    """Count `size` against the memory of a pool's owner, and give a status."""
    pool = find_pool(handle)
    if not pool or size > pool.owner.memory:
        return Status.ERROR_INVALID_ALLOCATION
    used: u64 = atomic_add(address(pool.owner.memory_used), whole_pages(size))
    if used + whole_pages(size) <= pool.owner.memory:
        return Status.SUCCESS
    core_refund(handle, size)
    return Status.ERROR_OUT_OF_RESOURCES


def core_refund(handle: u64, size: u64) -> None:
    atomic_add(address(find_pool(handle).owner.memory_used), -whole_pages(size))


def core_take_from_pool(handle: u64, size: u64, alignment: u64, pages: Pages) -> None:
    pages.pool = handle
    pages.size = size
    pages.status = core_charge(handle, size)
    if not pages.status and not take_pages(pages, alignment):
        core_refund(handle, size)
        pages.status = Status.ERROR_OUT_OF_RESOURCES


def return_to_pool(pages: Pages) -> None:
    core_return_pages(at(Slot, pages.slot), pages.size)
    core_refund(pages.pool, pages.size)
