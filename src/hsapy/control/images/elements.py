"""The bytes of the element that `hsa_ext_image_clear` stores: what `stimage` would (PRM 7.1.4.2)."""

import math
import struct

from ...compiler.images import srgb
from ...compiler.images.formats import Format

_ALPHA = 3
_HALF_OVERFLOW = 65520  # From here on, the nearest half is infinity.


def encode_element(format_: Format, components: bytes) -> bytes:
    """`components` has four bytes for each, of the format's access type."""
    element = 0
    for index, field in enumerate(format_.fields):
        if field and not field.is_copy:
            value = _encode(format_, index, components[4 * index : 4 * index + 4], field.bits)
            element |= value % (1 << field.bits) << field.start
    return element.to_bytes(format_.element_bytes, "little")


def _encode(format_: Format, index: int, component: bytes, bits: int) -> int:
    signed = format_.is_signed
    highest = (1 << bits - signed) - 1
    lowest = ~highest if signed else 0
    if format_.is_integer or format_.type == "float":
        return min(max(int.from_bytes(component, "little", signed=signed), lowest), highest)
    value: float = struct.unpack("<f", component)[0]
    if format_.kind == "float":
        value = math.copysign(math.inf, value) if abs(value) >= _HALF_OVERFLOW else value
        return int.from_bytes(struct.pack("<e", value), "little")
    if math.isnan(value):
        return 0
    if format_.is_srgb and index != _ALPHA:
        return srgb.level_of(min(value, 1))
    return round(min(max(value * highest, lowest), highest))
