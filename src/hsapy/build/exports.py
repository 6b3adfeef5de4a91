"""Writes the C stubs by which clients enter the core."""

from ..abi.c_types import Type
from ..abi.hsa.system import Status
from ..abi.interface import FUNCTIONS
from ..abi.model import Function
from .translate import Native

VERSION_SCRIPT = "ROCR_1 { global: hsa_*; hsapy_*; _amdgpu_r_debug; local: *; };\n"
_DEBUGGER_DATA = "_amdgpu_r_debug"  # A `struct r_debug`, which the control process fills.
_DEBUGGER_DEFINITION = f"uint64_t {_DEBUGGER_DATA}[5];"


def library_source(natives: dict[str, Native]) -> str:
    """The compiled core, a stub for each function, and the table of their addresses for the control process."""
    helpers = [name for name in natives if name.startswith("core_")]
    names = [*FUNCTIONS, *helpers, _DEBUGGER_DATA]
    types = [ctype for function in FUNCTIONS.values() for ctype in function.parameters.values()]
    by_value = {ctype.name: ctype.size for ctype in types if not ctype.code}
    lines = [
        "#define PyMODINIT_FUNC __attribute__((unused)) static PyObject *",  # Never called, and so dropped.
        '#include "core.c"',
        _DEBUGGER_DEFINITION,
        *(f"typedef struct {{ uint64_t words[{size // 8}]; }} {name};" for name, size in by_value.items()),
        *(_stub(function, natives.get(function.family)) for function in FUNCTIONS.values()),
        *(_private_stub(natives[name]) for name in natives if name.startswith("hsapy_")),
        f'char exported_names[] = "{" ".join(names)}";',
        f"void *exported_addresses[] = {{{', '.join(_symbol(name) if name in helpers else name for name in names)}}};",
        f"const int64_t exported_count = {len(names)};",
    ]
    return "\n".join(lines) + "\n"


def alias_source(natives: dict[str, Native]) -> str:
    """Definitions that only a linker sees."""
    names = [*FUNCTIONS, *(name for name in natives if name.startswith("hsapy_"))]
    return "\n".join(["#include <stdint.h>", _DEBUGGER_DEFINITION, *(f"void {name}(void) {{}}" for name in names)])


def _symbol(native_name: str) -> str:
    return f"__pyx_f_4core_{native_name}"


def _stub(function: Function, native: Native | None) -> str:
    types = list(function.parameters.values())
    parameters = ", ".join(f"{_plain(ctype)} a{index}" for index, ctype in enumerate(types)) or "void"
    words = [f"(uint64_t){'' if ctype.code else '&'}a{index}" for index, ctype in enumerate(types)]
    if native:
        call = _native_call(native, words)
    else:
        call = f'{_symbol("request")}("{function.name}", (uint64_t[]){{{", ".join(words) or "0"}}}, {len(words)})'
    statements = [f"return {call};" if function.result.size else f"{call};"]
    if function.result is Status.ctype and function.name != "hsa_init":
        statements.insert(0, f"if (!{_symbol('is_initialised')}()) return {Status.ERROR_NOT_INITIALIZED};")
    return f"{_plain(function.result)} {function.name}({parameters}) {{ {' '.join(statements)} }}"


def _private_stub(native: Native) -> str:
    words = [f"a{index}" for index in range(len(native.pointers))]
    parameters = ", ".join(f"uint64_t {word}" for word in words) or "void"
    return f"uint64_t {native.name}({parameters}) {{ return (uint64_t){_native_call(native, words)}; }}"


def _native_call(native: Native, words: list[str]) -> str:
    """A native function may leave out the last parameters, if it ignores them."""
    arguments = [f"(void *){word}" if pointer else word for pointer, word in zip(native.pointers, words, strict=False)]
    return f"{_symbol(native.name)}({', '.join(arguments)})"


def _plain(ctype: Type) -> str:
    """An unsigned type that is passed as `ctype` is."""
    if not ctype.size:
        return "void"
    return f"uint{8 * ctype.size}_t" if ctype.code else ctype.name
