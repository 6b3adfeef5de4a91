"""What a kernel compiled for an NVIDIA GPU expects of its launch.

Its one parameter is a `Parameters`, followed at once by the kernel's arguments: `Binary.fixed_bytes` in all.
A block is a work-group: a row of `Binary.wave_lanes` threads, whose dynamic shared memory is the group memory.

A dispatch of up to SMALL_GROUPS groups runs code of the *resident* form. Each block stores the launch's `ticket` in
its word of `Mailbox.finished`, and then polls its row of `Mailbox.changes` for `linger` nanoseconds. The host
posts the next dispatch there, as the words in which its parameter differs. A block that gives up adds GONE to its word.
"""

from ctypes import Structure, c_uint32, c_uint64

from .launch import Launch

ENTRY = "kernel"
MOST_PARAMETER_BYTES = 4096
MOST_PRIVATE_BYTES = 2**17 - 16

SMALL_GROUPS = 32
GONE = 1 << 16  # Above any ticket.
# A change has a new 32-bit word, its index in the parameter, the number of changes in the post, and the post's ticket.
MOST_CHANGES = 32
CHANGE_INDEX_SHIFT = 32
CHANGE_COUNT_SHIFT = 42
CHANGE_TICKET_SHIFT = 48


class Parameters(Structure):
    _fields_ = (
        ("packet", c_uint64 * 8),  # The AQL packet itself.
        ("launch", Launch),  # Its `packet`, `kernarg` and `service` are not used.
        ("mailbox", c_uint64),  # A `Mailbox`, in host memory that the GPU can reach.
        ("claims", c_uint64),  # A `Claims`, in the GPU's memory, all zero.
        # Two ranges of host memory, each a start and a size, in which the host does the atomics of system scope.
        ("remote", c_uint64 * 4),
        ("first_group", c_uint32 * 3),  # Added to the block's index, for grids that take several launches.
        ("ticket", c_uint32),
        ("linger", c_uint32),
        ("padding", c_uint32 * 3),
    )


class Claims(Structure):
    """Threads take turns here, since the GPU's atomics and the host's do not mix."""

    _fields_ = (("trap", c_uint32), ("request", c_uint32), ("rank", c_uint64))


class Mailbox(Structure):
    _fields_ = (
        # The grid's first trap, once the dispatch has ended. The thread ends, and the others run on: a real trap
        # would end the whole context.
        ("trap", c_uint32),
        ("site", c_uint32),
        ("item", c_uint32),
        ("group", c_uint32 * 3),
        ("details", c_uint64 * 2),
        # One request at a time. The GPU sets `request` last; the host sets `answer`, and then `request` to 0.
        ("request", c_uint64),  # 1 plus a `Service`, or one of the two below.
        ("operands", c_uint64 * 3),
        ("answer", c_uint64),
        ("stop", c_uint32),  # The host sets it, to end the threads that wait.
        ("padding", c_uint32 * 11),
        ("finished", c_uint32 * SMALL_GROUPS),
        ("changes", c_uint64 * (SMALL_GROUPS * MOST_CHANGES)),  # Blocks that polled one place would take turns.
    )


# The host compares and swaps at (address, expected, new), and answers with the old value.
COMPARE_SWAP_32 = 0x100
COMPARE_SWAP_64 = 0x101
