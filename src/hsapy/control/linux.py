"""Linux's numbers for the system calls that the control process has the client make."""

import os

PAGE = os.sysconf("SC_PAGE_SIZE")
HUGE_PAGE = 2 * 2**20

_NUMBERS = {  # On x86-64, and in the generic table of later architectures.
    "close": (3, 57),
    "fcntl": (72, 25),
    "fstat": (5, 80),
    "ftruncate": (77, 46),
    "futex": (202, 98),
    "gettid": (186, 178),
    "getpid": (39, 172),
    "memfd_create": (319, 279),
    "mmap": (9, 222),
    "mprotect": (10, 226),
    "msync": (26, 227),
    "munmap": (11, 215),
    "openat": (257, 56),
    "pread": (17, 67),
    "pwrite": (18, 68),
    "readlinkat": (267, 78),
}
SYSCALLS = {name: numbers[os.uname().machine != "x86_64"] for name, numbers in _NUMBERS.items()}

MFD_CLOEXEC = 1

PROT_NONE = 0
PROT_READ = 1
PROT_WRITE = 2
PROT_EXEC = 4
READ_WRITE = PROT_READ | PROT_WRITE

MAP_SHARED = 0x1
MAP_PRIVATE = 0x2
MAP_FIXED = 0x10
MAP_ANONYMOUS = 0x20
MAP_NORESERVE = 0x4000

AT_FDCWD = -100
F_DUPFD_CLOEXEC = 1030
MS_ASYNC = 1

STAT = "=8xQ32xq"  # The inode and the size in `struct stat`.


def round_up(value: int, multiple: int) -> int:
    return value + -value % multiple
