"""Gives the native core a kernel's machine code, at its first dispatch and when it has earned optimising."""

import os
import time

from .. import settings
from ..abi import wire
from ..abi.hsa.system import Status
from ..abi.records import GPU_SHIFT, LoadedCode
from ..compiler import service
from ..compiler.cpu.quick.library import ROUTINES_PATH
from ..compiler.jobs import Binary, CompileError, Job, Shape
from . import recording
from .agents.topology import xnack_enabled
from .calls import serves_concurrently
from .client import Client, turn
from .code.linking import LoadedKernel, find_kernel
from .errors import HsaError, require
from .linux import AT_FDCWD, MAP_PRIVATE, PROT_EXEC, PROT_READ

_EXECUTABLE = PROT_READ | PROT_EXEC
_OPTIMISING_SECONDS = 0.06
_OPTIMISING_SECONDS_PER_OPERATION = 0.0003
_OPERATIONS_THAT_DOUBLE_IT = 10_000  # LLVM's code generator is quadratic in the length of a block.

load_errors: dict[int, str] = {}  # By kernel object, for the report of the queue that this stops.
_kept_quick: set[tuple[bytes, str]] = set()
_routines: list[int] = []


def shape_of(bits: int) -> Shape:
    """The core packs a group's sizes in 16 bits each, and above them whether the grid has partial groups."""
    return Shape((bits & 0xFFFF, bits >> 16 & 0xFFFF, bits >> 32 & 0xFFFF), bool(bits >> 48 & 1))


def job_for(loaded: LoadedKernel, optimised: bool, shape_bits: int) -> Job:
    if shape_bits >> GPU_SHIFT & 1:
        from .nvidia import kernels as nvidia

        return nvidia.job_for(loaded, shape_of(shape_bits), shape_bits)
    source = loaded.kernel.source._replace(
        checked=settings.checking(),
        counted=settings.counting(),
        described=settings.debugging(),
        keeps_registers=settings.keeping_registers(),
    )
    return Job(source, "optimised", shape_of(shape_bits)) if optimised else Job(source, "quick")


@serves_concurrently
def hsapy_load_kernel(client: Client, kernel_object: int, shape_bits: int, result: int) -> None:
    loaded = _find(kernel_object)
    tier = settings.tier()
    began = time.monotonic_ns()
    source = loaded.kernel.source
    try:
        if shape_bits >> GPU_SHIFT & 1:
            from .nvidia import kernels as nvidia

            client.write(result, bytes(nvidia.load(client, loaded, job_for(loaded, True, shape_bits))))
            _record(kernel_object, loaded, "nvidia", began)
            return
        binary = service.cached(job_for(loaded, True, shape_bits)) if tier == "auto" else None
        binary = binary or service.compile(job_for(loaded, tier == "optimised", shape_bits))
    except CompileError as error:
        load_errors[kernel_object] = str(error)
        raise HsaError(Status.ERROR_INVALID_CODE_OBJECT) from None
    may_improve = tier == "auto" and binary.tier == "quick" and (source.digest, source.kernel) not in _kept_quick
    _install(client, loaded, binary, _time_to_optimise(binary.operations) if may_improve else 0, result)
    _record(kernel_object, loaded, binary.tier, began)


@serves_concurrently
def hsapy_optimise_kernel(client: Client, kernel_object: int, shape_bits: int, result: int) -> None:
    loaded = _find(kernel_object)
    source = loaded.kernel.source
    began = time.monotonic_ns()
    try:
        binary = service.compile(job_for(loaded, True, shape_bits))
    except CompileError as error:
        is_news = (source.digest, source.kernel) not in _kept_quick
        _kept_quick.add((source.digest, source.kernel))
        raise HsaError(Status.ERROR, f"{error}\nThe kernel stays on the quick tier." if is_news else "") from None
    _install(client, loaded, binary, 0, result)
    _record(kernel_object, loaded, binary.tier, began)


def _time_to_optimise(operations: int) -> int:
    seconds_each = _OPTIMISING_SECONDS_PER_OPERATION * (1 + operations / _OPERATIONS_THAT_DOUBLE_IT)
    return int((_OPTIMISING_SECONDS + seconds_each * operations) * wire.TIMESTAMP_HZ)


def _record(kernel_object: int, loaded: LoadedKernel, tier: str, began: int) -> None:
    if settings.trace_folder():
        recording.note_compilation(kernel_object, loaded.kernel.name, loaded.kernel.source, tier, began)


def _find(kernel_object: int) -> LoadedKernel:
    loaded = find_kernel(kernel_object)
    if not loaded:
        raise HsaError(Status.ERROR_INVALID_CODE_OBJECT)
    return loaded


def _install(client: Client, loaded: LoadedKernel, binary: Binary, patience: int, result: int) -> None:
    optimised = binary.tier == "optimised"
    routines = 0 if optimised else _map_routines(client)
    image = client.helper("core_map", len(binary.image))
    require(image, Status.ERROR_OUT_OF_RESOURCES)
    client.write(image, binary.image)
    if optimised:
        client.syscall("mprotect", image, len(binary.image), _EXECUTABLE)
    if binary.elf:
        from .debuggers import announce

        announce(client, loaded.kernel.name.removesuffix(".kd"), binary, image)
    code = LoadedCode(
        entry=(routines or image) + binary.entry,
        image=image,
        image_bytes=0 if binary.elf else len(binary.image),  # Debuggers are never told that code has gone.
        symbols=loaded.symbols,
        counts=recording.counts_address(client, loaded.kernel.source) if settings.counting() else 0,
        wave_lanes=binary.wave_lanes,
        wave_bytes=binary.wave_bytes,
        fixed_bytes=binary.fixed_bytes,
        least_private_bytes=loaded.kernel.least_private_bytes,
        optimised=optimised,
        patience=patience,
        kernarg_bytes=loaded.kernel.kernarg_bytes,
        checks=_check_mode(loaded) if settings.checking() else 0,
        written_arguments=binary.written_arguments,
        names_parties=binary.names_parties,
        register_bytes=binary.register_bytes,
    )
    client.write(result, bytes(code))


def _check_mode(loaded: LoadedKernel) -> int:
    from ..abi.checks import Mode

    return Mode.DISCRETE if loaded.kernel.source.language == "amdgpu" and not xnack_enabled() else Mode.SHARED_MEMORY


def _map_routines(client: Client) -> int:
    with turn:
        if not _routines:
            file = client.syscall("openat", AT_FDCWD, client.constant(ROUTINES_PATH), os.O_RDONLY | os.O_CLOEXEC)
            try:
                size = os.path.getsize(ROUTINES_PATH)
                _routines.append(client.syscall("mmap", 0, size, _EXECUTABLE, MAP_PRIVATE, file, 0))
            finally:
                client.syscall("close", file)
    return _routines[0]
