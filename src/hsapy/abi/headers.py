"""Writes the interface as C: the headers that we ship, and the same declarations for cffi."""

from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from . import brig, macros
from .amd import elf, kernel_code, queue_layout, signal_layout
from .interface import MODULES
from .model import Alias, Enum, Family, Field, Function, Handle, Macros, Struct, Table

INT_MAX = 2**31 - 1


class Header(NamedTuple):
    includes: tuple[str, ...] = ()
    modules: tuple[ModuleType, ...] = ()
    preamble: str = ""
    namespace: str = ""
    closing: str = ""  # What follows the declarations.


def _api_header(name: str, *includes: str, preamble: str = "") -> dict[str, Header]:
    return {name: Header(includes, MODULES[name], preamble)}


# In an order in which each needs only those before it.
HEADERS = {
    **_api_header("hsa.h", preamble=macros.HSA),
    "Brig.h": Header(modules=(brig,)),
    **_api_header("hsa_ext_finalize.h", "hsa.h", "Brig.h", preamble=macros.FINALIZER),
    **_api_header("hsa_ext_image.h", "hsa.h", preamble=macros.IMAGES),
    **_api_header("hsa_ven_amd_pc_sampling.h", "hsa.h", preamble=macros.SAMPLING),
    **_api_header("hsa_ven_amd_loader.h", "hsa.h", preamble=macros.LOADER),
    **_api_header("hsa_ext_amd.h", "hsa.h", "hsa_ext_image.h", "hsa_ven_amd_pc_sampling.h", preamble=macros.AMD),
    "amd_hsa_common.h": Header(preamble=macros.COMMON),
    "amd_hsa_queue.h": Header(("amd_hsa_common.h", "hsa.h"), (queue_layout,)),
    "amd_hsa_signal.h": Header(("amd_hsa_queue.h",), (signal_layout,)),
    "amd_hsa_kernel_code.h": Header(("amd_hsa_common.h", "hsa.h"), (kernel_code,)),
    "amd_hsa_elf.h": Header(modules=(elf,), preamble=macros.ELF, namespace="ELF"),
}


def write_headers(include: Path) -> None:
    """Write every header into `include/hsa`."""
    folder = include / "hsa"
    folder.mkdir(parents=True, exist_ok=True)
    for name, header in HEADERS.items():
        (folder / name).write_text(header_text(name, header))


def header_text(name: str, header: Header) -> str:
    guard = "HSAPY_" + name.upper().replace(".", "_")
    scope = f"namespace {header.namespace}" if header.namespace else 'extern "C"'
    includes = ["<stdbool.h>", "<stddef.h>", "<stdint.h>", *(f'"{other}"' for other in header.includes)]
    parts = [
        f"/* Generated from hsapy.abi. */\n#ifndef {guard}\n#define {guard}",
        "\n".join(f"#include {include}" for include in includes),
        header.preamble.strip(),
        f"#ifdef __cplusplus\n{scope} {{\n#endif",
        *(_declare(declaration, gnu=True) for declaration in declarations(header)),
        header.closing,
        "#ifdef __cplusplus\n}\n#endif",
        "#endif\n",
    ]
    return "\n\n".join(filter(None, parts))


def cffi_declarations() -> str:
    """The declarations of all headers, without the extensions to C that `FFI.cdef` cannot read."""
    return "\n".join(_declare(each, gnu=False) for header in HEADERS.values() for each in declarations(header))


def declarations(header: Header) -> Iterator[object]:
    """What a header declares, in order."""
    for module in header.modules:
        for value in vars(module).values():
            if isinstance(value, Family):
                yield from value.functions
            elif isinstance(value, Function | Table) or (
                isinstance(value, type) and value.__module__ == module.__name__
            ):
                yield value


def _declare(declaration: object, gnu: bool) -> str:
    match declaration:
        case Function():
            return f"{declaration.declare()};"
        case Table():
            return _struct(declaration.name, [f"{f.pointer.declare(f.name)};" for f in declaration.functions])
        case type() if issubclass(declaration, Macros):
            return "\n".join(f"#define {name} {value}" for name, value in declaration.constants().items())
        case type() if issubclass(declaration, Enum):
            return _enum(declaration, gnu)
        case type() if issubclass(declaration, Alias):
            return f"typedef {declaration.base.declare(declaration.ctype.name)};"
        case type() if issubclass(declaration, Handle):
            return _struct(declaration.ctype.name, ["uint64_t handle;"])
        case type() if issubclass(declaration, Struct):
            alignment = declaration.c_alignment if gnu else 0
            return _struct(declaration.ctype.name, _members(declaration, gnu), alignment)
    raise TypeError(f"{declaration!r} is not a C declaration")


def _enum(enum: type[Enum], gnu: bool) -> str:
    constants, name = enum.constants(), enum.ctype.name
    body = ",\n".join(f"  {constant} = {_number(value)}" for constant, value in constants.items())
    text = f"typedef enum {name} {{\n{body}\n}} {name};" if name else f"enum {{\n{body}\n}};"
    # ISO C has no enumerator above INT_MAX.
    return f"__extension__ {text}" if gnu and max(constants.values()) > INT_MAX else text


def _number(value: int) -> str:
    if value < 256:
        return str(value)
    return f"0x{value:X}u" if value > INT_MAX else f"0x{value:X}"


def _struct(name: str, members: list[str], alignment: int = 0) -> str:
    tag = name.removesuffix("t") + "s" if name.endswith("_t") else name
    attribute = f"__attribute__((aligned({alignment}))) " if alignment else ""
    body = "\n".join(f"  {member}" for member in members)
    return f"typedef struct {attribute}{tag} {{\n{body}\n}} {name};"


def _members(record: type[Struct], gnu: bool) -> list[str]:
    union = "__extension__ union" if gnu else "union"  # C99 has no anonymous unions.
    return [
        _member(fields[0]) if len(fields) == 1 else f"{union} {{ {' '.join(map(_member, fields))} }};"
        for fields in record.unions
    ]


def _member(field: Field) -> str:
    return field.type.declare(f"{field.name}[{field.count}]" if field.count else field.name) + ";"
