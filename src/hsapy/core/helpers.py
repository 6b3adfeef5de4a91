"""What the control process has the client do for it."""

from typing import Annotated

from .c import Array, Span, Struct, blank, errno, getpid, process_vm_readv, raw, strnlen, syscall, u64, u8
from .memory import PAGE


class PageCopy(Struct):
    content: Annotated[Array[u8], 4096]


def core_syscall(number: int, a: u64, b: u64, c: u64, d: u64, e: u64, f: u64) -> int:
    result = syscall(number, a, b, c, d, e, f)
    return -errno if result == -1 else result


def core_string_length(text: u64) -> int:
    """The kernel does the reading, so that a bad address gives -1 and no fault."""
    page = blank(PageCopy)
    to = blank(Span)
    source = blank(Span)
    to.iov_base = page
    length: u64 = 0
    while True:
        source.iov_base = raw(text + length)
        source.iov_len = to.iov_len = PAGE - (text + length) % PAGE
        if process_vm_readv(getpid(), to, 1, source, 1, 0) < 0:
            return -1
        found: u64 = strnlen(raw(page), to.iov_len)
        length += found
        if found < to.iov_len:
            return length


def core_debug_state() -> None:
    """A debugger breaks here, to learn that the list of code objects has changed."""
