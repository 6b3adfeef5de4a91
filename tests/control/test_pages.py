"""Guards on a kernel older than Linux 6.13, with this process standing in for the client."""

import ctypes
import errno
import os

from hsapy.control.linux import HUGE_PAGE, MADV_GUARD_INSTALL, PAGE, SYSCALLS
from hsapy.control.memory.pages import PROTECTED_BLOCKS, AddressSpace

libc = ctypes.CDLL(None, use_errno=True)
libc.syscall.restype = ctypes.c_long


class OldKernel:
    def syscall(self, name, *arguments):
        if name == "madvise" and arguments[2] == MADV_GUARD_INSTALL:
            raise OSError(errno.EINVAL, "unknown advice")
        result = libc.syscall(*map(ctypes.c_long, (SYSCALLS[name], *arguments)))
        if result < 0:
            raise OSError(ctypes.get_errno(), name)
        return result


def readable(address):
    reader, writer = os.pipe()
    written = libc.write(writer, ctypes.c_void_p(address), 1)
    os.close(reader)
    os.close(writer)
    return written == 1


def mappings():
    with open("/proc/self/maps") as file:
        return sum(1 for _ in file)


def test_protection_guards_surround_a_block_and_cover_it_once_freed():
    space, client = AddressSpace(), OldKernel()
    for size in (PAGE, 3 * PAGE, HUGE_PAGE):
        start, mapping = space.take(client, size, PAGE)
        assert [readable(start + offset) for offset in (-1, 0, size - 1, size)] == [False, True, True, False]
        space.give_back(client, start, size, mapping)
        assert not readable(start)
    space.clear(client)


def test_allocation_goes_on_when_guards_run_out():
    space, client, before = AddressSpace(), OldKernel(), mappings()
    blocks = [space.take(client, 1, PAGE) for _ in range(70_000)]
    assert mappings() - before < 2 * PROTECTED_BLOCKS + 500
    start, mapping = blocks[-1]
    ctypes.memset(start, 1, 1)
    space.give_back(client, start, 1, mapping)
    assert ctypes.string_at(start, 1) == b"\0"
    space.clear(client)
    assert mappings() - before < 100
