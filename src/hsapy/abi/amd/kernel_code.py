"""The kernel descriptor of code object version 2, whose fields later versions reuse."""

from ..c_types import Const, Ptr, char, i32, i64, size_t, u8, u16, u32, u64, void
from ..model import Alias, BitFields, Enum, Struct, array, mask


class KernelCodeVersion32(Alias, c="amd_kernel_code_version32_t", of=u32): ...


class KernelCodeVersion(Enum, c="amd_kernel_code_version_t", prefix="AMD_KERNEL_CODE_VERSION_"):
    MAJOR = 1
    MINOR = 1


class MachineKind16(Alias, c="amd_machine_kind16_t", of=u16): ...


class MachineKind(Enum, c="amd_machine_kind_t", prefix="AMD_MACHINE_KIND_"):
    UNDEFINED = 0
    AMDGPU = 1


class MachineVersion16(Alias, c="amd_machine_version16_t", of=u16): ...


class FloatRoundMode(Enum, c="amd_float_round_mode_t", prefix="AMD_FLOAT_ROUND_MODE_"):
    NEAREST_EVEN = 0
    PLUS_INFINITY = 1
    MINUS_INFINITY = 2
    ZERO = 3


class FloatDenormMode(Enum, c="amd_float_denorm_mode_t", prefix="AMD_FLOAT_DENORM_MODE_"):
    FLUSH_SOURCE_OUTPUT = 0
    FLUSH_OUTPUT = 1
    FLUSH_SOURCE = 2
    NO_FLUSH = 3


class ComputePgmRsrcOne32(Alias, c="amd_compute_pgm_rsrc_one32_t", of=u32): ...


class ComputePgmRsrcOne(BitFields, c="amd_compute_pgm_rsrc_one_t", prefix="AMD_COMPUTE_PGM_RSRC_ONE_"):
    GRANULATED_WORKITEM_VGPR_COUNT = mask(0, 6)
    GRANULATED_WAVEFRONT_SGPR_COUNT = mask(6, 4)
    PRIORITY = mask(10, 2)
    FLOAT_ROUND_MODE_32 = mask(12, 2)
    FLOAT_ROUND_MODE_16_64 = mask(14, 2)
    FLOAT_DENORM_MODE_32 = mask(16, 2)
    FLOAT_DENORM_MODE_16_64 = mask(18, 2)
    PRIV = mask(20)
    ENABLE_DX10_CLAMP = mask(21)
    DEBUG_MODE = mask(22)
    ENABLE_IEEE_MODE = mask(23)
    BULKY = mask(24)
    CDBG_USER = mask(25)
    RESERVED1 = mask(26, 6)


class SystemVgprWorkitemId(Enum, c="amd_system_vgpr_workitem_id_t", prefix="AMD_SYSTEM_VGPR_WORKITEM_ID_"):
    X = 0
    X_Y = 1
    X_Y_Z = 2
    UNDEFINED = 3


class ComputePgmRsrcTwo32(Alias, c="amd_compute_pgm_rsrc_two32_t", of=u32): ...


class ComputePgmRsrcTwo(BitFields, c="amd_compute_pgm_rsrc_two_t", prefix="AMD_COMPUTE_PGM_RSRC_TWO_"):
    ENABLE_SGPR_PRIVATE_SEGMENT_WAVE_BYTE_OFFSET = mask(0)
    USER_SGPR_COUNT = mask(1, 5)
    ENABLE_TRAP_HANDLER = mask(6)
    ENABLE_SGPR_WORKGROUP_ID_X = mask(7)
    ENABLE_SGPR_WORKGROUP_ID_Y = mask(8)
    ENABLE_SGPR_WORKGROUP_ID_Z = mask(9)
    ENABLE_SGPR_WORKGROUP_INFO = mask(10)
    ENABLE_VGPR_WORKITEM_ID = mask(11, 2)
    ENABLE_EXCEPTION_ADDRESS_WATCH = mask(13)
    ENABLE_EXCEPTION_MEMORY_VIOLATION = mask(14)
    GRANULATED_LDS_SIZE = mask(15, 9)
    ENABLE_EXCEPTION_IEEE_754_FP_INVALID_OPERATION = mask(24)
    ENABLE_EXCEPTION_FP_DENORMAL_SOURCE = mask(25)
    ENABLE_EXCEPTION_IEEE_754_FP_DIVISION_BY_ZERO = mask(26)
    ENABLE_EXCEPTION_IEEE_754_FP_OVERFLOW = mask(27)
    ENABLE_EXCEPTION_IEEE_754_FP_UNDERFLOW = mask(28)
    ENABLE_EXCEPTION_IEEE_754_FP_INEXACT = mask(29)
    ENABLE_EXCEPTION_INT_DIVISION_BY_ZERO = mask(30)
    RESERVED1 = mask(31)


class ElementByteSize(Enum, c="amd_element_byte_size_t", prefix="AMD_ELEMENT_BYTE_"):
    SIZE_2 = 0
    SIZE_4 = 1
    SIZE_8 = 2
    SIZE_16 = 3


class KernelCodeProperties32(Alias, c="amd_kernel_code_properties32_t", of=u32): ...


class KernelCodeProperties(BitFields, c="amd_kernel_code_properties_t", prefix="AMD_KERNEL_CODE_PROPERTIES_"):
    ENABLE_SGPR_PRIVATE_SEGMENT_BUFFER = mask(0)
    ENABLE_SGPR_DISPATCH_PTR = mask(1)
    ENABLE_SGPR_QUEUE_PTR = mask(2)
    ENABLE_SGPR_KERNARG_SEGMENT_PTR = mask(3)
    ENABLE_SGPR_DISPATCH_ID = mask(4)
    ENABLE_SGPR_FLAT_SCRATCH_INIT = mask(5)
    ENABLE_SGPR_PRIVATE_SEGMENT_SIZE = mask(6)
    ENABLE_SGPR_GRID_WORKGROUP_COUNT_X = mask(7)
    ENABLE_SGPR_GRID_WORKGROUP_COUNT_Y = mask(8)
    ENABLE_SGPR_GRID_WORKGROUP_COUNT_Z = mask(9)
    RESERVED1 = mask(10, 6)
    ENABLE_ORDERED_APPEND_GDS = mask(16)
    PRIVATE_ELEMENT_SIZE = mask(17, 2)
    IS_PTR64 = mask(19)
    IS_DYNAMIC_CALLSTACK = mask(20)
    IS_DEBUG_ENABLED = mask(21)
    IS_XNACK_ENABLED = mask(22)
    RESERVED2 = mask(23, 9)


class Powertwo8(Alias, c="amd_powertwo8_t", of=u8): ...


class Powertwo(Enum, c="amd_powertwo_t", prefix="AMD_"):
    POWERTWO_1 = 0
    POWERTWO_2 = 1
    POWERTWO_4 = 2
    POWERTWO_8 = 3
    POWERTWO_16 = 4
    POWERTWO_32 = 5
    POWERTWO_64 = 6
    POWERTWO_128 = 7
    POWERTWO_256 = 8


class EnabledControlDirective64(Alias, c="amd_enabled_control_directive64_t", of=u64): ...


class EnabledControlDirective(Enum, c="amd_enabled_control_directive_t", prefix="AMD_ENABLED_CONTROL_DIRECTIVE_"):
    ENABLE_BREAK_EXCEPTIONS = 1
    ENABLE_DETECT_EXCEPTIONS = 2
    MAX_DYNAMIC_GROUP_SIZE = 4
    MAX_FLAT_GRID_SIZE = 8
    MAX_FLAT_WORKGROUP_SIZE = 16
    REQUIRED_DIM = 32
    REQUIRED_GRID_SIZE = 64
    REQUIRED_WORKGROUP_SIZE = 128
    REQUIRE_NO_PARTIAL_WORKGROUPS = 0x100


class ExceptionKind16(Alias, c="amd_exception_kind16_t", of=u16): ...


class ExceptionKind(Enum, c="amd_exception_kind_t", prefix="AMD_EXCEPTION_KIND_"):
    INVALID_OPERATION = 1
    DIVISION_BY_ZERO = 2
    OVERFLOW = 4
    UNDERFLOW = 8
    INEXACT = 16


class AmdControlDirectives(Struct, c="amd_control_directives_t"):
    enabled_control_directives: EnabledControlDirective64
    enable_break_exceptions: u16
    enable_detect_exceptions: u16
    max_dynamic_group_size: u32
    max_flat_grid_size: u64
    max_flat_workgroup_size: u32
    required_dim: u8
    reserved1: list[u8] = array(3)
    required_grid_size: list[u64] = array(3)
    required_workgroup_size: list[u32] = array(3)
    reserved2: list[u8] = array(60)


class KernelCode(Struct, c="amd_kernel_code_t"):
    amd_kernel_code_version_major: KernelCodeVersion32
    amd_kernel_code_version_minor: KernelCodeVersion32
    amd_machine_kind: MachineKind16
    amd_machine_version_major: MachineVersion16
    amd_machine_version_minor: MachineVersion16
    amd_machine_version_stepping: MachineVersion16
    kernel_code_entry_byte_offset: i64
    kernel_code_prefetch_byte_offset: i64
    kernel_code_prefetch_byte_size: u64
    max_scratch_backing_memory_byte_size: u64
    compute_pgm_rsrc1: ComputePgmRsrcOne32
    compute_pgm_rsrc2: ComputePgmRsrcTwo32
    kernel_code_properties: KernelCodeProperties32
    workitem_private_segment_byte_size: u32
    workgroup_group_segment_byte_size: u32
    gds_segment_byte_size: u32
    kernarg_segment_byte_size: u64
    workgroup_fbarrier_count: u32
    wavefront_sgpr_count: u16
    workitem_vgpr_count: u16
    reserved_vgpr_first: u16
    reserved_vgpr_count: u16
    reserved_sgpr_first: u16
    reserved_sgpr_count: u16
    debug_wavefront_private_segment_offset_sgpr: u16
    debug_private_segment_buffer_sgpr: u16
    kernarg_segment_alignment: Powertwo8
    group_segment_alignment: Powertwo8
    private_segment_alignment: Powertwo8
    wavefront_size: Powertwo8
    call_convention: i32
    reserved1: list[u8] = array(12)
    runtime_loader_kernel_symbol: u64
    control_directives: AmdControlDirectives


class RuntimeLoaderDebugInfo(Struct, c="amd_runtime_loader_debug_info_t"):
    elf_raw: Ptr[Const[void]]
    elf_size: size_t
    kernel_name: Ptr[Const[char]]
    owning_segment: Ptr[Const[void]]
