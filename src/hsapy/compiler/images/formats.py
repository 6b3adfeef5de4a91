"""Which image formats exist, and where each keeps its channels (PRM tables 7-2 to 7-4)."""

from typing import NamedTuple

from hsapy.compiler.hsail.brig.names import DEPTH_GEOMETRIES, DEPTH_ORDERS

# Each channel type's kind of number, and its bits. A packed type gives those of r, g and b, from the top down.
_TYPES: dict[str, tuple[str, tuple[int, ...]]] = {
    **{f"{kind}_int{bits}": (kind, (bits,)) for kind in ("snorm", "unorm") for bits in (8, 16)},
    **{f"{kind}_int{bits}": (kind, (bits,)) for kind in ("signed", "unsigned") for bits in (8, 16, 32)},
    "unorm_int24": ("unorm", (24,)),
    "unorm_short_555": ("unorm", (5, 5, 5)),
    "unorm_short_565": ("unorm", (5, 6, 5)),
    "unorm_int_101010": ("unorm", (10, 10, 10)),
    "half_float": ("float", (16,)),
    "float": ("float", (32,)),
}
_BYTES = "snorm_int8 unorm_int8 signed_int8 unsigned_int8"
_REALS = "snorm_int8 unorm_int8 snorm_int16 unorm_int16 half_float float"
_GENERAL = f"{_BYTES} {_REALS} signed_int16 signed_int32 unsigned_int16 unsigned_int32"
_PACKED = "unorm_short_555 unorm_short_565 unorm_int_101010"


class _Order(NamedTuple):
    stored: str  # The components in memory, in order.
    types: str
    opaque_border: bool = False
    read_as: str = "rgba"  # The stored component that each of r, g, b and a is read from.


_ORDERS = {
    "a": _Order("a", _GENERAL),
    "r": _Order("r", _GENERAL, opaque_border=True),
    "rx": _Order("r", _GENERAL),
    "rg": _Order("rg", _GENERAL, opaque_border=True),
    "rgx": _Order("rg", _GENERAL),
    "ra": _Order("ra", _GENERAL),
    "rgb": _Order("rgb", _PACKED, opaque_border=True),
    "rgbx": _Order("rgb", _PACKED),
    "rgba": _Order("rgba", _GENERAL),
    "bgra": _Order("bgra", _BYTES),
    "argb": _Order("argb", _BYTES),
    "abgr": _Order("abgr", _BYTES),
    "srgb": _Order("rgb", "unorm_int8", opaque_border=True),
    "srgbx": _Order("rgb", "unorm_int8"),
    "srgba": _Order("rgba", "unorm_int8"),
    "sbgra": _Order("bgra", "unorm_int8"),
    "intensity": _Order("r", _REALS, read_as="rrrr"),
    "luminance": _Order("r", _REALS, opaque_border=True, read_as="rrra"),
    "depth": _Order("r", "unorm_int16 unorm_int24 float"),
    "depth_stencil": _Order("r", "unorm_int24 float"),
}
_WITH_STENCIL_BYTES = {"unorm_int24": 4, "float": 8}


class Field(NamedTuple):
    """Where a component lies in an element, counted from its lowest bit."""

    start: int
    bits: int
    is_copy: bool = False  # It repeats an earlier component, so stores ignore it.


class Format(NamedTuple):
    order: str
    type: str

    def is_legal(self, geometry: str) -> bool:
        suits_geometry = (geometry in DEPTH_GEOMETRIES) == (self.order in DEPTH_ORDERS)
        return suits_geometry and self.type in _ORDERS[self.order].types.split()

    @property
    def kind(self) -> str:
        """One of snorm, unorm, signed, unsigned and float."""
        return _TYPES[self.type][0]

    @property
    def is_integer(self) -> bool:
        return self.kind in ("signed", "unsigned")

    @property
    def is_signed(self) -> bool:
        """Whether its channels are in two's complement."""
        return self.kind in ("signed", "snorm")

    @property
    def is_srgb(self) -> bool:
        return self.order.startswith("s")

    @property
    def has_opaque_border(self) -> bool:
        return _ORDERS[self.order].opaque_border

    @property
    def components(self) -> int:
        """How many a kernel reads or writes."""
        return 1 if self.order in DEPTH_ORDERS else 4

    @property
    def fields(self) -> list[Field | None]:
        """For r, g, b and a. None for one that is not stored."""
        stored, _, _, read_as = _ORDERS[self.order]
        widths = _TYPES[self.type][1]
        if len(widths) > 1:
            places = {name: (sum(widths[index + 1 :]), widths[index]) for index, name in enumerate(stored)}
        else:
            places = {name: (index * widths[0], widths[0]) for index, name in enumerate(stored)}
        return [
            Field(*places[source], is_copy=source != name) if source in places else None
            for name, source in zip("rgba", read_as, strict=True)
        ]

    @property
    def channel_bytes(self) -> int:
        """The part of an element that kernels reach: all but the stencil."""
        return (max(field.start + field.bits for field in self.fields if field) + 7) // 8

    @property
    def element_bytes(self) -> int:
        return _WITH_STENCIL_BYTES[self.type] if self.order == "depth_stencil" else self.channel_bytes
