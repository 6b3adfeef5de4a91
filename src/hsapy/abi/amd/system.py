"""AMD's statuses, system events and logging."""

from ..c_types import Callback, Const, Ptr, u8, u32, u64, void
from ..hsa.agents import Agent
from ..hsa.system import Status
from ..model import Alias, Enum, Macros, Struct, function, overlay


class AmdStatus(Enum, prefix="HSA_STATUS_"):
    ERROR_INVALID_MEMORY_POOL = 40
    ERROR_MEMORY_APERTURE_VIOLATION = 41
    ERROR_ILLEGAL_INSTRUCTION = 42
    ERROR_MEMORY_FAULT = 43
    CU_MASK_REDUCED = 44
    ERROR_OUT_OF_REGISTERS = 45
    ERROR_RESOURCE_BUSY = 46
    ERROR_NOT_SUPPORTED = 47


class EventType(Enum, c="hsa_amd_event_type_t", prefix="HSA_AMD_GPU_"):
    MEMORY_FAULT_EVENT = 0
    HW_EXCEPTION_EVENT = 1
    MEMORY_ERROR_EVENT = 2


class MemoryFaultReason(Enum, c="hsa_amd_memory_fault_reason_t", prefix="HSA_AMD_MEMORY_FAULT_"):
    PAGE_NOT_PRESENT = 1 << 0
    READ_ONLY = 1 << 1
    NX = 1 << 2
    HOST_ONLY = 1 << 3
    DRAMECC = 1 << 4
    IMPRECISE = 1 << 5
    SRAMECC = 1 << 6
    HANG = 1 << 31


class GpuMemoryFaultInfo(Struct, c="hsa_amd_gpu_memory_fault_info_t"):
    agent: Agent
    virtual_address: u64
    fault_reason_mask: u32


class MemoryErrorReason(Enum, c="hsa_amd_memory_error_reason_t", prefix="HSA_AMD_MEMORY_ERROR_"):
    MEMORY_IN_USE = 1 << 0


class GpuMemoryErrorInfo(Struct, c="hsa_amd_gpu_memory_error_info_t"):
    agent: Agent
    virtual_address: u64
    error_reason_mask: u32


class HwExceptionResetType(Enum, c="hsa_amd_hw_exception_reset_type_t", prefix="HSA_AMD_HW_EXCEPTION_RESET_TYPE_"):
    OTHER = 1 << 0


class HwExceptionResetCause(Enum, c="hsa_amd_hw_exception_reset_cause_t", prefix="HSA_AMD_HW_EXCEPTION_CAUSE_"):
    GPU_HANG = 1 << 0
    ECC = 1 << 1


class GpuHwExceptionInfo(Struct, c="hsa_amd_gpu_hw_exception_info_t"):
    agent: Agent
    reset_type: HwExceptionResetType
    reset_cause: HwExceptionResetCause


class Event(Struct, c="hsa_amd_event_t"):
    event_type: EventType
    memory_fault: GpuMemoryFaultInfo
    hw_exception: GpuHwExceptionInfo = overlay()
    memory_error: GpuMemoryErrorInfo = overlay()


class SystemEventCallback(
    Alias, c="hsa_amd_system_event_callback_t", of=Callback[Status, Ptr[Const[Event]], Ptr[void]]
): ...


@function
def hsa_amd_register_system_event_handler(callback: SystemEventCallback, data: Ptr[void]) -> Status: ...


class LogFlag(Enum, c="hsa_amd_log_flag_t", prefix="HSA_AMD_LOG_FLAG_"):
    BLIT_KERNEL_PKTS = 0


@function
def hsa_amd_enable_logging(flags: Ptr[u8], file: Ptr[void]) -> Status: ...


class InterfaceVersion(Macros, prefix="HSA_AMD_INTERFACE_VERSION_"):
    MAJOR = 1
    MINOR = 6
