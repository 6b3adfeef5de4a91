"""What image and sampler handles hold. The runtime writes them and kernels read them.

An image handle is the address of a descriptor: the 64-bit address of the data, three 64-bit pitches, a `Header`,
four `Channel`s, and for an sRGB image the curve's tables. The format is spelled out as shifts and masks, so that one
short piece of vector code serves all formats. A sampler handle holds its modes in its own bits.
"""

import struct
from typing import NamedTuple

from hsapy.compiler.hsail.brig import names
from hsapy.compiler.images import srgb
from hsapy.compiler.images.formats import Field, Format

# The largest size along each axis. These are the least that the PRM's appendix A allows.
_PLANE, _VOLUME, _BUFFER, MAX_LAYERS = 16384, 2048, 65536, 2048

# How a channel's bits and a register's are converted to each other.
NORMALIZED, SRGB, HALF, INTEGER, UNCHANGED = range(5)


class Header(NamedTuple):
    """Every field has 32 bits, as in `Channel`."""

    size_x: int
    size_y: int
    size_z: int
    channel_bytes: int
    can_filter: int
    border_alpha: int  # The border's other components are 0.
    channelorder: int
    channeltype: int


class Channel(NamedTuple):
    conversion: int
    word: int  # Which 32 bits of the element hold it.
    shift: int
    mask: int  # After the shift. 0 if the channel is not stored.
    store_mask: int
    sign: int  # The sign bit of a signed channel, else 0.
    bias: int  # A load flips the sign bit and subtracts this: the sign bit again, or minus a missing channel's value.
    scale: int  # The f32 that a normalized 1.0 is stored as.


DATA_AT = 0
PITCHES_AT = 8
HEADER_AT = 32
CHANNELS_AT = HEADER_AT + 4 * len(Header._fields)
CHANNEL_BYTES = 4 * len(Channel._fields)
TABLES_AT = CHANNELS_AT + 4 * CHANNEL_BYTES

Triple = tuple[int, int, int]


def size_limits(geometry: str) -> list[int]:
    """For each of the geometry's axes."""
    limit = {"3d": _VOLUME, "1db": _BUFFER}.get(geometry, _PLANE)
    return [MAX_LAYERS if axis == "array" else limit for axis in names.IMAGE_AXES[geometry]]


class Layout(NamedTuple):
    """An image less its address. Sizes and pitches are for x, y and z; an array's index is its last coordinate."""

    geometry: str
    format: Format
    sizes: Triple
    pitches: Triple

    @classmethod
    def dense(cls, geometry: str, format_: Format, **sizes: int) -> Layout:
        """Of the sizes (width, height, depth and array), those that the geometry lacks are ignored."""
        x, y, z, *_ = *(sizes[axis] for axis in names.IMAGE_AXES[geometry]), 1, 1
        element = format_.element_bytes
        return cls(geometry, format_, (x, y, z), (element, x * element, x * y * element))

    @property
    def axes(self) -> int:
        return len(names.IMAGE_AXES[self.geometry])

    @property
    def is_within_limits(self) -> bool:
        return all(1 <= size <= limit for size, limit in zip(self.sizes, size_limits(self.geometry), strict=False))

    @property
    def data_bytes(self) -> int:
        return self.sizes[2] * self.pitches[2]

    def descriptor(self, data: int) -> bytes:
        format_ = self.format
        codes = names.CHANNEL_ORDERS.index(format_.order), names.CHANNEL_TYPES.index(format_.type)
        border_alpha = _one(format_) * format_.has_opaque_border
        header = Header(*self.sizes, format_.channel_bytes, not format_.is_integer, border_alpha, *codes)
        channels = [_channel(format_, field, name == "a") for name, field in zip("rgba", format_.fields, strict=True)]
        words = [word for record in (header, *channels) for word in record]
        return struct.pack(f"4Q{len(words)}I", data, *self.pitches, *words) + (
            srgb.tables() if format_.is_srgb else b""
        )


def _f32(value: float) -> int:
    return int.from_bytes(struct.pack("<f", value), "little")


def _one(format_: Format) -> int:
    return 1 if format_.is_integer else _f32(1)


def _conversion(format_: Format, is_alpha: bool) -> int:
    if format_.kind == "float":
        return HALF if format_.type == "half_float" else UNCHANGED
    if format_.is_integer:
        return INTEGER
    return SRGB if format_.is_srgb and not is_alpha else NORMALIZED


def _channel(format_: Format, field: Field | None, is_alpha: bool) -> Channel:
    if field is None:
        return Channel(UNCHANGED, 0, 0, 0, 0, 0, bias=-_one(format_) * is_alpha % 2**32, scale=0)
    word, shift = divmod(field.start, 32)
    mask = (1 << field.bits) - 1
    sign = 1 << field.bits - 1 if format_.is_signed else 0
    store_mask = 0 if field.is_copy else mask
    return Channel(_conversion(format_, is_alpha), word, shift, mask, store_mask, sign, sign, _f32(mask - sign))


# A sampler's modes, as BRIG's codes, in four bits each from the lowest up. The upper half tells samplers apart.
SAMPLER_FIELDS = ("coord", "filter", "addressing", "addressing_y", "addressing_z")
SAMPLER_FIELD_BITS = 4


def sampler_handle(coord: int, filter_: int, addressing: list[int], serial: int = 1) -> int:
    modes = (coord, filter_, *addressing)
    return serial << 32 | sum(mode << SAMPLER_FIELD_BITS * index for index, mode in enumerate(modes))
