"""The memory that the runtime has given the client, and what each agent has left."""

from ...abi.amd.pools import PointerType
from ...abi.hsa.system import Status
from ..agents.topology import Agent, Pool, agents
from ..calls import on_shut_down
from ..client import Client
from ..errors import require
from ..linux import PAGE, round_up
from .pages import AddressSpace, Mapping, map_zeros
from .ranges import Range, RangeTable


class Block(Range):
    """A range that `hsa_amd_pointer_info` knows."""

    __slots__ = ("guests", "holder", "pool", "user_data")
    kind = PointerType.HSA

    def __init__(self, start: int, size: int, pool: Pool) -> None:
        super().__init__(start, size)
        self.pool = pool
        self.guests: tuple[Agent, ...] = ()  # Who besides the pool's owner was given access. It is not enforced.
        self.holder: object = None  # What the block belongs to, unless the client may free it.
        self.user_data = 0

    def admit(self, client: Client, guests: list[Agent]) -> None:
        self.guests = tuple(dict.fromkeys((*self.guests, *guests)))

    def agents_with_access(self) -> list[Agent]:
        return list(dict.fromkeys((self.pool.owner, *self.guests)))


class Allocation(Block):
    __slots__ = ("callbacks", "file", "mapping")

    def __init__(self, start: int, size: int, pool: Pool, mapping: Mapping) -> None:
        super().__init__(start, size, pool)
        self.mapping = mapping
        self.callbacks: tuple[tuple[int, int, int], ...] = ()  # Each a function, a pointer, and the user's data.
        self.file: int | None = None  # The client's descriptor of the file behind it, once it has been shared.


TABLE: RangeTable[Block] = RangeTable()
_space = AddressSpace()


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
        start, mapping = _space.take(client, size, alignment)
    except OSError:
        refund(pool, size)
        raise
    allocation = Allocation(start, size, pool, mapping)
    TABLE.add(allocation)
    return allocation


def free(client: Client, allocation: Allocation) -> None:
    TABLE.remove(allocation)
    for function, pointer, user_data in allocation.callbacks:
        client.call(function, pointer, user_data)
    if allocation.file is not None:  # Other processes keep the contents.
        map_zeros(client, round_up(allocation.size, PAGE), at=allocation.start, replace=True)
        client.syscall("close", allocation.file)
    _space.give_back(client, allocation.start, allocation.size, allocation.mapping)
    refund(allocation.pool, allocation.size)


def allocation_at(address: int) -> Allocation | None:
    block = TABLE.containing(address)
    return block if isinstance(block, Allocation) else None


@on_shut_down
def _free_everything(client: Client) -> None:
    for block in TABLE:
        if isinstance(block, Allocation) and block.file is not None:
            client.syscall("close", block.file)
    TABLE.clear()
    _space.clear(client)
    for agent in agents():
        agent.memory_used = 0
