"""A batch of copies, handed one by one to the core's copy engines."""

from typing import NamedTuple

from ...abi.amd.preview import CopyKind, CopyOperation
from ...abi.amd.system import AmdStatus
from ..agents.topology import Agent
from ..calls import Address, Size, serves
from ..client import Client
from ..errors import require

_VERSION = 1


class Copy(NamedTuple):
    """The first arguments of `hsa_amd_memory_async_copy`."""

    destination: int
    destination_agent: int
    source: int
    source_agent: int
    size: int


@serves
def hsa_amd_memory_async_batch_copy(
    client: Client, operations: Address, count: Size, dependency_count: int, dependencies: int
) -> None:
    batch = client.read_structs(CopyOperation, operations, count)
    checked = [(operation.completion_signal, _copies(client, operation)) for operation in batch]
    start_copy, add = client.functions["hsa_amd_memory_async_copy"], client.functions["hsa_signal_add_relaxed"]
    for completion, copies in checked:
        client.call(add, completion, len(copies) - 1)  # Each copy takes 1 away, but the whole operation must take 1.
        for copy in copies:
            client.call_for_status(start_copy, *copy, dependency_count, dependencies, completion)


def _copies(client: Client, operation: CopyOperation) -> list[Copy]:
    require(operation.version == _VERSION and operation.completion_signal)
    plain = not operation.wait_function and not operation.signal_operation
    require(plain and CopyKind.has(operation.kind), AmdStatus.ERROR_NOT_SUPPORTED)
    listed, broadcast = operation.entries > 0, operation.kind == CopyKind.BROADCAST
    require(listed or not broadcast)

    def column(field: int, is_array: bool) -> list[int]:
        return client.read_words(field, operation.entries) if is_array else [field] * (operation.entries or 1)

    columns = (
        column(operation.destination, listed),
        column(operation.destination_agent, listed),
        column(operation.source, listed and not broadcast),
        column(operation.source_agent, False),
        column(operation.size, listed and not broadcast),
    )
    copies = [Copy(*row) for row in zip(*columns, strict=True)]
    for copy in copies:
        require(copy.destination and copy.source)
        Agent.find(copy.destination_agent)
        Agent.find(copy.source_agent)
    return copies
