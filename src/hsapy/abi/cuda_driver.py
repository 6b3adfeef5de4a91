"""The numbers of CUDA's driver interface that the `nvidia` agent uses."""

import enum


class CudaResult(enum.IntEnum):
    INVALID_VALUE = 1
    OUT_OF_MEMORY = 2
    NOT_INITIALIZED = 3
    STUB_LIBRARY = 34
    NO_DEVICE = 100
    ECC_UNCORRECTABLE = 214
    INVALID_PTX = 218
    NOT_FOUND = 500
    NOT_READY = 600
    ILLEGAL_ADDRESS = 700
    LAUNCH_OUT_OF_RESOURCES = 701
    LAUNCH_TIMEOUT = 702
    HOST_MEMORY_ALREADY_REGISTERED = 712
    HARDWARE_STACK_ERROR = 714
    ILLEGAL_INSTRUCTION = 715
    MISALIGNED_ADDRESS = 716
    INVALID_ADDRESS_SPACE = 717
    LAUNCH_FAILED = 719
    NOT_SUPPORTED = 801


def result_text(result: int) -> str:
    known = [each.name.lower().replace("_", " ") for each in CudaResult if each == result]
    return ", ".join([f"CUDA error {result}", *known])


class DeviceAttribute(enum.IntEnum):
    CLOCK_RATE = 13
    MULTIPROCESSOR_COUNT = 16
    MEMORY_CLOCK_RATE = 36
    GLOBAL_MEMORY_BUS_WIDTH = 37
    COMPUTE_CAPABILITY_MAJOR = 75
    COMPUTE_CAPABILITY_MINOR = 76
    CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM = 91


class PointerAttribute(enum.IntEnum):
    MEMORY_TYPE = 2
    RANGE_START_ADDR = 11
    RANGE_SIZE = 12


DEVICE_MEMORY = 2  # A memory type.
DEVICE_GRANULE = 2 * 2**20  # Of virtual memory.
MAX_DYNAMIC_SHARED_SIZE = 8  # A function's attribute.
NON_BLOCKING = 1  # A stream's flag.
PER_THREAD_STREAM = 2
REGISTER_MAPPED = 0x1 | 0x2  # For every context, and mapped for the GPU.
REGISTER_READ_ONLY = 0x8
