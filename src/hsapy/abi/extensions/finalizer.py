"""HSAIL programs and their finalization."""

from ..brig import BrigModuleHeader
from ..c_types import Callback, Const, Ptr, char, i32, u8, u16, u32, u64, void
from ..hsa.agents import DefaultFloatRoundingMode
from ..hsa.code_objects import CodeObject, CodeObjectType
from ..hsa.isas import Isa
from ..hsa.system import Dim3, MachineModel, Profile, Status
from ..model import Alias, Enum, Handle, Struct, Table, array, function


class BrigModule(Alias, c="BrigModule_t", of=Ptr[BrigModuleHeader]): ...


class FinalizerStatus(Enum, prefix="HSA_EXT_STATUS_ERROR_"):
    INVALID_PROGRAM = 0x2000
    INVALID_MODULE = 0x2001
    INCOMPATIBLE_MODULE = 0x2002
    MODULE_ALREADY_INCLUDED = 0x2003
    SYMBOL_MISMATCH = 0x2004
    FINALIZATION_FAILED = 0x2005
    DIRECTIVE_MISMATCH = 0x2006


class Module(Alias, c="hsa_ext_module_t", of=BrigModule): ...


class Program(Handle, c="hsa_ext_program_t"): ...


@function
def hsa_ext_program_create(
    machine_model: MachineModel,
    profile: Profile,
    default_float_rounding_mode: DefaultFloatRoundingMode,
    options: Ptr[Const[char]],
    program: Ptr[Program],
) -> Status: ...


@function
def hsa_ext_program_destroy(program: Program) -> Status: ...


@function
def hsa_ext_program_add_module(program: Program, module: Module) -> Status: ...


@function
def hsa_ext_program_iterate_modules(
    program: Program, callback: Callback[Status, Program, Module, Ptr[void]], data: Ptr[void]
) -> Status: ...


class ProgramInfo(Enum, c="hsa_ext_program_info_t", prefix="HSA_EXT_PROGRAM_INFO_"):
    MACHINE_MODEL = 0
    PROFILE = 1
    DEFAULT_FLOAT_ROUNDING_MODE = 2


@function
def hsa_ext_program_get_info(program: Program, attribute: ProgramInfo, value: Ptr[void]) -> Status: ...


class FinalizerCallConvention(
    Enum, c="hsa_ext_finalizer_call_convention_t", prefix="HSA_EXT_FINALIZER_CALL_CONVENTION_"
):
    AUTO = -1


class ControlDirectives(Struct, c="hsa_ext_control_directives_t"):
    control_directives_mask: u64
    break_exceptions_mask: u16
    detect_exceptions_mask: u16
    max_dynamic_group_size: u32
    max_flat_grid_size: u64
    max_flat_workgroup_size: u32
    reserved1: u32
    required_grid_size: list[u64] = array(3)
    required_workgroup_size: Dim3
    required_dim: u8
    reserved2: list[u8] = array(75)


@function
def hsa_ext_program_finalize(
    program: Program,
    isa: Isa,
    call_convention: i32,
    control_directives: ControlDirectives,
    options: Ptr[Const[char]],
    code_object_type: CodeObjectType,
    code_object: Ptr[CodeObject],
) -> Status: ...


FINALIZER_1_00 = Table(
    "hsa_ext_finalizer_1_00_pfn_t",
    hsa_ext_program_create,
    hsa_ext_program_destroy,
    hsa_ext_program_add_module,
    hsa_ext_program_iterate_modules,
    hsa_ext_program_get_info,
    hsa_ext_program_finalize,
)
