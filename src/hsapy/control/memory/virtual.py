"""The virtual memory functions. Physical memory is a file in memory, and access is the protection of its mapping."""

from ...abi.amd.pools import PointerType
from ...abi.amd.virtual import MemoryAccessDesc, MemoryType, ReserveFlag
from ...abi.hsa.system import AccessPermission, Status
from .. import files
from ..agents.topology import Agent, Pool, agents, real_gpu
from ..answers import u32
from ..calls import Address, Signed, Size, on_shut_down, serves
from ..client import Client
from ..errors import HsaError, require
from ..linux import MAP_FIXED, MAP_SHARED, PAGE, PROT_NONE, PROT_READ, PROT_WRITE, READ_WRITE, round_up
from ..nvidia import memory as gpu
from ..resources import Resource
from .allocations import TABLE, Block, charge, map_zeros, refund
from .ranges import Range, RangeTable

_PROTECTIONS = {
    AccessPermission.NONE: PROT_NONE,
    AccessPermission.RO: PROT_READ,
    AccessPermission.WO: PROT_WRITE,
    AccessPermission.RW: READ_WRITE,
}


class Physical(Resource):
    """It lasts while the client holds a reference to it or has it mapped."""

    invalid = Status.ERROR_INVALID_ALLOCATION

    def __init__(self, file: int, size: int, pool: Pool, kind: int, imported: bool = False) -> None:
        super().__init__()
        self.file = file  # For a real GPU's memory, its driver's handle.
        self.size = size
        self.pool = pool
        self.kind = kind
        self.imported = imported
        self.references = 1
        self.views = 0

    def free_if_unused(self, client: Client) -> None:
        if not self.references and not self.views:
            self.retire()
            self.close(client)
            if not self.imported:
                refund(client, self.pool, self.size)

    def close(self, client: Client) -> None:
        if self.pool.is_real:
            gpu.release_physical(client, self.file)
        else:
            client.syscall("close", self.file)


class View(Block):
    """Physical memory, mapped into a reservation."""

    __slots__ = ("permissions", "physical")
    kind = PointerType.HSA_VMEM

    def __init__(self, start: int, size: int, physical: Physical) -> None:
        super().__init__(start, size, physical.pool)
        self.physical = physical
        self.permissions: dict[Agent, int] = {}

    def admit(self, client: Client, guests: list[Agent]) -> None:
        self.permit(client, dict.fromkeys(guests, AccessPermission.RW))

    def unmap(self, client: Client) -> None:
        if self.pool.is_real:
            gpu.unmap(client, self.start, self.size)
        else:
            map_zeros(client, self.size, PROT_NONE, self.start, replace=True)

    def agents_with_access(self) -> list[Agent]:
        return [agent for agent, permission in self.permissions.items() if permission]

    def permit(self, client: Client, permissions: dict[Agent, int]) -> None:
        """All agents share the pages, so these allow whatever any one agent may do."""
        if any(permission and agent.target.is_real != self.pool.is_real for agent, permission in permissions.items()):
            raise HsaError(Status.ERROR_INVALID_AGENT, "the nvidia agent shares no virtual memory with the others")
        self.permissions |= permissions
        if self.pool.is_real:
            gpu.permit(client, self.start, self.size, self.permissions.get(self.pool.owner, AccessPermission.NONE))
            return
        protection = PROT_NONE
        for permission in self.permissions.values():
            protection |= _PROTECTIONS[permission]
        client.syscall("mprotect", self.start, self.size, protection)


class Reservation(Range):
    __slots__ = ()

    def free(self, client: Client) -> None:
        client.syscall("munmap", self.start, self.size)


class GpuReservation(Reservation):
    __slots__ = ()

    def free(self, client: Client) -> None:
        gpu.unreserve(client, self.start, self.size)


_reservations: RangeTable[Reservation] = RangeTable()


@serves
def hsa_amd_vmem_address_reserve(client: Client, result: Address, size: Size, wish: int, flags: int) -> None:
    hsa_amd_vmem_address_reserve_align(client, result, size, wish, 0, flags)


@serves
def hsa_amd_vmem_address_reserve_align(
    client: Client, result: Address, size: Size, wish: int, alignment: int, flags: int
) -> None:
    require(alignment.bit_count() <= 1)
    require(size + alignment < 2**63, Status.ERROR_OUT_OF_RESOURCES)
    alignment, pages = max(alignment, PAGE), round_up(size, PAGE)
    if real_gpu() and not flags & ReserveFlag.NO_REGISTER:
        start = gpu.reserve(client, size, alignment, wish)
        _reservations.add(GpuReservation(start, size))
        client.write_word(result, start)
        return
    # HIP asks for an unregistered range to use as managed memory, and maps nothing into it.
    protection = READ_WRITE if flags & ReserveFlag.NO_REGISTER else PROT_NONE
    length = pages + alignment - PAGE
    base = map_zeros(client, length, protection, wish)
    start = round_up(base, alignment)
    for slack, slack_end in ((base, start), (start + pages, base + length)):
        if slack < slack_end:
            client.syscall("munmap", slack, slack_end - slack)
    _reservations.add(Reservation(start, size))
    client.write_word(result, start)


@serves
def hsa_amd_vmem_address_free(client: Client, start: Address, size: Size) -> None:
    reservation = _reservations.containing(start)
    if not reservation or reservation.start != start:
        raise HsaError(Status.ERROR_INVALID_ALLOCATION)
    require(size == reservation.size)
    require(not TABLE.overlapping(start, start + size), Status.ERROR_RESOURCE_FREE)
    _reservations.remove(reservation)
    reservation.free(client)


@serves
def hsa_amd_vmem_handle_create(
    client: Client, pool_handle: int, size: Size, kind: MemoryType, flags: int, result: Address
) -> None:
    pool = Pool.find(pool_handle, Status.ERROR_INVALID_ARGUMENT)
    require(size % PAGE == 0)
    charge(client, pool, size)
    try:
        file = gpu.create_physical(client, size) if pool.is_real else files.create(client, size)
    except OSError, HsaError:
        refund(client, pool, size)
        raise
    client.write_word(result, Physical(file, size, pool, kind).handle)


@serves
def hsa_amd_vmem_handle_release(client: Client, physical: Physical) -> None:
    require(physical.references, Physical.invalid)
    physical.references -= 1
    physical.free_if_unused(client)


@serves
def hsa_amd_vmem_map(client: Client, start: Address, size: Size, offset: int, handle: int) -> None:
    physical = Physical.find(handle, Status.ERROR_INVALID_ARGUMENT)
    _require_reserved(start, size)
    require(start % PAGE == size % PAGE == offset % PAGE == 0 and offset + size <= physical.size)
    require(not TABLE.overlapping(start, start + size))
    if physical.pool.is_real:
        gpu.map_physical(client, start, size, offset, physical.file)
    else:
        client.syscall("mmap", start, size, PROT_NONE, MAP_SHARED | MAP_FIXED, physical.file, offset)
    physical.views += 1
    TABLE.add(View(start, size, physical))


@serves
def hsa_amd_vmem_unmap(client: Client, start: Address, size: Size) -> None:
    for view in _views(start, size):
        view.unmap(client)
        TABLE.remove(view)
        view.physical.views -= 1
        view.physical.free_if_unused(client)


@serves
def hsa_amd_vmem_set_access(client: Client, start: Address, size: Size, descriptors: Address, count: Size) -> None:
    entries = client.read_structs(MemoryAccessDesc, descriptors, count)
    permissions: dict[Agent, int] = {Agent.find(entry.agent_handle): entry.permissions for entry in entries}
    require(_PROTECTIONS.keys() >= set(permissions.values()))
    _require_reserved(start, size)
    for view in _views(start, size):
        view.permit(client, permissions)


@serves
def hsa_amd_vmem_get_access(client: Client, address: Address, result: Address, agent: Agent) -> None:
    client.write(result, u32(_view_at(address).permissions.get(agent, AccessPermission.NONE)))


@serves
def hsa_amd_vmem_export_shareable_handle(client: Client, result: Address, physical: Physical) -> None:
    require(not physical.pool.is_real, Physical.invalid)
    client.write(result, u32(files.duplicate(client, physical.file)))


@serves
def hsa_amd_vmem_import_shareable_handle(client: Client, descriptor: Signed, result: Address) -> None:
    try:
        _, size = files.identify(client, descriptor)
    except OSError as error:
        raise HsaError(Status.ERROR_INVALID_ARGUMENT) from error
    require(size and size % PAGE == 0)
    pool = agents()[1].shared_pool  # The file does not say which pool it came from.
    physical = Physical(files.duplicate(client, descriptor), size, pool, MemoryType.NONE, imported=True)
    client.write_word(result, physical.handle)


@serves
def hsa_amd_vmem_retain_alloc_handle(client: Client, result: Address, address: Address) -> None:
    physical = _view_at(address).physical
    physical.references += 1
    client.write_word(result, physical.handle)


@serves
def hsa_amd_vmem_get_alloc_properties_from_handle(
    client: Client, physical: Physical, pool: Address, kind: Address
) -> None:
    client.write_word(pool, physical.pool.handle)
    client.write(kind, u32(physical.kind))


@on_shut_down
def _release_everything(client: Client) -> None:
    for block in TABLE:
        if isinstance(block, View):
            block.unmap(client)
    for reservation in _reservations:
        reservation.free(client)
    _reservations.clear()
    for physical in Physical.live():
        physical.close(client)


def _require_reserved(start: int, size: int) -> None:
    reservation = _reservations.containing(start)
    require(reservation and start + size <= reservation.end)


def _view_at(address: int) -> View:
    view = TABLE.containing(address)
    if not isinstance(view, View):
        raise HsaError(Status.ERROR_INVALID_ALLOCATION)
    return view


def _views(start: int, size: int) -> list[View]:
    """The mappings that make up the range exactly."""
    views = [_view_at(start)]
    require(views[0].start == start, Status.ERROR_INVALID_ALLOCATION)
    views += [block for block in TABLE.overlapping(views[0].end, start + size) if isinstance(block, View)]
    require(views[-1].end == start + size and sum(view.size for view in views) == size)
    return views
