"""A module in memory: what the reader and the assembler make, and what everything else works on.

Enumerated fields hold HSAIL's own spellings, listed in `names`. Names keep their sigil (`&`, `%`, `@`).
References are objects. One to a module-scope symbol may lead to a declaration: find the definition by name.
The classes are plain, since `dataclasses` alone would take longer to import than a kernel takes to read.
"""

from typing import NamedTuple

from hsapy.compiler.hsail.brig.types import NO_TYPE, Type


class Register(NamedTuple):
    kind: str  # "c", "s", "d" or "q"
    number: int


class Constant(NamedTuple):
    """A number, a packed value, a signal handle or an array of one of these."""

    type: Type
    data: bytes

    @property
    def value(self) -> int:
        """The bits, as an unsigned number."""
        return int.from_bytes(self.data, "little")


class Address(NamedTuple):
    """`[symbol][register + offset]`. The offset is unsigned, and the sum wraps at the address size."""

    symbol: Variable | None
    register: Register | None
    offset: int


class Vector(NamedTuple):
    elements: tuple[Operand, ...]


class CodeList(NamedTuple):
    """A call's arguments, or the targets of `sbr` or `scall`."""

    elements: tuple[Symbol, ...]


class Wavesize:
    """The type of `WAVESIZE`."""


class String(NamedTuple):
    data: bytes


class Align(NamedTuple):
    """In an aggregate: zeros up to the next multiple of `size` bytes."""

    size: int


class ImageConstant(NamedTuple):
    type: Type
    geometry: str
    channel_order: str
    channel_type: str
    width: int
    height: int  # 0 where the geometry has none; so too for depth and array
    depth: int
    array: int


class SamplerConstant(NamedTuple):
    type: Type
    coord: str
    filter: str
    addressing: str


class ConstantList(NamedTuple):
    """An array of images or samplers or, with no type, an aggregate of constants, such arrays and `Align`s."""

    type: Type
    elements: tuple[Operand, ...]


def constant_size(constant: Operand) -> int:
    """The bytes that an initializer fills."""
    if isinstance(constant, Constant):
        return len(constant.data)
    if isinstance(constant, ImageConstant | SamplerConstant):
        return constant.type.size
    if not isinstance(constant, ConstantList):
        return 0
    if constant.type.is_array:
        return constant.type.size * len(constant.elements)
    size = 0
    for element in constant.elements:
        size += -size % element.size if isinstance(element, Align) else constant_size(element)
    return size


class Entry:
    """A directive or an instruction. A field that is not given keeps the class's default."""

    position = 0  # for errors: an offset into the text, or into BRIG's code section

    def __init__(self, **fields: object) -> None:
        self.__dict__ = fields

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {getattr(self, 'name', '') or getattr(self, 'opcode', '')}>"


class Instruction(Entry):
    """Operands are in BRIG's order, which is the text's but for calls: outputs, callee, inputs, then the rest."""

    format = "basic"  # which of BRIG's instruction layouts holds it
    opcode = "nop"
    type = NO_TYPE
    operands: tuple[Operand, ...] = ()
    operand_positions: tuple[int, ...] = ()  # known for text only

    source_type = NO_TYPE  # the second type of the mnemonic, be it a source's, a signal's or an image's
    coord_type = NO_TYPE
    round = ""  # where a float result is rounded, "" and "default" both mean the module's mode
    ftz = False
    pack = ""
    compare = ""
    segment = ""  # "flat" where the text names none
    align = 0  # in bytes
    is_const = False
    equivalence = 0
    width = ""
    operation = ""  # of an atomic or a signal
    order = ""
    scope = ""
    nonull = False
    geometry = ""
    query = ""


class Symbol(Entry):
    """An entry with a name. As an operand it stands for itself."""

    name = ""
    linkage = ""
    is_definition = True


class Label(Symbol):
    pass


class Fbarrier(Symbol):
    pass


class Variable(Symbol):
    type = NO_TYPE  # an array type if it has a dimension
    segment = ""
    align = 0  # in bytes
    dim = 0  # 0 for a scalar, and for an array whose size is left open
    is_const = False
    allocation = ""
    init: Operand | None = None

    @property
    def size(self) -> int:
        return self.type.size * (self.dim if self.type.is_array else 1)


class Executable(Symbol):
    kind = "kernel"  # or "function", "indirect function", "signature"
    outputs: tuple[Variable, ...] = ()
    inputs: tuple[Variable, ...] = ()
    body: tuple[Entry, ...] = ()  # flat: an argument block is what lies between its two markers


class ArgBlockStart(Entry):
    pass


class ArgBlockEnd(Entry):
    pass


class Control(Entry):
    control = ""
    operands: tuple[Operand, ...] = ()


class Pragma(Entry):
    operands: tuple[Operand, ...] = ()


class Extension(Entry):
    name = ""


class Comment(Entry):
    text = ""


class Loc(Entry):
    filename = ""
    line = 1
    column = 1


class Module(Symbol):
    major = 1
    minor = 0
    profile = "full"
    machine = "large"
    round = "default"
    preamble: tuple[Entry, ...] = ()  # annotations that come before the header
    entries: tuple[Entry, ...] = ()  # those at module scope


ANNOTATIONS = (Comment, Loc, Pragma)
WAVESIZE = Wavesize()

Operand = (
    Register
    | Constant
    | Address
    | Vector
    | CodeList
    | Symbol
    | Wavesize
    | String
    | Align
    | ImageConstant
    | SamplerConstant
    | ConstantList
)


def canonical_symbols(module: Module) -> dict[Symbol, Symbol]:
    """For each module-scope symbol, the definition of its name, or else the first declaration."""
    symbols = [entry for entry in module.entries if isinstance(entry, Symbol)]
    by_name = {symbol.name: symbol for symbol in reversed(symbols)}
    by_name |= {symbol.name: symbol for symbol in symbols if symbol.is_definition}
    return {symbol: by_name[symbol.name] for symbol in symbols}
