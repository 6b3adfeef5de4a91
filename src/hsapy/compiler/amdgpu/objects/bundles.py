"""Clang's offload bundles, which hold a code object for each target, alone or inside a host program."""

import re
import struct
import zlib
from collections.abc import Container, Iterator
from itertools import islice

from hsapy.compiler.amdgpu.objects.code_object import CodeObject, CodeObjectError, is_code_object

UNPACKED_LIMIT = 1 << 32

_MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"
# A plain bundle with a small count of entries, or a compressed one with its version and method.
_START = re.compile(_MAGIC + rb"(?=[^\0]\0{7})|CCOB([\1-\3])\0([\0\1])\0")
_ENTRY = struct.Struct("<3Q")
# By version: the header, of which only the unpacked size is read.
_COMPRESSED_HEADERS = {1: struct.Struct("<8xI8x"), 2: struct.Struct("<12xI8x"), 3: struct.Struct("<16xQ8x")}


class WrongTarget(CodeObjectError):
    """The code is sound, but for another processor."""


def code_objects(data: bytes, bundle_limit: int | None = None) -> list[CodeObject]:
    """The code objects, at least one, in `data`: a code object, a bundle, or a HIP program or library."""
    try:
        in_bundles = _all_entries(data, bundle_limit)
        found = [CodeObject(each) for each in ([data] if is_code_object(data) else filter(is_code_object, in_bundles))]
    except struct.error:
        raise CodeObjectError("the offload bundle is cut short") from None
    if not found:
        raise CodeObjectError("not an AMD GPU code object or offload bundle")
    return found


def suited_to(found: list[CodeObject], processor: str, agents: Container[str] = ()) -> list[CodeObject]:
    """Those that `processor` can run; its own come before generic ones. With none, one of `agents` may be advised."""
    exact = [code for code in found if code.target.processor == processor]
    if fitting := exact or [code for code in found if processor in code.target.processors]:
        return fitting
    built_for = ", ".join(sorted({str(code.target) for code in found}))
    advice = [f"run with --agent {name}" for code in found for name in code.target.processors if name in agents][:1]
    if processor.startswith("gfx"):
        advice.append(f"build with --offload-arch={processor}")
    cause = f"the code was built for {built_for}, but the agent is {processor}"
    raise WrongTarget(f"{cause}: {', or '.join(advice)}" if advice else cause)


def code_objects_for(data: bytes, processor: str) -> list[CodeObject]:
    return suited_to(code_objects(data), processor)


def _all_entries(data: bytes, bundle_limit: int | None) -> Iterator[bytes]:
    room = len(data)  # Entries do not overlap, so this bounds the work.
    for start in islice(_START.finditer(data), bundle_limit):
        bundle = memoryview(data)[start.start() :]
        if start[1]:
            bundle = memoryview(_unpack(bundle, version=start[1][0], is_zstd=start[2] == b"\1"))
            room += len(bundle)
        for entry in _entries(bundle):
            room -= _ENTRY.size + len(entry)
            if room < 0:
                raise CodeObjectError("the offload bundle is damaged: its entries overlap")
            yield bytes(entry)


def _unpack(bundle: memoryview, version: int, is_zstd: bool) -> bytes:
    from compression import zstd

    header = _COMPRESSED_HEADERS[version]
    (size,) = header.unpack_from(bundle)
    if not 0 < size <= UNPACKED_LIMIT:
        raise CodeObjectError(f"the offload bundle unpacks to {size} bytes; the limit is {UNPACKED_LIMIT}")
    try:
        return (zstd.ZstdDecompressor() if is_zstd else zlib.decompressobj()).decompress(bundle[header.size :], size)
    except (zlib.error, zstd.ZstdError) as error:
        raise CodeObjectError(f"the compressed offload bundle is damaged: {error}") from None


def _entries(bundle: memoryview) -> Iterator[memoryview]:
    (count,) = struct.unpack_from("<Q", bundle, len(_MAGIC))
    position = len(_MAGIC) + 8
    for _ in range(count):
        offset, size, name_bytes = _ENTRY.unpack_from(bundle, position)
        position += _ENTRY.size + name_bytes
        if max(offset + size, position) > len(bundle):
            raise CodeObjectError("the offload bundle is cut short")
        yield bundle[offset : offset + size]
