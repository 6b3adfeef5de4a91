"""Code object readers, executables and their symbols."""

from ..c_types import Callback, Const, Ptr, char, i32, size_t, u32, void
from ..model import Enum, Handle, function
from .agents import Agent, DefaultFloatRoundingMode
from .system import File, Profile, Status


class CodeObjectReader(Handle, c="hsa_code_object_reader_t"): ...


@function
def hsa_code_object_reader_create_from_file(file: File, code_object_reader: Ptr[CodeObjectReader]) -> Status: ...


@function
def hsa_code_object_reader_create_from_memory(
    code_object: Ptr[Const[void]], size: size_t, code_object_reader: Ptr[CodeObjectReader]
) -> Status: ...


@function
def hsa_code_object_reader_destroy(code_object_reader: CodeObjectReader) -> Status: ...


class Executable(Handle, c="hsa_executable_t"): ...


class ExecutableState(Enum, c="hsa_executable_state_t", prefix="HSA_EXECUTABLE_STATE_"):
    UNFROZEN = 0
    FROZEN = 1


@function
def hsa_executable_create(
    profile: Profile, executable_state: ExecutableState, options: Ptr[Const[char]], executable: Ptr[Executable]
) -> Status: ...


@function
def hsa_executable_create_alt(
    profile: Profile,
    default_float_rounding_mode: DefaultFloatRoundingMode,
    options: Ptr[Const[char]],
    executable: Ptr[Executable],
) -> Status: ...


@function
def hsa_executable_destroy(executable: Executable) -> Status: ...


class LoadedCodeObject(Handle, c="hsa_loaded_code_object_t"): ...


@function
def hsa_executable_load_program_code_object(
    executable: Executable,
    code_object_reader: CodeObjectReader,
    options: Ptr[Const[char]],
    loaded_code_object: Ptr[LoadedCodeObject],
) -> Status: ...


@function
def hsa_executable_load_agent_code_object(
    executable: Executable,
    agent: Agent,
    code_object_reader: CodeObjectReader,
    options: Ptr[Const[char]],
    loaded_code_object: Ptr[LoadedCodeObject],
) -> Status: ...


@function
def hsa_executable_freeze(executable: Executable, options: Ptr[Const[char]]) -> Status: ...


class ExecutableInfo(Enum, c="hsa_executable_info_t", prefix="HSA_EXECUTABLE_INFO_"):
    PROFILE = 1
    STATE = 2
    DEFAULT_FLOAT_ROUNDING_MODE = 3


@function
def hsa_executable_get_info(executable: Executable, attribute: ExecutableInfo, value: Ptr[void]) -> Status: ...


@function
def hsa_executable_global_variable_define(
    executable: Executable, variable_name: Ptr[Const[char]], address: Ptr[void]
) -> Status: ...


@function
def hsa_executable_agent_global_variable_define(
    executable: Executable, agent: Agent, variable_name: Ptr[Const[char]], address: Ptr[void]
) -> Status: ...


@function
def hsa_executable_readonly_variable_define(
    executable: Executable, agent: Agent, variable_name: Ptr[Const[char]], address: Ptr[void]
) -> Status: ...


@function
def hsa_executable_validate(executable: Executable, result: Ptr[u32]) -> Status: ...


@function
def hsa_executable_validate_alt(executable: Executable, options: Ptr[Const[char]], result: Ptr[u32]) -> Status: ...


class ExecutableSymbol(Handle, c="hsa_executable_symbol_t"): ...


@function
def hsa_executable_get_symbol(
    executable: Executable,
    module_name: Ptr[Const[char]],
    symbol_name: Ptr[Const[char]],
    agent: Agent,
    call_convention: i32,
    symbol: Ptr[ExecutableSymbol],
) -> Status: ...


@function
def hsa_executable_get_symbol_by_name(
    executable: Executable, symbol_name: Ptr[Const[char]], agent: Ptr[Const[Agent]], symbol: Ptr[ExecutableSymbol]
) -> Status: ...


class SymbolKind(Enum, c="hsa_symbol_kind_t", prefix="HSA_SYMBOL_KIND_"):
    VARIABLE = 0
    KERNEL = 1
    INDIRECT_FUNCTION = 2


class SymbolLinkage(Enum, c="hsa_symbol_linkage_t", prefix="HSA_SYMBOL_LINKAGE_"):
    MODULE = 0
    PROGRAM = 1


class VariableAllocation(Enum, c="hsa_variable_allocation_t", prefix="HSA_VARIABLE_ALLOCATION_"):
    AGENT = 0
    PROGRAM = 1


class VariableSegment(Enum, c="hsa_variable_segment_t", prefix="HSA_VARIABLE_SEGMENT_"):
    GLOBAL = 0
    READONLY = 1


class ExecutableSymbolInfo(Enum, c="hsa_executable_symbol_info_t", prefix="HSA_EXECUTABLE_SYMBOL_INFO_"):
    TYPE = 0
    NAME_LENGTH = 1
    NAME = 2
    MODULE_NAME_LENGTH = 3
    MODULE_NAME = 4
    AGENT = 20
    VARIABLE_ADDRESS = 21
    LINKAGE = 5
    IS_DEFINITION = 17
    VARIABLE_ALLOCATION = 6
    VARIABLE_SEGMENT = 7
    VARIABLE_ALIGNMENT = 8
    VARIABLE_SIZE = 9
    VARIABLE_IS_CONST = 10
    KERNEL_OBJECT = 22
    KERNEL_KERNARG_SEGMENT_SIZE = 11
    KERNEL_KERNARG_SEGMENT_ALIGNMENT = 12
    KERNEL_GROUP_SEGMENT_SIZE = 13
    KERNEL_PRIVATE_SEGMENT_SIZE = 14
    KERNEL_DYNAMIC_CALLSTACK = 15
    KERNEL_CALL_CONVENTION = 18
    INDIRECT_FUNCTION_OBJECT = 23
    INDIRECT_FUNCTION_CALL_CONVENTION = 16


@function
def hsa_executable_symbol_get_info(
    executable_symbol: ExecutableSymbol, attribute: ExecutableSymbolInfo, value: Ptr[void]
) -> Status: ...


@function
def hsa_executable_iterate_symbols(
    executable: Executable, callback: Callback[Status, Executable, ExecutableSymbol, Ptr[void]], data: Ptr[void]
) -> Status: ...


@function
def hsa_executable_iterate_agent_symbols(
    executable: Executable,
    agent: Agent,
    callback: Callback[Status, Executable, Agent, ExecutableSymbol, Ptr[void]],
    data: Ptr[void],
) -> Status: ...


@function
def hsa_executable_iterate_program_symbols(
    executable: Executable, callback: Callback[Status, Executable, ExecutableSymbol, Ptr[void]], data: Ptr[void]
) -> Status: ...
