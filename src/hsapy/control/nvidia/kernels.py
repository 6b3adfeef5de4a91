"""Compiles a kernel to PTX, and has the driver load it."""

from ...abi.cuda_driver import MAX_DYNAMIC_SHARED_SIZE
from ...abi.cuda_launch import ENTRY
from ...abi.hsa.system import Status
from ...abi.launch import GROUP_LIMIT
from ...abi.records import PRIVATE_SHIFT, RESIDENT_SHIFT, LoadedCode
from ...compiler import service
from ...compiler.jobs import CompileError, Job, Shape
from ..agents.targets import Nvidia
from ..client import Client
from ..code.linking import LoadedKernel
from ..errors import require
from . import driver

# By their PTX. None is unloaded, since that would wait for whatever the GPU is running.
_functions: dict[bytes, int] = {}


def job_for(loaded: LoadedKernel, shape: Shape, shape_bits: int) -> Job:
    kernel, target = loaded.kernel, loaded.agent.target
    if not isinstance(target, Nvidia):
        raise CompileError(f"kernel {kernel.name!r} was loaded for the agent {target.name}, not for nvidia")
    shape = shape._replace(
        private_bytes=max(16 * (shape_bits >> PRIVATE_SHIFT), kernel.least_private_bytes),
        kernarg_bytes=kernel.kernarg_bytes,
        group_bytes=min(kernel.group_bytes, GROUP_LIMIT),
        resident=bool(shape_bits >> RESIDENT_SHIFT & 1),
        architecture=target.architecture,
    )
    return Job(kernel.source, "nvidia", shape)


def load(client: Client, loaded: LoadedKernel, job: Job) -> LoadedCode:
    binary = service.compile(job)
    if binary.image not in _functions:
        try:
            _functions[binary.image] = _load_ptx(client, binary.image)
        except driver.CudaError as error:
            raise CompileError(f"kernel {loaded.kernel.name!r}: {error.cause}") from None
    return LoadedCode(
        entry=_functions[binary.image],
        symbols=loaded.symbols,
        wave_lanes=binary.wave_lanes,
        wave_bytes=min(loaded.kernel.group_bytes, GROUP_LIMIT),
        fixed_bytes=binary.fixed_bytes,
        least_private_bytes=loaded.kernel.least_private_bytes,
    )


def _load_ptx(client: Client, ptx: bytes) -> int:
    text = client.helper("core_allocate", len(ptx) + 1)
    require(text, Status.ERROR_OUT_OF_RESOURCES)
    try:
        client.write(text, ptx)
        module = driver.get(client, "cuModuleLoadData", text)
    finally:
        client.helper("core_free", text)
    function = driver.get(client, "cuModuleGetFunction", module, client.constant(ENTRY))
    driver.call(client, "cuFuncSetAttribute", function, MAX_DYNAMIC_SHARED_SIZE, GROUP_LIMIT)
    return function
