"""Copies and fills that touch an NVIDIA GPU's memory. Its copy engines do them, while the calling thread waits."""

from ..abi.cuda_driver import DEVICE_MEMORY, PER_THREAD_STREAM, PointerAttribute
from .c import address, u32, u64, word
from .cuda import core_cuda_call, driver
from .helpers import read_safely


def pointer_attribute(pointer: u64, attribute: u32) -> u64:
    """0 for memory that the driver does not know."""
    value: u64 = 0
    core_cuda_call(b"cuPointerGetAttribute", word(address(value)), attribute, pointer, 0, 0)
    return value


def needs_gpu(pointer: u64) -> bool:
    """Once the GPU is lost, the driver no longer says which memory is its own, so all that is unreadable counts."""
    if not driver.context or not pointer:
        return False
    if driver.lost:
        byte: u64 = 0
        return not read_safely(address(byte), pointer, 1)
    return pointer_attribute(pointer, PointerAttribute.MEMORY_TYPE) == DEVICE_MEMORY


def within_one_range(pointer: u64, size: u64) -> u64:
    """The driver refuses a copy that runs from one registered range into the next."""
    start = pointer_attribute(pointer, PointerAttribute.RANGE_START_ADDR)
    end = start + pointer_attribute(pointer, PointerAttribute.RANGE_SIZE)
    return min(size, end - pointer) if start <= pointer < end else size


def start_gpu_move(to: u64, source: u64, size: u64, pattern: u32) -> u32:
    """A fill has no source."""
    if not source:
        return core_cuda_call(b"cuMemsetD32Async", to, pattern, size // 4, PER_THREAD_STREAM, 0)
    done: u64 = 0
    result: u32 = 0
    while done < size and not result:
        piece = within_one_range(to + done, within_one_range(source + done, size - done))
        result = core_cuda_call(b"cuMemcpyAsync", to + done, source + done, piece, PER_THREAD_STREAM, 0)
        done += piece
    return result


def await_gpu_moves() -> u32:
    return core_cuda_call(b"cuStreamSynchronize", PER_THREAD_STREAM, 0, 0, 0, 0)
