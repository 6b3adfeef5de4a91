"""Statuses, start and end, system queries and extension tables."""

from ..c_types import Const, Ptr, boolean, char, integer, size_t, u16, u32, void
from ..model import Alias, Enum, Struct, function


class Status(Enum, c="hsa_status_t", prefix="HSA_STATUS_"):
    SUCCESS = 0
    INFO_BREAK = 1
    ERROR = 0x1000
    ERROR_INVALID_ARGUMENT = 0x1001
    ERROR_INVALID_QUEUE_CREATION = 0x1002
    ERROR_INVALID_ALLOCATION = 0x1003
    ERROR_INVALID_AGENT = 0x1004
    ERROR_INVALID_REGION = 0x1005
    ERROR_INVALID_SIGNAL = 0x1006
    ERROR_INVALID_QUEUE = 0x1007
    ERROR_OUT_OF_RESOURCES = 0x1008
    ERROR_INVALID_PACKET_FORMAT = 0x1009
    ERROR_RESOURCE_FREE = 0x100A
    ERROR_NOT_INITIALIZED = 0x100B
    ERROR_REFCOUNT_OVERFLOW = 0x100C
    ERROR_INCOMPATIBLE_ARGUMENTS = 0x100D
    ERROR_INVALID_INDEX = 0x100E
    ERROR_INVALID_ISA = 0x100F
    ERROR_INVALID_ISA_NAME = 0x1017
    ERROR_INVALID_CODE_OBJECT = 0x1010
    ERROR_INVALID_EXECUTABLE = 0x1011
    ERROR_FROZEN_EXECUTABLE = 0x1012
    ERROR_INVALID_SYMBOL_NAME = 0x1013
    ERROR_VARIABLE_ALREADY_DEFINED = 0x1014
    ERROR_VARIABLE_UNDEFINED = 0x1015
    ERROR_EXCEPTION = 0x1016
    ERROR_INVALID_CODE_SYMBOL = 0x1018
    ERROR_INVALID_EXECUTABLE_SYMBOL = 0x1019
    ERROR_INVALID_FILE = 0x1020
    ERROR_INVALID_CODE_OBJECT_READER = 0x1021
    ERROR_INVALID_CACHE = 0x1022
    ERROR_INVALID_WAVEFRONT = 0x1023
    ERROR_INVALID_SIGNAL_GROUP = 0x1024
    ERROR_INVALID_RUNTIME_STATE = 0x1025
    ERROR_FATAL = 0x1026


@function
def hsa_status_string(status: Status, status_string: Ptr[Ptr[Const[char]]]) -> Status: ...


class Dim3(Struct, c="hsa_dim3_t"):
    x: u32
    y: u32
    z: u32


class AccessPermission(Enum, c="hsa_access_permission_t", prefix="HSA_ACCESS_PERMISSION_"):
    NONE = 0
    RO = 1
    WO = 2
    RW = 3


class File(Alias, c="hsa_file_t", of=integer): ...


@function
def hsa_init() -> Status: ...


@function
def hsa_shut_down() -> Status: ...


class Endianness(Enum, c="hsa_endianness_t", prefix="HSA_ENDIANNESS_"):
    LITTLE = 0
    BIG = 1


class MachineModel(Enum, c="hsa_machine_model_t", prefix="HSA_MACHINE_MODEL_"):
    SMALL = 0
    LARGE = 1


class Profile(Enum, c="hsa_profile_t", prefix="HSA_PROFILE_"):
    BASE = 0
    FULL = 1


class SystemInfo(Enum, c="hsa_system_info_t", prefix="HSA_SYSTEM_INFO_"):
    VERSION_MAJOR = 0
    VERSION_MINOR = 1
    TIMESTAMP = 2
    TIMESTAMP_FREQUENCY = 3
    SIGNAL_MAX_WAIT = 4
    ENDIANNESS = 5
    MACHINE_MODEL = 6
    EXTENSIONS = 7
    HSA_AMD_SYSTEM_INFO_BUILD_VERSION = 0x200
    HSA_AMD_SYSTEM_INFO_SVM_SUPPORTED = 0x201
    HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT = 0x202
    HSA_AMD_SYSTEM_INFO_MWAITX_ENABLED = 0x203
    HSA_AMD_SYSTEM_INFO_DMABUF_SUPPORTED = 0x204
    HSA_AMD_SYSTEM_INFO_VIRTUAL_MEM_API_SUPPORTED = 0x205
    HSA_AMD_SYSTEM_INFO_XNACK_ENABLED = 0x206
    HSA_AMD_SYSTEM_INFO_EXT_VERSION_MAJOR = 0x207
    HSA_AMD_SYSTEM_INFO_EXT_VERSION_MINOR = 0x208


@function
def hsa_system_get_info(attribute: SystemInfo, value: Ptr[void]) -> Status: ...


class Extension(Enum, c="hsa_extension_t", prefix="HSA_EXTENSION_"):
    FINALIZER = 0
    IMAGES = 1
    PERFORMANCE_COUNTERS = 2
    PROFILING_EVENTS = 3
    STD_LAST = 3
    HSA_AMD_FIRST_EXTENSION = 0x200
    AMD_PROFILER = 0x200
    AMD_LOADER = 0x201
    AMD_AQLPROFILE = 0x202
    AMD_PC_SAMPLING = 0x203
    HSA_AMD_LAST_EXTENSION = 0x203


@function
def hsa_extension_get_name(extension: u16, name: Ptr[Ptr[Const[char]]]) -> Status: ...


@function
def hsa_system_extension_supported(
    extension: u16, version_major: u16, version_minor: u16, result: Ptr[boolean]
) -> Status: ...


@function
def hsa_system_major_extension_supported(
    extension: u16, version_major: u16, version_minor: Ptr[u16], result: Ptr[boolean]
) -> Status: ...


@function
def hsa_system_get_extension_table(
    extension: u16, version_major: u16, version_minor: u16, table: Ptr[void]
) -> Status: ...


@function
def hsa_system_get_major_extension_table(
    extension: u16, version_major: u16, table_length: size_t, table: Ptr[void]
) -> Status: ...
