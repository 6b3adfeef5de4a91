"""AMD's loader extension: where code objects came from, and where they lie now."""

from ...abi.extensions.loader import LoadedCodeObjectInfo as Info
from ...abi.extensions.loader import LoadedCodeObjectKind, SegmentDescriptor
from ...abi.hsa.system import Status
from ..answers import characters, reply, u32, u64
from ..calls import Address, serves
from ..client import Client
from ..errors import HsaError, require
from ..memory import allocations
from .linking import Executable, Load


@serves
def hsa_ven_amd_loader_query_host_address(client: Client, address: Address, result: Address) -> None:
    _load_at(address)
    client.write_word(result, address)


@serves
def hsa_ven_amd_loader_query_executable(client: Client, address: Address, result: Address) -> None:
    client.write_word(result, _load_at(address).executable.handle)


@serves
def hsa_ven_amd_loader_query_segment_descriptors(client: Client, destination: int, count: Address) -> None:
    room = client.read_word(count)
    require(bool(room) == bool(destination))
    descriptors = [
        SegmentDescriptor(
            agent=load.agent.handle if load.agent else 0,
            executable=load.executable.handle,
            code_object_storage_type=load.storage.kind,
            code_object_storage_base=client.constant(load.storage.path) if load.storage.path else load.storage.address,
            code_object_storage_size=load.storage.size,
            code_object_storage_offset=load.storage.offset,
            segment_base=block.start,
            segment_size=block.size,
        )
        for load in Load.live()
        for block in load.blocks
    ]
    if destination:
        require(room == len(descriptors), Status.ERROR_INCOMPATIBLE_ARGUMENTS)
        client.write(destination, b"".join(map(bytes, descriptors)))
    else:
        client.write_word(count, len(descriptors))


@serves
def hsa_ven_amd_loader_iterate_executables(client: Client, callback: Address, data: int) -> None:
    client.iterate(callback, data, (executable.handle for executable in Executable.live()))


@serves
def hsa_ven_amd_loader_executable_iterate_loaded_code_objects(
    client: Client, executable: Executable, callback: Address, data: int
) -> None:
    client.iterate(callback, data, (load.handle for load in executable.loads), executable.handle)


@serves
def hsa_ven_amd_loader_loaded_code_object_get_info(client: Client, load: Load, attribute: int, value: Address) -> None:
    storage, image = load.storage, load.blocks[0]
    uri = characters(storage.uri(client.syscall("getpid")))
    answers = {
        Info.EXECUTABLE: u64(load.executable.handle),
        Info.KIND: u32(LoadedCodeObjectKind.AGENT if load.agent else LoadedCodeObjectKind.PROGRAM),
        Info.CODE_OBJECT_STORAGE_TYPE: u32(storage.kind),
        Info.CODE_OBJECT_STORAGE_MEMORY_BASE: u64(storage.address),
        Info.CODE_OBJECT_STORAGE_MEMORY_SIZE: u64(storage.size),
        Info.CODE_OBJECT_STORAGE_FILE: u32(storage.descriptor % 2**32),
        Info.LOAD_DELTA: u64(image.start),
        Info.LOAD_BASE: u64(image.start),
        Info.LOAD_SIZE: u64(image.size),
        Info.URI_LENGTH: u32(len(uri)),
        Info.URI: uri,
    }
    if load.agent:
        answers[Info.AGENT] = u64(load.agent.handle)
    reply(client, answers, attribute, value)


def _load_at(address: int) -> Load:
    block = allocations.TABLE.containing(address)
    if block is None or not isinstance(block.holder, Load):
        raise HsaError(Status.ERROR_INVALID_ARGUMENT)
    return block.holder
