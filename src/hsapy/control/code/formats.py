"""Turns the bytes of a code object into the loader's model.

AMD's code objects are ELF files, or bundles of them. Those that hsapy makes are a header and then a payload in one
language. Users store these, so every release reads every earlier `VERSION`.
"""

import struct
import zlib

from ...abi.hsa.system import Status
from ...compiler.jobs import Language
from ..errors import HsaError
from .model import CodeObject

# The module that reads each language. It has `read(payload: bytes) -> CodeObject`, which raises `malformed(...)`.
READERS: dict[str, str] = {"hsail": "hsail", "ir": "ir"}

MAGIC = b"\x89hsapy\r\n"
VERSION = 1
_HEADER = struct.Struct("<8sII8sQ")  # The magic, the version, the payload's CRC-32, its language and its length.
_AMD_MAGICS = (b"\x7fELF", b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB")


def malformed(cause: str) -> HsaError:
    return HsaError(Status.ERROR_INVALID_CODE_OBJECT, cause)


def is_machine_code(file: bytes) -> bool:
    """Whether a file that may also be HSAIL or BRIG is meant as a code object, a bundle or a program."""
    if not file.startswith(_AMD_MAGICS):
        return False
    from ...compiler.amdgpu.objects.code_object import is_code_object

    if is_code_object(file):
        return True
    from ...compiler.hsail.brig.container import is_brig

    return not is_brig(file)


def wrap(language: Language, payload: bytes) -> bytes:
    """The serialized form of a code object that hsapy made."""
    return _HEADER.pack(MAGIC, VERSION, zlib.crc32(payload), language.encode(), len(payload)) + payload


def read(image: bytes, isa: str = "") -> CodeObject:
    """`isa` is that of the agent, where one is known: a bundle or a generic target serves several."""
    if image.startswith(_AMD_MAGICS):
        from . import amdgpu

        return amdgpu.read(image, isa)
    language, payload = unwrap(image)
    if language not in READERS:
        raise malformed(f"this version of hsapy cannot load {language} code objects")
    code: CodeObject = __import__(f"{__package__}.{READERS[language]}", fromlist=["read"]).read(payload)
    return code


def unwrap(image: bytes) -> tuple[str, bytes]:
    """The language and the payload."""
    if len(image) < _HEADER.size or not image.startswith(MAGIC):
        raise malformed("the data is neither an AMD code object nor one that hsapy serialized")
    _, version, checksum, language, length = _HEADER.unpack_from(image)
    if version > VERSION:
        raise malformed(f"the code object has format version {version}, which needs a newer hsapy")
    payload = image[_HEADER.size : _HEADER.size + length]
    if len(payload) != length or zlib.crc32(payload) != checksum:
        raise malformed("the code object is cut short or damaged")
    return language.rstrip(b"\0").decode(errors="replace"), payload
