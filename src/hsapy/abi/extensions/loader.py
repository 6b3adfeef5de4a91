"""AMD's queries about loaded code."""

from ..c_types import Callback, Const, Ptr, size_t, void
from ..hsa.agents import Agent
from ..hsa.executables import CodeObjectReader, Executable, LoadedCodeObject
from ..hsa.system import File, Status
from ..model import Enum, Struct, Table, function


@function
def hsa_ven_amd_loader_query_host_address(
    device_address: Ptr[Const[void]], host_address: Ptr[Ptr[Const[void]]]
) -> Status: ...


class CodeObjectStorageType(
    Enum, c="hsa_ven_amd_loader_code_object_storage_type_t", prefix="HSA_VEN_AMD_LOADER_CODE_OBJECT_STORAGE_TYPE_"
):
    NONE = 0
    FILE = 1
    MEMORY = 2


class SegmentDescriptor(Struct, c="hsa_ven_amd_loader_segment_descriptor_t"):
    agent: Agent
    executable: Executable
    code_object_storage_type: CodeObjectStorageType
    code_object_storage_base: Ptr[Const[void]]
    code_object_storage_size: size_t
    code_object_storage_offset: size_t
    segment_base: Ptr[Const[void]]
    segment_size: size_t


@function
def hsa_ven_amd_loader_query_segment_descriptors(
    segment_descriptors: Ptr[SegmentDescriptor], num_segment_descriptors: Ptr[size_t]
) -> Status: ...


@function
def hsa_ven_amd_loader_query_executable(device_address: Ptr[Const[void]], executable: Ptr[Executable]) -> Status: ...


@function
def hsa_ven_amd_loader_executable_iterate_loaded_code_objects(
    executable: Executable, callback: Callback[Status, Executable, LoadedCodeObject, Ptr[void]], data: Ptr[void]
) -> Status: ...


class LoadedCodeObjectKind(
    Enum, c="hsa_ven_amd_loader_loaded_code_object_kind_t", prefix="HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_KIND_"
):
    PROGRAM = 1
    AGENT = 2


class LoadedCodeObjectInfo(
    Enum, c="hsa_ven_amd_loader_loaded_code_object_info_t", prefix="HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_"
):
    EXECUTABLE = 1
    KIND = 2
    AGENT = 3
    CODE_OBJECT_STORAGE_TYPE = 4
    CODE_OBJECT_STORAGE_MEMORY_BASE = 5
    CODE_OBJECT_STORAGE_MEMORY_SIZE = 6
    CODE_OBJECT_STORAGE_FILE = 7
    LOAD_DELTA = 8
    LOAD_BASE = 9
    LOAD_SIZE = 10
    URI_LENGTH = 11
    URI = 12


@function
def hsa_ven_amd_loader_loaded_code_object_get_info(
    loaded_code_object: LoadedCodeObject, attribute: LoadedCodeObjectInfo, value: Ptr[void]
) -> Status: ...


@function
def hsa_ven_amd_loader_code_object_reader_create_from_file_with_offset_size(
    file: File, offset: size_t, size: size_t, code_object_reader: Ptr[CodeObjectReader]
) -> Status: ...


@function
def hsa_ven_amd_loader_iterate_executables(
    callback: Callback[Status, Executable, Ptr[void]], data: Ptr[void]
) -> Status: ...


LOADER_1_00 = Table(
    "hsa_ven_amd_loader_1_00_pfn_t",
    hsa_ven_amd_loader_query_host_address,
    hsa_ven_amd_loader_query_segment_descriptors,
    hsa_ven_amd_loader_query_executable,
)
LOADER_1_01 = Table(
    "hsa_ven_amd_loader_1_01_pfn_t",
    *LOADER_1_00.functions,
    hsa_ven_amd_loader_executable_iterate_loaded_code_objects,
    hsa_ven_amd_loader_loaded_code_object_get_info,
)
LOADER_1_02 = Table(
    "hsa_ven_amd_loader_1_02_pfn_t",
    *LOADER_1_01.functions,
    hsa_ven_amd_loader_code_object_reader_create_from_file_with_offset_size,
)
LOADER_1_03 = Table("hsa_ven_amd_loader_1_03_pfn_t", *LOADER_1_02.functions, hsa_ven_amd_loader_iterate_executables)
