"""What is known of a pointer: who may reach it, whether it is locked, and who wants to hear when it is freed."""

from ...abi.amd.pools import PointerInfo, PointerType
from ...abi.hsa.system import AccessPermission, Status
from ...abi.records import Pages
from ..agents.topology import Agent, Pool, agents, host, real_gpu
from ..answers import u32, u64
from ..calls import Address, Signed, Size, on_shut_down, serves
from ..client import Client
from ..errors import HsaError, require
from ..linux import MS_ASYNC, PAGE
from .allocations import CHECKING, TABLE, Block, allocation_at, allocation_of

if CHECKING:
    from ..checks import regions


class Lock(Block):
    """The program's own memory, which kernels reach at its own address. Locks may overlap."""

    __slots__ = ()
    kind = PointerType.LOCKED


_locks: dict[int, list[Lock]] = {}  # By their starts.
_registrations: dict[int, list[Lock]] = {}


def require_mapped(client: Client, start: int, size: int, status: int) -> None:
    try:
        client.syscall("msync", start - start % PAGE, size + start % PAGE, MS_ASYNC)
    except OSError as error:
        raise HsaError(status) from error


@serves
def hsa_memory_register(client: Client, pointer: int, size: int) -> None:
    """It is only a hint, except to a real GPU."""
    require(size or not pointer)
    if pointer and real_gpu():
        registration = Lock(pointer, size, host().pools[0])
        registration.pin_for_gpu(client)
        _registrations.setdefault(pointer, []).append(registration)


@serves
def hsa_memory_deregister(client: Client, pointer: int) -> None:
    _release_latest(client, _registrations, pointer)


@serves
def hsa_memory_assign_agent(client: Client, pointer: Address, agent: Agent, access: AccessPermission) -> None:
    require(access != AccessPermission.NONE)
    if block := TABLE.containing(pointer):
        block.admit(client, [agent])


@serves
def hsa_amd_agents_allow_access(client: Client, count: Size, guests: Address, flags: int, pointer: Address) -> None:
    require(not flags)
    admitted = Agent.read_array(client, guests, count)
    _known_block(pointer).admit(client, admitted)


@serves
def hsa_amd_memory_lock(
    client: Client, pointer: Address, size: Size, guests: int, count: Signed, result: Address
) -> None:
    hsa_amd_memory_lock_to_pool(client, pointer, size, guests, count, host().pools[-1], 0, result)


@serves
def hsa_amd_memory_lock_to_pool(
    client: Client, pointer: Address, size: Size, guests: int, count: Signed, pool: Pool, flags: int, result: Address
) -> None:
    require(not flags and count >= 0 and bool(guests) == bool(count))
    require(pool.is_system, Pool.invalid)
    lock = Lock(pointer, size, pool)
    admitted = Agent.read_array(client, guests, count) or agents()
    require_mapped(client, pointer, size, Status.ERROR)
    lock.admit(client, admitted)
    _locks.setdefault(pointer, []).append(lock)
    client.write_word(result, pointer)


@serves
def hsa_amd_memory_unlock(client: Client, pointer: int) -> None:
    _release_latest(client, _locks, pointer)


def _release_latest(client: Client, table: dict[int, list[Lock]], pointer: int) -> None:
    if locks := table.get(pointer):
        if real_gpu():  # The call does not say which it means, and the others' pages must stay pinned.
            locks.sort(key=lambda lock: -lock.size)
        lock = locks.pop()
        if CHECKING:
            regions.dismiss(client, lock)
        lock.unpin(client)
        if not locks:
            del table[pointer]


@serves
def hsapy_adopt_blocks(client: Client, blocks: int, count: int) -> None:
    """Take over the allocations and locks that the core has made by itself."""
    for pages in client.read_structs(Pages, blocks, count):
        block = allocation_of(pages) if pages.slot else Lock(pages.start, pages.size, Pool.find(pages.pool))
        block.guests = tuple(agent for agent in agents() if pages.guests >> agent.node & 1)
        if isinstance(block, Lock):
            _locks.setdefault(block.start, []).append(block)
        else:
            TABLE.add(block)


@serves
def hsapy_describe_pointer(client: Client, pointer: int, result: int) -> None:
    """The core answers `hsa_amd_pointer_info` from this, for all of the range, until a call changes memory."""
    block = find_block(pointer)
    if isinstance(block, Lock) or (_locks and not block):
        start, end = pointer, pointer + 1
    else:
        start, end = (block.start, block.end) if block else TABLE.gap_around(pointer)
    client.write(result, u64(start, min(end, 2**64 - 1)) + bytes(_describe(block)))


@serves
def hsa_amd_pointer_info(client: Client, pointer: int, info: int, allocate: int, count: int, accessible: int) -> None:
    """The core has filled `info` in."""
    if block := find_block(pointer):
        handles = [agent.handle for agent in block.agents_with_access()]
        array = client.call(allocate, 8 * len(handles))
        require(array, Status.ERROR_OUT_OF_RESOURCES)
        client.write(array, u64(*handles))
        client.write(count, u32(len(handles)))
        client.write_word(accessible, array)


@serves
def hsa_amd_pointer_info_set_userdata(client: Client, pointer: Address, user_data: int) -> None:
    _known_block(pointer).user_data = user_data


@serves
def hsa_amd_register_deallocation_callback(client: Client, pointer: Address, callback: Address, data: int) -> None:
    allocation = allocation_at(pointer)
    if not allocation:
        raise HsaError(Status.ERROR_INVALID_ALLOCATION)
    allocation.callbacks += ((callback, pointer, data),)


@serves
def hsa_amd_deregister_deallocation_callback(client: Client, pointer: Address, callback: Address) -> None:
    allocation = allocation_at(pointer)
    if not allocation:
        raise HsaError(Status.ERROR_INVALID_ARGUMENT)
    kept = tuple(entry for entry in allocation.callbacks if entry[:2] != (callback, pointer))
    require(kept != allocation.callbacks)
    allocation.callbacks = kept


@on_shut_down
def _unlock_everything(client: Client) -> None:
    for table in (_locks, _registrations):
        while table:
            _release_latest(client, table, next(iter(table)))


def find_block(pointer: int) -> Block | None:
    if block := TABLE.containing(pointer):
        return block
    if pointer in _locks:
        return _locks[pointer][-1]
    return next((lock for locks in _locks.values() for lock in locks if lock.start <= pointer < lock.end), None)


def _known_block(pointer: int) -> Block:
    block = find_block(pointer)
    if not block:
        raise HsaError(Status.ERROR_INVALID_ARGUMENT)
    return block


def _describe(block: Block | None) -> PointerInfo:
    if not block:
        return PointerInfo(type=PointerType.UNKNOWN)
    return PointerInfo(
        type=block.kind,
        agentBaseAddress=block.start,
        hostBaseAddress=block.start,
        sizeInBytes=block.size,
        userData=block.user_data,
        agentOwner=block.pool.owner.handle,
        global_flags=block.pool.flags,
    )
