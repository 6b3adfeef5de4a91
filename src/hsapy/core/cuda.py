"""NVIDIA's driver, which is opened only if the `nvidia` agent is asked for."""

from typing import Final

from ..abi.cuda_driver import CudaResult
from .c import RTLD_NOW, Raw, Struct, address, blank, call, dlerror, dlopen, dlsym, u32, u64, word


LEGACY_STREAM: Final = 1


class Driver(Struct):
    library: Raw
    context: u64  # The device's primary one, which PyTorch and CuPy use too. 0 if there is no agent.
    lost: u32  # The error that ended the context.
    # The functions of each launch.
    push_context: u64
    pop_context: u64
    launch_kernel: u64
    write_value: u64


driver = blank(Driver)


def core_cuda_open() -> u64:
    """0, or the address of the loader's complaint."""
    driver.library = dlopen(b"libcuda.so.1", RTLD_NOW)
    if not driver.library:
        return word(dlerror())
    driver.push_context = driver_function(b"cuCtxPushCurrent_v2")
    driver.pop_context = driver_function(b"cuCtxPopCurrent_v2")
    driver.launch_kernel = driver_function(b"cuLaunchKernel")
    driver.write_value = driver_function(b"cuStreamWriteValue32_v2")
    return 0 if driver.write_value else word(dlerror())


def driver_function(name: bytes) -> u64:
    return word(dlsym(driver.library, name))


def enter_context() -> None:
    """The thread may be the client's, with a context of its own."""
    if driver.context:
        call(driver.push_context, driver.context)


def leave_context() -> None:
    left: u64 = 0
    if driver.context:
        call(driver.pop_context, word(address(left)))


def core_cuda_call(name: bytes, a: u64, b: u64, c: u64, d: u64, e: u64) -> u32:
    function = driver_function(name)
    if not function:
        return CudaResult.NOT_FOUND
    enter_context()
    result: u32 = call(function, a, b, c, d, e)
    leave_context()
    return result


def core_cuda_lost() -> u64:
    return driver.lost


def hsapy_cuda_synchronise() -> u32:
    """Waits for CUDA's default stream, on which other libraries hand over their arrays."""
    return core_cuda_call(b"cuStreamSynchronize", LEGACY_STREAM, 0, 0, 0, 0) if driver.context else 0
