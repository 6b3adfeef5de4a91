"""System calls for the control process, and access to addresses that may be bad, which the kernel does for us."""

from typing import Annotated

from .c import NULL, Array, Raw, Span, Struct, SYS_process_vm_readv, SYS_process_vm_writev, address, blank, call, errno
from .c import getpid, memcpy, raw, strnlen, syscall, u8, u32, u64, word
from .memory import PAGE


class PageCopy(Struct):
    content: Annotated[Array[u8], PAGE]


def core_syscall(number: int, a: u64, b: u64, c: u64, d: u64, e: u64, f: u64) -> int:
    result = syscall(number, a, b, c, d, e, f)
    return -errno if result == -1 else result


def transfer_safely(system_call: int, ours: Raw, doubtful: u64, size: u64) -> bool:
    near = blank(Span)
    far = blank(Span)
    near.iov_base = ours
    far.iov_base = raw(doubtful)
    near.iov_len = far.iov_len = size
    return word(core_syscall(system_call, getpid(), word(near), 1, word(far), 1, 0)) == size


def is_beside_us(start: u64, size: u64) -> bool:
    """In the page that this thread's stack has reached, as a caller's variable mostly is."""
    return start // PAGE == word(address(size)) // PAGE and size <= PAGE - start % PAGE


def read_safely(to: Raw, source: u64, size: u64) -> bool:
    if is_beside_us(source, size):
        return memcpy(to, raw(source), size) != NULL
    return transfer_safely(SYS_process_vm_readv, to, source, size)


def write_safely(to: u64, source: Raw, size: u64) -> bool:
    if is_beside_us(to, size):
        return memcpy(raw(to), source, size) != NULL
    return transfer_safely(SYS_process_vm_writev, source, to, size)


def core_can_read(start: u64, size: u64) -> int:
    byte: u8 = 0
    offset: u64 = 0
    while offset < size and read_safely(address(byte), start + offset, 1):
        offset += PAGE - (start + offset) % PAGE
    return offset >= size


def core_string_length(text: u64) -> int:
    page = blank(PageCopy)
    length: u64 = 0
    while True:
        size: u64 = PAGE - (text + length) % PAGE
        if not transfer_safely(SYS_process_vm_readv, page, text + length, size):
            return -1
        found: u64 = strnlen(raw(page), size)
        length += found
        if found < size:
            return length


def core_visit(callback: u64, data: u64, handles: Array[u64], count: u64, depth: u64, outer: u64, inner: u64) -> u64:
    """Call back for each handle until one call does not succeed. `depth` handles that hold them come first."""
    status: u32 = 0
    for index in range(count):
        if depth == 0:
            status = call(callback, handles[index], data)
        elif depth == 1:
            status = call(callback, outer, handles[index], data)
        else:
            status = call(callback, outer, inner, handles[index], data)
        if status:
            break
    return status


def core_debug_state() -> None:
    """A debugger breaks here, to learn that the list of code objects has changed."""
