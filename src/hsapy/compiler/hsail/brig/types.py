"""HSAIL's data types (PRM 4.13). There is one object for each, so compare them with `is`."""

_ARRAY_CODE = 0x80
_PACKED_CODES = {32: 0x20, 64: 0x40, 128: 0x60}
OPAQUE_KINDS = ("samp", "roimg", "woimg", "rwimg", "sig")


class Type:
    """A scalar, packed, opaque or array type."""

    __slots__ = ("bits", "code", "element", "is_array", "kind", "lanes", "name")

    def __init__(self, name: str, code: int, kind: str, bits: int, element: Type | None = None) -> None:
        self.name = name  # "u32", "f16x4", "roimg", "u8[]"; "" for no type
        self.code = code
        self.kind = kind  # "u", "s", "f", "b" or an opaque kind; that of the elements, if it has any
        self.bits = bits  # of the whole value; for an array, of one item
        self.element: Type = element or self  # a packed type's lane, an array's item, else itself
        self.is_array = bool(code & _ARRAY_CODE)
        self.lanes: int = bits // element.bits if element else 1

    @property
    def size(self) -> int:
        """Bytes in memory, which is also the natural alignment."""
        return (self.bits + 7) // 8

    @property
    def is_packed(self) -> bool:
        return self.lanes > 1

    @property
    def is_opaque(self) -> bool:
        return self.kind in OPAQUE_KINDS

    def __repr__(self) -> str:
        return self.name or "no type"

    def __reduce__(self) -> tuple[object, ...]:
        return type_named, (self.name,)


def _all_types() -> list[Type]:
    numbers = [(kind, bits) for kind in "us" for bits in (8, 16, 32, 64)]
    numbers += [("f", bits) for bits in (16, 32, 64)] + [("b", bits) for bits in (1, 8, 16, 32, 64, 128)]
    bases = [(f"{kind}{bits}", kind, bits) for kind, bits in numbers]
    bases += [(kind, kind, 64) for kind in OPAQUE_KINDS if kind != "sig"] + [("sig32", "sig", 64), ("sig64", "sig", 64)]
    scalars = [Type(name, code, kind, bits) for code, (name, kind, bits) in enumerate(bases, 1)]
    packed = [
        Type(f"{lane.name}x{bits // lane.bits}", lane.code | code, lane.kind, bits, lane)
        for lane in scalars
        for bits, code in _PACKED_CODES.items()
        if lane.kind in ("u", "s", "f") and bits > lane.bits
    ]
    items = [item for item in scalars + packed if item.name != "b1"]
    arrays = [Type(f"{item.name}[]", item.code | _ARRAY_CODE, item.kind, item.bits, item) for item in items]
    return [Type("", 0, "", 0), *scalars, *packed, *arrays]


TYPES = {type_.name: type_ for type_ in _all_types()}
NO_TYPE = TYPES[""]


def type_named(name: str) -> Type:
    return TYPES[name]


def stored_type(expected: Type) -> Type:
    """The type that a constant has in BRIG where `expected` is asked for: no constant is of a bit type."""
    if expected.kind != "b" or expected.is_array:
        return expected
    return TYPES["u8x16" if expected.bits == 128 else f"u{8 * expected.size}"]
