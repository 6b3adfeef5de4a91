"""Transfers straight between a file and an agent's memory."""

from ...abi.hsa.system import Status
from .. import files
from ..answers import u32
from ..calls import Address, Signed, Size, serves
from ..client import Client


@serves
def hsa_amd_ais_file_read(
    client: Client, file: Signed, memory: Address, size: Size, offset: int, copied: int, error: int
) -> int:
    return _transfer(client, "pread", (file, memory, size, offset), copied, error)


@serves
def hsa_amd_ais_file_write(
    client: Client, file: Signed, memory: Address, size: Size, offset: int, copied: int, error: int
) -> int:
    return _transfer(client, "pwrite", (file, memory, size, offset), copied, error)


def _transfer(client: Client, call: str, request: tuple[int, int, int, int], copied: int, error: int) -> int:
    try:
        count, errno = files.transfer(client, call, *request), 0
    except OSError as failure:
        count, errno = 0, failure.errno or 0
    if copied:
        client.write_word(copied, count)
    if error:
        client.write(error, u32(-errno % 2**32))
    return Status.ERROR if errno else Status.SUCCESS
