"""Code object readers: the bytes of a code object, and where the client keeps them."""

import os

from ...abi.extensions.loader import CodeObjectStorageType
from ...abi.hsa.system import Status
from .. import files
from ..calls import Address, Signed, Size, serves
from ..client import Client
from ..errors import HsaError, require
from ..resources import Resource


class Storage:
    """Where a code object came from, as debuggers and profilers ask."""

    def __init__(self, size: int, *, address: int = 0, descriptor: int = -1, path: str = "", offset: int = 0) -> None:
        self.size = size
        self.address = address
        self.descriptor = descriptor
        self.path = path
        self.offset = offset

    @property
    def kind(self) -> int:
        if self.descriptor >= 0:
            return CodeObjectStorageType.FILE
        return CodeObjectStorageType.MEMORY if self.address else CodeObjectStorageType.NONE

    def uri(self, process: int) -> str:
        if self.kind == CodeObjectStorageType.FILE:
            from urllib.parse import quote

            return f"file://{quote(os.fsencode(self.path))}#offset={self.offset}&size={self.size}"
        return f"memory://{process}#offset={self.address:#x}&size={self.size}"


class Reader(Resource):
    invalid = Status.ERROR_INVALID_CODE_OBJECT_READER

    def __init__(self, image: bytes, storage: Storage) -> None:
        super().__init__()
        self.image = image
        self.storage = storage


@serves
def hsa_code_object_reader_create_from_memory(client: Client, address: Address, size: Size, result: Address) -> None:
    client.write_word(result, Reader(client.read(address, size), Storage(size, address=address)).handle)


@serves
def hsa_code_object_reader_create_from_file(client: Client, descriptor: Signed, result: Address) -> None:
    client.write_word(result, _read_file(client, descriptor, 0, None).handle)


@serves
def hsa_ven_amd_loader_code_object_reader_create_from_file_with_offset_size(
    client: Client, descriptor: Signed, offset: int, size: Size, result: Address
) -> None:
    client.write_word(result, _read_file(client, descriptor, offset, size).handle)


@serves
def hsa_code_object_reader_destroy(client: Client, reader: Reader) -> None:
    reader.retire()


def _read_file(client: Client, descriptor: int, offset: int, size: int | None) -> Reader:
    try:
        _, file_size = files.identify(client, descriptor)
        size = size or file_size
        require(offset + size <= file_size, Status.ERROR_INVALID_CODE_OBJECT)
        image = files.read(client, descriptor, offset, size)
        path = files.path_of(client, descriptor)
    except OSError as error:
        raise HsaError(Status.ERROR_INVALID_FILE) from error
    return Reader(image, Storage(size, descriptor=descriptor, path=path, offset=offset))
