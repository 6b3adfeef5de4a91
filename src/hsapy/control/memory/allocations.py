"""The memory that the runtime has given the client, and what each agent has left."""

from ... import settings
from ...abi.amd.pools import PointerType
from ...abi.hsa.system import Status
from ..agents.topology import Agent, Pool, agents, real_gpu
from ..calls import on_shut_down
from ..checks import shading
from ..client import Client
from ..errors import HsaError, require
from ..linux import PAGE, round_up
from .pages import AddressSpace, Mapping, map_zeros
from .ranges import Range, RangeTable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..nvidia.memory import Pin


class Block(Range):
    """A range that `hsa_amd_pointer_info` knows."""

    __slots__ = ("guests", "holder", "pin", "pool", "user_data")
    kind = PointerType.HSA

    def __init__(self, start: int, size: int, pool: Pool) -> None:
        super().__init__(start, size)
        self.pool = pool
        self.guests: tuple[Agent, ...] = ()  # Who besides the pool's owner was given access. It is not enforced.
        self.holder: object = None  # What the block belongs to, unless the client may free it.
        self.user_data = 0
        self.pin: Pin | None = None

    def admit(self, client: Client, guests: list[Agent]) -> None:
        if self.pool.is_real:
            require(all(guest is self.pool.owner for guest in guests), Status.ERROR_INVALID_AGENT)
        elif real_gpu() in guests:
            self.pin_for_gpu(client)
        self.guests = tuple(dict.fromkeys((*self.guests, *guests)))

    def pin_for_gpu(self, client: Client) -> None:
        from ..nvidia.memory import Pin

        self.pin = self.pin or Pin(client, self.start, self.size)

    def unpin(self, client: Client) -> None:
        if self.pin:
            self.pin.release(client)

    def agents_with_access(self) -> list[Agent]:
        return list(dict.fromkeys((self.pool.owner, *self.guests)))


class Allocation(Block):
    __slots__ = ("callbacks", "file", "mapping")

    def __init__(self, start: int, size: int, pool: Pool, mapping: Mapping | None) -> None:
        super().__init__(start, size, pool)
        self.mapping = mapping  # None in a real GPU's memory.
        self.callbacks: tuple[tuple[int, int, int], ...] = ()  # Each a function, a pointer, and the user's data.
        self.file: int | None = None  # The client's descriptor of the file behind it, once it has been shared.


TABLE: RangeTable[Block] = RangeTable()
_space = AddressSpace()
CHECKING = settings.checking()


def charge(pool: Pool, size: int) -> None:
    """Count `size` against the agent's memory."""
    require(size <= pool.largest_allocation, Status.ERROR_INVALID_ALLOCATION)
    size = round_up(size, PAGE)
    require(pool.owner.memory_used + size <= pool.size, Status.ERROR_OUT_OF_RESOURCES)
    pool.owner.memory_used += size


def refund(pool: Pool, size: int) -> None:
    pool.owner.memory_used -= round_up(size, PAGE)


def allocate(client: Client, pool: Pool, size: int, alignment: int = PAGE) -> Allocation:
    charge(pool, size)
    try:
        start, mapping = _take(client, pool, size, alignment)
    except (OSError, HsaError):
        refund(pool, size)
        raise
    allocation = Allocation(start, size, pool, mapping)
    TABLE.add(allocation)
    if CHECKING:
        shading.shade_allocation(client, allocation)
    if pool.is_system and real_gpu():
        try:
            allocation.pin_for_gpu(client)
        except HsaError:
            free(client, allocation)
            raise
    return allocation


def _take(client: Client, pool: Pool, size: int, alignment: int) -> tuple[int, Mapping | None]:
    if not pool.is_real:
        return _space.take(client, size, alignment)
    from ..nvidia import memory

    return memory.allocate(client, size), None


def _leave_gpu(client: Client, block: Block) -> None:
    block.unpin(client)
    if block.pool.is_real and isinstance(block, Allocation):
        from ..nvidia import memory

        memory.free(client, block.start)


def free(client: Client, allocation: Allocation) -> None:
    TABLE.remove(allocation)
    for function, pointer, user_data in allocation.callbacks:
        client.call(function, pointer, user_data)
    _leave_gpu(client, allocation)
    if allocation.file is not None:  # Other processes keep the contents.
        map_zeros(client, round_up(allocation.size, PAGE), at=allocation.start, replace=True)
        client.syscall("close", allocation.file)
    if mapping := allocation.mapping:

        def release(client: Client) -> None:
            _space.give_back(client, allocation.start, allocation.size, mapping)

        if CHECKING:
            shading.quarantine.add(client, shading.Freed(allocation.start, allocation.size, release))
        else:
            release(client)
    refund(allocation.pool, allocation.size)


def allocation_at(address: int) -> Allocation | None:
    block = TABLE.containing(address)
    return block if isinstance(block, Allocation) else None


@on_shut_down
def _free_everything(client: Client) -> None:
    for block in TABLE:
        _leave_gpu(client, block)
        if isinstance(block, Allocation) and block.file is not None:
            client.syscall("close", block.file)
    TABLE.clear()
    shading.quarantine.forget()
    _space.clear(client)
    for agent in agents():
        agent.memory_used = 0
