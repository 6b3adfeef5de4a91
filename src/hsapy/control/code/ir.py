"""A code object that is one kernel in IR text, as the Python API makes them."""

import hashlib
import struct

from ...compiler.jobs import Source
from .formats import malformed, wrap
from .model import CodeObject, Kernel

_SIZES = struct.Struct("<4I")  # Bytes of kernel arguments, of group memory and of private memory; the wave size.
_KERNARG_ALIGNMENT = 16


def write(isa: str, name: str, text: str, sizes: tuple[int, int, int, int]) -> bytes:
    return wrap("ir", _SIZES.pack(*sizes) + "\0".join((isa, name, text)).encode())


def read(payload: bytes) -> CodeObject:
    try:
        kernarg_bytes, group_bytes, private_bytes, wave_size = _SIZES.unpack_from(payload)
        isa, name, text = payload[_SIZES.size :].decode().split("\0", 2)
    except struct.error, ValueError:
        raise malformed("the code object is damaged") from None
    source = Source("ir", text.encode(), hashlib.sha256(text.encode()).digest(), name, isa)
    kernel = Kernel(name, source, (), kernarg_bytes, _KERNARG_ALIGNMENT, group_bytes, private_bytes, wave_size)
    return CodeObject(isa, (kernel,))
