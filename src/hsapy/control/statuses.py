"""What each status means, in words."""

from ..abi.amd.system import AmdStatus
from ..abi.extensions.finalizer import FinalizerStatus
from ..abi.extensions.images import ImageStatus
from ..abi.hsa.system import Status
from .calls import Address, serves
from .client import Client
from .errors import require

_NAMES = {
    value: name
    for family in (Status, AmdStatus, FinalizerStatus, ImageStatus)
    for name, value in family.constants().items()
}

_MEANINGS = {
    Status.SUCCESS: "no error",
    Status.INFO_BREAK: "a callback ended the iteration",
    Status.ERROR: "the call failed",
    Status.ERROR_INVALID_ARGUMENT: "an argument is null, out of range or unreadable",
    Status.ERROR_INVALID_QUEUE_CREATION: "the agent has no queues of that type",
    Status.ERROR_INVALID_ALLOCATION: "the memory cannot be allocated there, or was never allocated",
    Status.ERROR_INVALID_AGENT: "no such agent, or not one that can do this",
    Status.ERROR_INVALID_REGION: "no such region",
    Status.ERROR_INVALID_SIGNAL: "no such signal",
    Status.ERROR_INVALID_QUEUE: "no such queue",
    Status.ERROR_OUT_OF_RESOURCES: "memory or another resource has run out",
    Status.ERROR_INVALID_PACKET_FORMAT: "a packet is malformed",
    Status.ERROR_RESOURCE_FREE: "the resource is still in use",
    Status.ERROR_NOT_INITIALIZED: "hsa_init has not been called",
    Status.ERROR_REFCOUNT_OVERFLOW: "hsa_init has been called too many times",
    Status.ERROR_INCOMPATIBLE_ARGUMENTS: "the arguments do not fit together",
    Status.ERROR_INVALID_INDEX: "the index is out of range",
    Status.ERROR_INVALID_ISA: "no such ISA",
    Status.ERROR_INVALID_ISA_NAME: "no ISA has that name",
    Status.ERROR_INVALID_CODE_OBJECT: "no such code object, or a malformed one",
    Status.ERROR_INVALID_EXECUTABLE: "no such executable",
    Status.ERROR_FROZEN_EXECUTABLE: "the executable is frozen already",
    Status.ERROR_INVALID_SYMBOL_NAME: "no symbol has that name",
    Status.ERROR_VARIABLE_ALREADY_DEFINED: "the variable has a definition already",
    Status.ERROR_VARIABLE_UNDEFINED: "a variable is used but never defined",
    Status.ERROR_EXCEPTION: "a kernel trapped",
    Status.ERROR_INVALID_CODE_SYMBOL: "no such symbol of a code object",
    Status.ERROR_INVALID_EXECUTABLE_SYMBOL: "no such symbol of an executable",
    Status.ERROR_INVALID_FILE: "the descriptor is not that of a readable file",
    Status.ERROR_INVALID_CODE_OBJECT_READER: "no such code object reader",
    Status.ERROR_INVALID_CACHE: "no such cache",
    Status.ERROR_INVALID_WAVEFRONT: "no such wavefront",
    Status.ERROR_INVALID_SIGNAL_GROUP: "no such signal group",
    Status.ERROR_INVALID_RUNTIME_STATE: "the runtime cannot do this in its present state",
    Status.ERROR_FATAL: "the queue has failed for good",
    AmdStatus.ERROR_INVALID_MEMORY_POOL: "no such memory pool, or not one that can do this",
    AmdStatus.ERROR_MEMORY_APERTURE_VIOLATION: "a kernel reached outside a segment",
    AmdStatus.ERROR_ILLEGAL_INSTRUCTION: "a kernel met an instruction that cannot be run",
    AmdStatus.ERROR_MEMORY_FAULT: "a kernel used a bad address",
    AmdStatus.CU_MASK_REDUCED: "the mask names compute units that the queue cannot use",
    AmdStatus.ERROR_OUT_OF_REGISTERS: "the kernel needs more registers than there are",
    AmdStatus.ERROR_RESOURCE_BUSY: "the resource is busy",
    AmdStatus.ERROR_NOT_SUPPORTED: "the agent cannot do this",
    FinalizerStatus.INVALID_PROGRAM: "no such HSAIL program",
    FinalizerStatus.INVALID_MODULE: "the BRIG module is malformed",
    FinalizerStatus.INCOMPATIBLE_MODULE: "the module's profile or machine model is not the program's",
    FinalizerStatus.MODULE_ALREADY_INCLUDED: "the program holds that module already",
    FinalizerStatus.SYMBOL_MISMATCH: "two declarations of one symbol disagree",
    FinalizerStatus.FINALIZATION_FAILED: "the program cannot be finalized",
    FinalizerStatus.DIRECTIVE_MISMATCH: "the control directives contradict a kernel's own",
    ImageStatus.IMAGE_FORMAT_UNSUPPORTED: "the agent has no images of that format",
    ImageStatus.IMAGE_SIZE_UNSUPPORTED: "the agent has no images of that size",
    ImageStatus.IMAGE_PITCH_UNSUPPORTED: "the agent has no images of that pitch",
    ImageStatus.SAMPLER_DESCRIPTOR_UNSUPPORTED: "the agent has no such sampler",
}


@serves
def hsa_status_string(client: Client, status: int, status_string: Address) -> None:
    require(status in _NAMES)
    client.write_word(status_string, client.constant(f"{_NAMES[status]}: {_MEANINGS[status]}"))
