"""The memory that the runtime has given the client, and what each agent has left."""

from ... import settings
from ...abi.amd.pools import PointerType
from ...abi.hsa.system import Status
from ...abi.records import Pages
from ..agents.topology import Agent, Pool, real_gpu
from ..calls import on_shut_down
from ..client import Client
from ..errors import HsaError, require
from ..linux import MAP_ANONYMOUS, MAP_FIXED, MAP_NORESERVE, MAP_PRIVATE, PAGE, READ_WRITE, round_up
from .ranges import Range, RangeTable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..nvidia.memory import Pin

CHECKING = settings.checking()
if CHECKING:
    from ..checks import regions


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


class Mapping(Range):
    """The arena that holds an allocation, or the allocation with its guards."""

    __slots__ = ("slot",)

    def __init__(self, pages: Pages) -> None:
        super().__init__(pages.mapping_start, pages.mapping_bytes)
        self.slot = pages.slot


class Allocation(Block):
    __slots__ = ("callbacks", "file", "mapping")

    def __init__(self, start: int, size: int, pool: Pool, mapping: Mapping | None) -> None:
        super().__init__(start, size, pool)
        self.mapping = mapping  # None in a real GPU's memory.
        self.callbacks: tuple[tuple[int, int, int], ...] = ()  # Each a function, a pointer, and the user's data.
        self.file: int | None = None  # The client's descriptor of the file behind it, once it has been shared.


TABLE: RangeTable[Block] = RangeTable()


def charge(client: Client, pool: Pool, size: int) -> None:
    """Count `size` against the agent's memory."""
    if status := client.helper("core_charge", pool.handle, size):
        raise HsaError(status)


def refund(client: Client, pool: Pool, size: int) -> None:
    client.helper_later("core_refund", pool.handle, size)


def map_zeros(client: Client, size: int, protection: int = READ_WRITE, at: int = 0, replace: bool = False) -> int:
    flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (MAP_FIXED if replace else 0)
    return client.syscall("mmap", at, size, protection, flags, -1, 0)


def allocate(client: Client, pool: Pool, size: int, alignment: int = PAGE) -> Allocation:
    allocation = _take_from_gpu(client, pool, size) if pool.is_real else _take(client, pool, size, alignment)
    TABLE.add(allocation)
    if CHECKING:
        regions.note_allocation(client, allocation)
    if pool.is_system and real_gpu():
        try:
            allocation.pin_for_gpu(client)
        except HsaError:
            free(client, allocation)
            raise
    return allocation


def _take(client: Client, pool: Pool, size: int, alignment: int) -> Allocation:
    client.helper_later("core_take_from_pool", pool.handle, size, alignment, client.scratch)
    [pages] = client.read_structs(Pages, client.scratch, 1)
    require(not pages.status, pages.status)
    return allocation_of(pages)


def allocation_of(pages: Pages) -> Allocation:
    return Allocation(pages.start, pages.size, Pool.find(pages.pool), Mapping(pages))


def _take_from_gpu(client: Client, pool: Pool, size: int) -> Allocation:
    from ..nvidia import memory

    charge(client, pool, size)
    try:
        return Allocation(memory.allocate(client, size), size, pool, None)
    except OSError, HsaError:
        refund(client, pool, size)
        raise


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
            client.helper_later("core_return_pages", mapping.slot, allocation.size)

        if CHECKING:
            regions.quarantine.add(client, regions.Freed(allocation.start, allocation.size, release))
        else:
            release(client)
    refund(client, allocation.pool, allocation.size)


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
    if CHECKING:
        regions.quarantine.forget()
    client.helper_later("core_return_all_pages")
