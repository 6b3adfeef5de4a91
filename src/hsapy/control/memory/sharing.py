"""Allocations shared with other processes, by an IPC handle or a file descriptor.

An allocation is private memory until it is first shared. Then its contents move to a file in memory, which is
mapped in its place.
"""

import contextlib
import struct

from ...abi.amd.pools import PointerType
from ...abi.hsa.system import Status
from .. import files
from ..agents.topology import Agent, Pool, agents, host
from ..answers import u32
from ..calls import Address, Signed, Size, on_shut_down, serves
from ..client import Client
from ..errors import HsaError, require
from ..linux import MAP_SHARED, PAGE, READ_WRITE, round_up
from .allocations import TABLE, Allocation, Block, allocation_at

# The exporter's process and descriptor; the pool's node and flags; the inode, which shows that the descriptor has
# not been reused; and the size.
_IPC_HANDLE = struct.Struct("IIIIQQ")


class Attachment(Block):
    __slots__ = ()
    kind = PointerType.IPC


@serves
def hsa_amd_ipc_memory_create(client: Client, pointer: Address, size: int, handle: Address) -> None:
    allocation = allocation_at(pointer)
    if not allocation or allocation.start != pointer or round_up(size, PAGE) != round_up(allocation.size, PAGE):
        raise HsaError(Status.ERROR_INVALID_ARGUMENT)
    file, pool = _share(client, allocation), allocation.pool
    inode, _ = files.identify(client, file)
    process = client.syscall("getpid")
    client.write(handle, _IPC_HANDLE.pack(process, file, pool.owner.node, pool.flags, inode, allocation.size))


@serves
def hsa_amd_ipc_memory_attach(
    client: Client, handle: Address, length: int, count: int, guests: int, result: Address
) -> None:
    require(guests or not count)
    admitted = Agent.read_array(client, guests, count) or agents()
    process, theirs, node, flags, inode, size = _IPC_HANDLE.unpack(client.read(handle, _IPC_HANDLE.size))
    require(size and round_up(length, PAGE) <= round_up(size, PAGE))
    try:
        file = files.open_anothers(client, process, theirs)
    except OSError as error:
        raise HsaError(Status.ERROR_INVALID_ARGUMENT, f"cannot open memory of process {process}: {error}") from error
    try:
        require(files.identify(client, file) == (inode, round_up(size, PAGE)))
        start = client.syscall("mmap", 0, size, READ_WRITE, MAP_SHARED, file, 0)
    finally:
        client.syscall("close", file)
    attachment = Attachment(start, size, _like_pool(node, flags))
    attachment.admit(client, admitted)
    TABLE.add(attachment)
    client.write_word(result, start)


@serves
def hsa_amd_ipc_memory_detach(client: Client, pointer: Address) -> None:
    attachment = TABLE.containing(pointer)
    if not isinstance(attachment, Attachment) or attachment.start != pointer:
        raise HsaError(Status.ERROR_INVALID_ARGUMENT)
    _detach(client, attachment)


@serves
def hsa_amd_portable_export_dmabuf(
    client: Client, pointer: Address, size: Size, descriptor: Address, offset: Address
) -> None:
    allocation = allocation_at(pointer)
    if not allocation or pointer + size > allocation.end:
        raise HsaError(Status.ERROR_INVALID_ALLOCATION)
    client.write(descriptor, u32(files.duplicate(client, _share(client, allocation))))
    client.write_word(offset, pointer - allocation.start)


@serves
def hsa_amd_portable_export_dmabuf_v2(
    client: Client, pointer: Address, size: Size, descriptor: Address, offset: Address
) -> None:
    """Its flags choose a route over the bus, and there is none."""
    hsa_amd_portable_export_dmabuf(client, pointer, size, descriptor, offset)


@serves
def hsa_amd_portable_close_dmabuf(client: Client, descriptor: Signed) -> int:
    with contextlib.suppress(OSError):
        return client.syscall("close", descriptor)
    return Status.ERROR_RESOURCE_FREE


@on_shut_down
def _detach_everything(client: Client) -> None:
    for block in TABLE:
        if isinstance(block, Attachment):
            _detach(client, block)


def _detach(client: Client, attachment: Attachment) -> None:
    attachment.unpin(client)
    TABLE.remove(attachment)
    client.syscall("munmap", attachment.start, attachment.size)


def _share(client: Client, allocation: Allocation) -> int:
    if allocation.pool.is_real or allocation.pin:
        raise HsaError(Status.ERROR_INVALID_ARGUMENT, "memory that the nvidia agent can reach cannot be shared")
    if allocation.file is None:
        size = round_up(allocation.size, PAGE)
        file = files.create(client, size)
        if not client.helper("core_move_to_file", allocation.start, size, file):
            client.syscall("close", file)
            raise HsaError(Status.ERROR_OUT_OF_RESOURCES, "no room to move the allocation to shared memory")
        allocation.file = file
    return allocation.file


def _like_pool(node: int, flags: int) -> Pool:
    """Our pool that answers to the exporter's, which may have had other agents."""
    pools = [pool for agent in agents() if agent.node == node for pool in agent.pools if pool.flags == flags]
    return (pools or host().pools)[0]
