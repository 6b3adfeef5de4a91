"""Calls of NVIDIA's driver, and the opening of the GPU."""

from ... import settings
from ...abi.cuda_driver import CudaResult, DeviceAttribute, result_text
from ...abi.hsa.system import Status
from ..agents.targets import Nvidia
from ..agents.topology import Agent
from ..client import Client
from ..errors import HsaError

_NAME_BYTES = 64
_OLDEST = 70
_ARCHITECTURES = (90, 80, 75, 70)  # The driver compiles PTX for any of them for a later GPU too.


class CudaError(HsaError):
    def __init__(self, function: str, result: int) -> None:
        status = Status.ERROR_OUT_OF_RESOURCES if result == CudaResult.OUT_OF_MEMORY else Status.ERROR
        super().__init__(status, f"NVIDIA's driver answered {function} with {result_text(result)}")
        self.result = result


def attempt(client: Client, function: str, *arguments: int) -> int:
    """Gives the driver's result."""
    return client.helper("core_cuda_call", client.constant(function), *arguments) & 0xFFFFFFFF


def call(client: Client, function: str, *arguments: int) -> None:
    if result := attempt(client, function, *arguments):
        raise CudaError(function, result)


def get(client: Client, function: str, *arguments: int) -> int:
    """What a function stores through its first parameter."""
    call(client, function, client.stage(bytes(8)), *arguments)
    return client.read_word(client.scratch)


def open_gpu(client: Client, agent: Agent) -> int:
    """Gives the first GPU's context, and the agent that GPU's figures."""
    if settings.checking():
        raise HsaError(Status.ERROR, "kernels cannot be checked on the nvidia agent; check them on gfx1100")
    try:
        if complaint := client.helper("core_cuda_open"):
            raise HsaError(Status.ERROR, f"NVIDIA's driver cannot be loaded ({client.read_string(complaint)})")
        call(client, "cuInit", 0)
        device = get(client, "cuDeviceGet", 0)
        _describe(client, agent, device)
        return get(client, "cuDevicePrimaryCtxRetain", device)
    except HsaError as error:
        raise HsaError(Status.ERROR, f"there is no nvidia agent: {error.cause}") from None


def attach(client: Client, agent: Agent, context: int) -> None:
    if result := client.helper("core_cuda_attach", agent.handle, context) & 0xFFFFFFFF:
        raise CudaError("the first allocations", result)


def _describe(client: Client, agent: Agent, device: int) -> None:
    target = agent.target
    assert isinstance(target, Nvidia)
    facts = {each: get(client, "cuDeviceGetAttribute", each, device) for each in DeviceAttribute}
    capability = 10 * facts[DeviceAttribute.COMPUTE_CAPABILITY_MAJOR] + facts[DeviceAttribute.COMPUTE_CAPABILITY_MINOR]
    call(client, "cuDeviceGetName", client.scratch, _NAME_BYTES, device)
    target.product = client.read_string(client.scratch)
    if capability < _OLDEST:
        raise HsaError(Status.ERROR, f"the {target.product} is older than compute capability 7.0")
    if not facts[DeviceAttribute.CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM]:
        raise HsaError(Status.ERROR, f"the {target.product} cannot reach host memory at the host's addresses")
    target.architecture = f"sm_{next(each for each in _ARCHITECTURES if each <= capability)}"
    target.clock_mhz = facts[DeviceAttribute.CLOCK_RATE] // 1000
    target.memory_mhz = facts[DeviceAttribute.MEMORY_CLOCK_RATE] // 1000
    target.memory_bus_bits = facts[DeviceAttribute.GLOBAL_MEMORY_BUS_WIDTH]
    agent.compute_units = 2 * facts[DeviceAttribute.MULTIPROCESSOR_COUNT]  # HIP takes two for one multiprocessor.
    agent.set_memory(get(client, "cuDeviceTotalMem_v2", device))
