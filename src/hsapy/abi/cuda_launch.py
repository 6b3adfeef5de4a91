"""What a kernel compiled for an NVIDIA GPU expects of its launch.

Its one parameter is a `Parameters`, followed at once by the kernel's arguments. A block is a work-group: a row of
`Ptx.threads` threads, with the dispatch's group memory as its dynamic shared memory.
"""

from ctypes import Structure, c_uint32, c_uint64

from .launch import Launch

MOST_PARAMETER_BYTES = 4096


class Parameters(Structure):
    _fields_ = (
        ("packet", c_uint64 * 8),  # The AQL packet itself.
        ("launch", Launch),  # Its `packet`, `kernarg` and `service` are not used.
        ("mailbox", c_uint64),  # A `Mailbox`, in host memory that the GPU can reach.
        ("claims", c_uint64),  # A `Claims`, in the GPU's memory, all zero.
        # Two ranges of host memory, each a start and a size, in which the host does the atomics of system scope.
        ("remote", c_uint64 * 4),
        ("first_group", c_uint32 * 3),  # Added to the block's index, for grids that take several launches.
        ("padding", c_uint32 * 1),
    )


class Claims(Structure):
    """Threads take turns here, since the GPU's atomics and the host's do not mix."""

    _fields_ = (("trap", c_uint32), ("request", c_uint32))


class Mailbox(Structure):
    _fields_ = (
        # The first trap. The thread then ends, and the others run on: a real trap would end the whole context.
        ("trap", c_uint32),
        ("site", c_uint32),
        ("item", c_uint32),
        ("group", c_uint32 * 3),
        ("details", c_uint64 * 2),
        # One request at a time. The GPU sets `request` last; the host sets `answer`, and then `request` to 0.
        ("request", c_uint64),  # 1 plus a `Service`, or one of the two below.
        ("operands", c_uint64 * 3),
        ("answer", c_uint64),
    )


# The host compares and swaps at (address, expected, new), and answers with the old value.
COMPARE_SWAP_32 = 0x100
COMPARE_SWAP_64 = 0x101
