"""The kinds of declaration that the C interface is written in: enums, aliases, handles, structs and functions.

These are plain classes with `int` attributes, since `enum` and `ctypes` would double the time of `hsa_init`.
"""

import struct

from .c_types import FunctionPointer, Type, type_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, ClassVar, Self


class Enum(int):
    """A C enum. A member's C name is `prefix` and its own name, unless that begins with `HSA_AMD_`."""

    ctype: ClassVar[Type]
    c_prefix: ClassVar[str]

    def __init_subclass__(cls, c: str = "", prefix: str = "") -> None:
        cls.ctype = Type(c, 4, "i")
        cls.c_prefix = prefix

    @classmethod
    def members(cls) -> dict[str, int]:
        """The values by their Python names."""
        return {name: value for name, value in vars(cls).items() if isinstance(value, int) and name[0] != "_"}

    @classmethod
    def constants(cls) -> dict[str, int]:
        """The values by their C names."""
        return {n if n.startswith("HSA_AMD_") else cls.c_prefix + n: value for n, value in cls.members().items()}

    @classmethod
    def has(cls, value: int) -> bool:
        return value in cls.members().values()


class BitFields(Enum):
    """An enum of masks. In C each also has a `_SHIFT` and a `_WIDTH`."""

    @classmethod
    def constants(cls) -> dict[str, int]:
        constants: dict[str, int] = {}
        for name, mask in super().constants().items():
            constants |= {f"{name}_SHIFT": (mask & -mask).bit_length() - 1, f"{name}_WIDTH": mask.bit_count()}
            constants[name] = mask
        return constants


def mask(shift: int, width: int = 1) -> int:
    return (1 << width) - 1 << shift


class Macros(Enum):
    """Constants that the preprocessor must see."""


class Alias(int):
    """A `typedef` of a scalar or pointer."""

    ctype: ClassVar[Type]
    base: ClassVar[Type]

    def __init_subclass__(cls, c: str, of: object) -> None:
        cls.base = type_of(of)
        cls.ctype = Type(c, cls.base.size, cls.base.code, cls.base.alignment)


class Handle(int):
    """A struct whose only field is `uint64_t handle`. It is passed and stored as that number is."""

    ctype: ClassVar[Type]

    def __init_subclass__(cls, c: str) -> None:
        cls.ctype = Type(c, 8, "Q")


class Field:
    def __init__(self, count: int = 0, overlays: bool = False) -> None:
        self.count = count  # Of an array's elements; 0 if it is no array.
        self.overlays = overlays
        self.name = ""
        self.type = type_of(None)
        self.record: type[Struct] | None = None
        self.offset = 0

    @property
    def size(self) -> int:
        return self.type.size * (self.count or 1)


def array(count: int) -> Any:
    return Field(count=count)


def overlay() -> Any:
    """Marks a field that shares an anonymous union with the field before it."""
    return Field(overlays=True)


class Struct:
    """A C struct. `bytes(value)` packs one; fields that were not given are zero."""

    ctype: ClassVar[Type]
    fields: ClassVar[dict[str, Field]]
    unions: ClassVar[list[list[Field]]]  # The fields again, grouped by the place that they share.
    c_alignment: ClassVar[int]

    def __init_subclass__(cls, c: str, alignment: int = 0) -> None:
        cls.fields = {}
        cls.c_alignment = alignment
        cls.unions = []
        for name, annotation in cls.__annotations__.items():
            field = cls.fields[name] = vars(cls).get(name) or Field()
            element = annotation.__args__[0] if field.count else annotation
            field.name, field.type = name, type_of(element)
            field.record = None if field.type.code else element
            if not field.overlays:
                cls.unions.append([])
            cls.unions[-1].append(field)
        end = 0
        for union in cls.unions:
            needed = max(field.type.alignment for field in union)
            for field in union:
                field.offset = end + -end % needed
            end = union[0].offset + max(field.size for field in union)
            alignment = max(alignment, needed)
        cls.ctype = Type(c, end + -end % alignment, "", alignment)

    def __init__(self, **values: object) -> None:
        if unknown := values.keys() - self.fields.keys():
            raise TypeError(f"{self.ctype.name} has no field {unknown.pop()}")
        vars(self).update(values)

    def __bytes__(self) -> bytes:
        data = bytearray(self.ctype.size)
        for name, value in vars(self).items():
            field = self.fields[name]
            items = value if field.count else [value]
            if field.record:
                packed = b"".join(map(bytes, items))
            else:
                packed = struct.pack(f"{len(items)}{field.type.code}", *items)
            data[field.offset : field.offset + len(packed)] = packed
        return bytes(data)

    @classmethod
    def unpack(cls, data: bytes, offset: int = 0) -> Self:
        values = {}
        for name, field in cls.fields.items():
            start, count = offset + field.offset, field.count or 1
            if field.record:
                items = [field.record.unpack(data, start + index * field.type.size) for index in range(count)]
            else:
                items = list(struct.unpack_from(f"{count}{field.type.code}", data, start))
            values[name] = items if field.count else items[0]
        return cls(**values)


class Function:
    """A C function. Those that differ only in memory order share a `family`, such as `hsa_signal_add`."""

    def __init__(self, signature: Callable[..., object], order: str = "", name: str = "") -> None:
        self.family = name or signature.__name__
        self.order = order
        self.name = f"{self.family}_{order}" if order else self.family
        self.parameters = {name: type_of(annotation) for name, annotation in signature.__annotations__.items()}
        self.result = self.parameters.pop("return")

    @property
    def pointer(self) -> FunctionPointer:
        return FunctionPointer(self.result, *self.parameters.values())

    def declare(self) -> str:
        parameters = ", ".join(ctype.declare(name) for name, ctype in self.parameters.items())
        return self.result.declare(f"{self.name}({parameters or 'void'})")


class Family:
    """Functions that share one signature."""

    def __init__(self, functions: list[Function]) -> None:
        self.functions = functions


LOAD = ("relaxed", "scacquire", "acquire")
STORE = ("relaxed", "screlease", "release")
UPDATE = (*LOAD, "screlease", "release", "scacq_screl", "acq_rel")


def function(signature: Callable[..., object]) -> Function:
    return Function(signature)


def ordered(*orders: str) -> Callable[[Callable[..., object]], Family]:
    """One function in several memory orders, under both the HSA 1.0 and the 1.1 names."""
    return lambda signature: Family([Function(signature, order) for order in orders])


class Table:
    """An extension's struct of function pointers, each named as its function is."""

    def __init__(self, c: str, *functions: Function) -> None:
        self.name = c
        self.functions = functions
