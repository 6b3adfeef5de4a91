"""Writes the C stubs by which clients enter the core."""

from ..abi.api_tables import API_TABLES, ROOT_BYTES, ROOT_MAJOR, ROOT_STEP, VERSION_BYTES
from ..abi.c_types import Type
from ..abi.hsa.system import Status
from ..abi.interface import FUNCTIONS
from ..abi.model import Function
from ..abi.wire import PASS_ON
from .translate import Native

# `sigaction` is in neither list, and so has no version. Only such a symbol can stand in for libc's.
VERSION_SCRIPT = "ROCR_1 { global: hsa_*; hsapy_*; _amdgpu_r_debug; local: __*; *api_tables; exported_*; };\n"
_DEBUGGER_DATA = "_amdgpu_r_debug"  # A `struct r_debug`, which the control process fills.
_DEBUGGER_DEFINITION = f"uint64_t {_DEBUGGER_DATA}[5];"
# gdb stops in the function, and reads the list of compiled kernels that the control process keeps in the descriptor.
_GDB_DEFINITIONS = {
    "__jit_debug_descriptor": "uint64_t __jit_debug_descriptor[3] = {1};",
    "__jit_debug_register_code": 'void __jit_debug_register_code(void) { __asm__ volatile("nop"); }',
}
_ROUTES_CALLS = "__pyx_v_4core_tracer->routes_calls"
_TABLE_STARTS = [
    (ROOT_BYTES + sum(table.size for table in API_TABLES[:count])) // 8 for count in range(len(API_TABLES))
]
_SLOTS = {
    name: f"api_tables[{index}]"
    for table, start in zip(API_TABLES, _TABLE_STARTS, strict=True)
    for index, name in enumerate(table.functions, start + VERSION_BYTES // 8)
}


def library_source(natives: dict[str, Native]) -> str:
    """The compiled core, a stub for each function, and the table of their addresses for the control process."""
    helpers = [name for name in natives if name.startswith("core_")]
    names = [*FUNCTIONS, *helpers, _DEBUGGER_DATA, *_GDB_DEFINITIONS]
    types = [ctype for function in FUNCTIONS.values() for ctype in function.parameters.values()]
    by_value = {ctype.name: ctype.size for ctype in types if not ctype.code}
    lines = [
        "#define PyMODINIT_FUNC __attribute__((unused)) static PyObject *",  # Never called, and so dropped.
        '#include "core.c"',
        _DEBUGGER_DEFINITION,
        *_GDB_DEFINITIONS.values(),
        *(f"typedef struct {{ uint64_t words[{size // 8}]; }} {name};" for name, size in by_value.items()),
        *(_stub(function, natives.get(function.family)) for function in FUNCTIONS.values()),
        *_api_tables(),
        *(_entry(number, function) for number, function in enumerate(FUNCTIONS.values())),
        *(_private_stub(natives[name]) for name in natives if name.startswith("hsapy_")),
        "int sigaction(int number, const struct sigaction *new, struct sigaction *old)",
        f"{{ return {_symbol('interpose_sigaction')}(number, (void *)new, old); }}",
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
    words = _words(function)
    request = f'{_symbol("request")}("{function.name}", (uint64_t[]){{{", ".join(words) or "0"}}}, {len(words)})'
    call = _native_call(native, words) if native else request
    statements = [f"return {call};" if function.result.size else f"{call};"]
    if native and function.result is Status.ctype:
        statements = [f"uint64_t status = {call};", f"return status == {PASS_ON} ? {request} : status;"]
    if function.result is Status.ctype and function.name != "hsa_init":
        statements.insert(0, f"if (!{_symbol('is_initialised')}()) return {Status.ERROR_NOT_INITIALIZED};")
    return f"static {_signature(function, 'direct_')} {{ {' '.join(statements)} }}"


def _entry(number: int, function: Function) -> str:
    """The exported function. While a tool or a trace is on, it goes the long way."""
    name = function.name
    arguments = ", ".join(f"a{index}" for index in range(len(function.parameters)))
    slot = _SLOTS.get(name) or _SLOTS.get(f"{function.family}_sc{function.order.replace('q_r', 'q_scr')}")
    call = f"((__typeof__(&direct_{name})){slot or f'direct_{name}'})({arguments})"
    routed = [f"uint64_t result = {call};" if function.result.size else f"uint64_t result = 0; {call};"]
    if "_load_" not in name or "executable" in name:  # Programs spin on signals and indices.
        opening = f"void *event = {_symbol('open_call')}({number}, {[*_words(function), 0][0]});"
        routed = [opening, *routed, f"{_symbol('close_call')}(event, result);"]
    routed += ["return result;"] * bool(function.result.size)
    choice = f"{_ROUTES_CALLS} ? routed_{name}({arguments}) : direct_{name}({arguments})"
    return (
        f"__attribute__((cold, noinline)) static {_signature(function, 'routed_')} {{ {' '.join(routed)} }}\n"
        f"{_signature(function)} {{ return {choice}; }}"
    )


def _api_tables() -> list[str]:
    """`api_tables` is the root, followed by the others. Each version is two words."""
    words = [*_version(ROOT_MAJOR, ROOT_BYTES, ROOT_STEP), *(f"api_tables + {start}" for start in _TABLE_STARTS)]
    for table in API_TABLES:
        words += _version(table.major, table.size, table.step)
        words += [f"direct_{name}" if name in FUNCTIONS else "0" for name in table.functions]
    return [
        f"void *api_tables[{len(words)}];",
        f"static void *const first_tables[] = {{{', '.join(f'(void *)({word})' for word in words)}}};",
        "void reset_api_tables(void) { memcpy(api_tables, first_tables, sizeof first_tables); }",
    ]


def _version(major: int, size: int, step: int) -> list[str]:
    return [f"{major | size << 32}ul", f"{step}ul"]


def _signature(function: Function, prefix: str = "") -> str:
    parameters = ", ".join(f"{_plain(ctype)} a{index}" for index, ctype in enumerate(function.parameters.values()))
    return f"{_plain(function.result)} {prefix}{function.name}({parameters or 'void'})"


def _words(function: Function) -> list[str]:
    types = function.parameters.values()
    return [f"(uint64_t){'' if ctype.code else '&'}a{index}" for index, ctype in enumerate(types)]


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
