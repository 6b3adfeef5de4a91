"""How BRIG lays out its headers and entries (PRM 18.3 to 18.6), stated once for the reader and the writer."""

from collections.abc import Mapping, Sequence
from struct import Struct
from typing import Any, NamedTuple

from hsapy.compiler.hsail.brig import model, names
from hsapy.compiler.hsail.brig.types import TYPES

MAGIC = b"HSA BRIG"
MODULE_HEADER = Struct("<8sIIQ64x4xIQ")  # magic, major, minor, size, section count, section index
SECTION_HEADER = Struct("<QII")  # size, header size, name length
SECTION_NAMES = (b"hsa_data", b"hsa_code", b"hsa_operand")
ENTRY_HEADER = Struct("<HH")  # size, kind
WORD = Struct("<I")

# Fields that hold an offset into a section, by what is found there.
TEXT, BYTES, OPERAND, OPERANDS, SYMBOL, SYMBOLS = "text", "bytes", "operand", "operands", "symbol", "symbols"


class Field(NamedTuple):
    """`meaning` is an enumeration's values by code, a kind of offset, or None for a plain number."""

    name: str
    code: str
    meaning: Mapping[int, Any] | str | None = None


class Layout:
    """One kind of entry. `fixed` holds the model's fields that the kind itself implies."""

    def __init__(self, kind: int, model_class: type, /, *fields: Field | int, **fixed: str) -> None:
        """A number among the fields stands for so many reserved bytes."""
        self.kind = kind
        self.model_class = model_class
        self.fixed = fixed
        self.fields = [field for field in fields if isinstance(field, Field)]
        self.body = Struct("<" + "".join(field.code if isinstance(field, Field) else f"{field}x" for field in fields))
        self.size = ENTRY_HEADER.size + self.body.size


def _enum(name: str, values: Sequence[object], code: str = "B") -> Field:
    return Field(name, code, dict(enumerate(values)))


def _flag(name: str) -> Field:
    return _enum(name, (False, True))


_TYPE_CODES = {type_.code: type_ for type_ in TYPES.values()}
_TYPE = Field("type", "H", _TYPE_CODES)
_SOURCE_TYPE = Field("source_type", "H", _TYPE_CODES)
_NAME = Field("name", "I", TEXT)
_OPERANDS = Field("operands", "I", OPERANDS)
_OPCODE = Field("opcode", "H", dict(enumerate(names.OPCODES)) | dict(enumerate(names.VENDOR_OPCODES, 0x8000)))
_SEGMENT = Field("segment", "B", dict(enumerate(names.SEGMENTS)) | dict(enumerate(names.VENDOR_SEGMENTS, 0x80)))
_ALIGN = _enum("align", names.ALIGNMENTS)
_LINKAGE = _enum("linkage", names.LINKAGES)
_ORDER = _enum("order", names.MEMORY_ORDERS)
_SCOPE = _enum("scope", names.MEMORY_SCOPES)
_OPERATION = _enum("operation", names.ATOMIC_OPERATIONS)
_WIDTH = _enum("width", names.WIDTHS)
_ROUND = _enum("round", names.ROUNDINGS)
_PACK = _enum("pack", names.PACKINGS)
_GEOMETRY = _enum("geometry", names.GEOMETRIES)
_EQUIVALENCE = Field("equivalence", "B")
_FTZ = _flag("ftz")
_DEFINITION = _flag("is_definition")

VARIABLE_DEFINITION, VARIABLE_CONST = 1, 2  # bits of a variable's modifier


def _executable(kind: int, name: str) -> Layout:
    counts = Field("output_count", "H"), Field("input_count", "H")
    offsets = Field("first_input", "I"), Field("body_start", "I"), Field("body_end", "I")
    return Layout(kind, model.Executable, _NAME, *counts, *offsets, _DEFINITION, _LINKAGE, 2, kind=name)


def _instruction(kind: int, name: str, *fields: Field | int) -> Layout:
    return Layout(kind, model.Instruction, _OPCODE, _TYPE, _OPERANDS, *fields, format=name)


DIRECTIVES = (
    Layout(0x1000, model.ArgBlockEnd),
    Layout(0x1001, model.ArgBlockStart),
    Layout(0x1002, model.Comment, Field("text", "I", TEXT)),
    Layout(0x1003, model.Control, _enum("control", names.CONTROLS, "H"), 2, _OPERANDS),
    Layout(0x1004, model.Extension, _NAME),
    Layout(0x1005, model.Fbarrier, _NAME, _DEFINITION, _LINKAGE, 2),
    _executable(0x1006, "function"),
    _executable(0x1007, "indirect function"),
    _executable(0x1008, "kernel"),
    Layout(0x1009, model.Label, _NAME),
    Layout(0x100A, model.Loc, Field("filename", "I", TEXT), Field("line", "I"), Field("column", "I")),
    Layout(
        0x100B,
        model.Module,
        *(_NAME, Field("major", "I"), Field("minor", "I")),
        *(_enum("profile", names.PROFILES), _enum("machine", names.MACHINE_MODELS), _ROUND, 1),
    ),
    Layout(0x100C, model.Pragma, _OPERANDS),
    _executable(0x100D, "signature"),
    Layout(
        0x100E,
        model.Variable,
        *(_NAME, Field("init", "I", OPERAND), _TYPE, _SEGMENT, _ALIGN, Field("dim", "Q")),
        *(_enum("modifier", range(4)), _LINKAGE, _enum("allocation", names.ALLOCATIONS), 1),
    ),
)

INSTRUCTIONS = (
    _instruction(0x2000, "addr", _SEGMENT, 3),
    _instruction(0x2001, "atomic", _SEGMENT, _ORDER, _SCOPE, _OPERATION, _EQUIVALENCE, 3),
    _instruction(0x2002, "basic"),
    _instruction(0x2003, "br", _WIDTH, 3),
    _instruction(0x2004, "cmp", _SOURCE_TYPE, _FTZ, _enum("compare", names.COMPARISONS), _PACK, 3),
    _instruction(0x2005, "cvt", _SOURCE_TYPE, _FTZ, _ROUND),
    _instruction(0x2006, "image", _SOURCE_TYPE, Field("coord_type", "H", _TYPE_CODES), _GEOMETRY, _EQUIVALENCE, 2),
    _instruction(0x2007, "lane", _SOURCE_TYPE, _WIDTH, 1),
    _instruction(0x2008, "mem", _SEGMENT, _ALIGN, _EQUIVALENCE, _WIDTH, _flag("is_const"), 3),
    # The global and the group segment's scopes are always equal, and the image segment has none.
    _instruction(0x2009, "memfence", _ORDER, _SCOPE, _SCOPE, 1),
    _instruction(0x200A, "mod", _FTZ, _ROUND, _PACK, 1),
    _instruction(
        0x200B, "queryimage", _SOURCE_TYPE, _GEOMETRY, _enum("query", names.IMAGE_QUERIES + names.VENDOR_IMAGE_QUERIES)
    ),
    _instruction(0x200C, "querysampler", _enum("query", names.SAMPLER_QUERIES), 3),
    _instruction(0x200D, "queue", _SEGMENT, _ORDER, 2),
    _instruction(0x200E, "seg", _SEGMENT, 3),
    _instruction(0x200F, "segcvt", _SOURCE_TYPE, _SEGMENT, _flag("nonull")),
    _instruction(0x2010, "signal", _SOURCE_TYPE, _ORDER, _OPERATION),
    _instruction(0x2011, "sourcetype", _SOURCE_TYPE, 2),
)

OPERAND_LAYOUTS = (
    Layout(0x3000, model.Address, Field("symbol", "I", SYMBOL), Field("register", "I", OPERAND), Field("offset", "Q")),
    Layout(0x3001, model.Align, Field("size", "B", dict(enumerate(names.ALIGNMENTS[1:], 1))), 3),
    Layout(0x3002, model.CodeList, Field("elements", "I", SYMBOLS)),
    Layout(0x3003, model.Symbol, Field("symbol", "I", SYMBOL)),
    Layout(0x3004, model.Constant, _TYPE, 2, Field("data", "I", BYTES)),
    Layout(
        0x3006,
        model.ImageConstant,
        *(_TYPE, _GEOMETRY, _enum("channel_order", names.CHANNEL_ORDERS), _enum("channel_type", names.CHANNEL_TYPES)),
        *(3, Field("width", "Q"), Field("height", "Q"), Field("depth", "Q"), Field("array", "Q")),
    ),
    Layout(0x3007, model.ConstantList, _TYPE, 2, Field("elements", "I", OPERANDS)),
    Layout(
        0x3008,
        model.SamplerConstant,
        *(_TYPE, _enum("coord", names.SAMPLER_COORDS), _enum("filter", names.SAMPLER_FILTERS)),
        *(_enum("addressing", names.SAMPLER_ADDRESSINGS), 3),
    ),
    Layout(0x3009, model.Vector, Field("elements", "I", OPERANDS)),
    Layout(0x300A, model.Register, _enum("kind", names.REGISTER_KINDS, "H"), Field("number", "H")),
    Layout(0x300B, model.String, Field("data", "I", BYTES)),
    Layout(0x300C, model.Wavesize),
)
