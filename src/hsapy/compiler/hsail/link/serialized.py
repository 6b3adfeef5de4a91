"""The stored form of a finalized program. It holds BRIG, not machine code, so it outlives releases and hosts.

Format 1: the 8 bytes of `MAGIC`; then, little-endian, the version (4 bytes), the payload's CRC-32 (4) and its
size (8); then the payload, a MessagePack map of the fields of `Options` and of "modules", a list of bare BRIG.
"""

import struct
import zlib
from collections.abc import Callable, Sequence

import msgpack

from hsapy.compiler.hsail.brig.errors import HsailError
from hsapy.compiler.hsail.brig.model import Module
from hsapy.compiler.hsail.link.finalized import Finalized, Options
from hsapy.compiler.hsail.link.program import Program

MAGIC = b"hsapyHSA"
VERSION = 1
HEADER = struct.Struct("<8sIIQ")


def serialize(modules: Sequence[bytes], options: Options) -> bytes:
    payload: bytes = msgpack.packb({**options._asdict(), "modules": modules})
    return HEADER.pack(MAGIC, VERSION, zlib.crc32(payload), len(payload)) + payload


def serialized_size(header: bytes) -> int:
    """Of the whole, from its first `HEADER.size` bytes."""
    if len(header) < HEADER.size or not header.startswith(MAGIC):
        raise HsailError("this is no finalized HSAIL program")
    _, version, _, size = HEADER.unpack_from(header)
    if version != VERSION:
        raise HsailError(f"the finalized program has format {version}; this release reads format {VERSION}")
    return HEADER.size + int(size)


def deserialize(data: bytes, read: Callable[[bytes], Module]) -> Finalized:
    """`read` decodes each module, and validates it unless the data is known to be good."""
    payload = data[HEADER.size : serialized_size(data)]
    if zlib.crc32(payload) != HEADER.unpack_from(data)[2]:
        raise HsailError("the finalized program is cut short or damaged")
    try:
        fields = msgpack.unpackb(payload, use_list=False)
        modules = [bytes(memoryview(module)) for module in fields.pop("modules")]
        options = Options(**fields)
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise HsailError(f"the finalized program is malformed: {error}") from None
    program = Program(options.profile)
    for module in modules:
        program.add(read(module))
    return Finalized(program, options)
