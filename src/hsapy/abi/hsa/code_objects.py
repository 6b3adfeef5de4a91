"""The code objects of HSA 1.0."""

from ..c_types import Callback, Const, Ptr, char, size_t, void
from ..model import Enum, Handle, function
from .agents import Agent
from .executables import Executable
from .system import Status


class CodeObject(Handle, c="hsa_code_object_t"): ...


class CallbackData(Handle, c="hsa_callback_data_t"): ...


@function
def hsa_code_object_serialize(
    code_object: CodeObject,
    alloc_callback: Callback[Status, size_t, CallbackData, Ptr[Ptr[void]]],
    callback_data: CallbackData,
    options: Ptr[Const[char]],
    serialized_code_object: Ptr[Ptr[void]],
    serialized_code_object_size: Ptr[size_t],
) -> Status: ...


@function
def hsa_code_object_deserialize(
    serialized_code_object: Ptr[void],
    serialized_code_object_size: size_t,
    options: Ptr[Const[char]],
    code_object: Ptr[CodeObject],
) -> Status: ...


@function
def hsa_code_object_destroy(code_object: CodeObject) -> Status: ...


class CodeObjectType(Enum, c="hsa_code_object_type_t", prefix="HSA_CODE_OBJECT_TYPE_"):
    PROGRAM = 0


class CodeObjectInfo(Enum, c="hsa_code_object_info_t", prefix="HSA_CODE_OBJECT_INFO_"):
    VERSION = 0
    TYPE = 1
    ISA = 2
    MACHINE_MODEL = 3
    PROFILE = 4
    DEFAULT_FLOAT_ROUNDING_MODE = 5


@function
def hsa_code_object_get_info(code_object: CodeObject, attribute: CodeObjectInfo, value: Ptr[void]) -> Status: ...


@function
def hsa_executable_load_code_object(
    executable: Executable, agent: Agent, code_object: CodeObject, options: Ptr[Const[char]]
) -> Status: ...


class CodeSymbol(Handle, c="hsa_code_symbol_t"): ...


@function
def hsa_code_object_get_symbol(
    code_object: CodeObject, symbol_name: Ptr[Const[char]], symbol: Ptr[CodeSymbol]
) -> Status: ...


@function
def hsa_code_object_get_symbol_from_name(
    code_object: CodeObject, module_name: Ptr[Const[char]], symbol_name: Ptr[Const[char]], symbol: Ptr[CodeSymbol]
) -> Status: ...


class CodeSymbolInfo(Enum, c="hsa_code_symbol_info_t", prefix="HSA_CODE_SYMBOL_INFO_"):
    TYPE = 0
    NAME_LENGTH = 1
    NAME = 2
    MODULE_NAME_LENGTH = 3
    MODULE_NAME = 4
    LINKAGE = 5
    IS_DEFINITION = 17
    VARIABLE_ALLOCATION = 6
    VARIABLE_SEGMENT = 7
    VARIABLE_ALIGNMENT = 8
    VARIABLE_SIZE = 9
    VARIABLE_IS_CONST = 10
    KERNEL_KERNARG_SEGMENT_SIZE = 11
    KERNEL_KERNARG_SEGMENT_ALIGNMENT = 12
    KERNEL_GROUP_SEGMENT_SIZE = 13
    KERNEL_PRIVATE_SEGMENT_SIZE = 14
    KERNEL_DYNAMIC_CALLSTACK = 15
    KERNEL_CALL_CONVENTION = 18
    INDIRECT_FUNCTION_CALL_CONVENTION = 16
    KERNEL_WAVEFRONT_SIZE = 19


@function
def hsa_code_symbol_get_info(code_symbol: CodeSymbol, attribute: CodeSymbolInfo, value: Ptr[void]) -> Status: ...


@function
def hsa_code_object_iterate_symbols(
    code_object: CodeObject, callback: Callback[Status, CodeObject, CodeSymbol, Ptr[void]], data: Ptr[void]
) -> Status: ...
