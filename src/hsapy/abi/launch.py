"""What the native core and compiled kernels agree on.

A compiled kernel is one C function, `uint32_t entry(const Launch *, Slice *)`. It runs the work-groups
numbered `Slice.next` up to `Slice.end` (x fastest), counting `next` up as each one ends, and returns an
`Outcome`. It knows nothing of threads, and the core knows nothing of waves. The caller's floating-point
state is the default one: round to nearest, denormals kept, no traps.
"""

import enum
from ctypes import Structure, c_uint32, c_uint64

GROUP_LIMIT = 65536  # Group memory past this offset reads as 0 and ignores writes.
GATHERING = 1
SLACK = 4096  # Usable bytes before and after a slice's group memory and its private memory.


class Launch(Structure):
    """One dispatch. Kernels only read it."""

    _fields_ = (
        ("packet", c_uint64),  # A copy of the AQL packet that lasts as long as the dispatch.
        ("kernarg", c_uint64),
        ("queue", c_uint64),
        ("dispatch_id", c_uint64),
        ("symbols", c_uint64),  # The uint64_t array that the IR's `symbol` operation indexes.
        ("service", c_uint64),  # uint64_t service(Slice *, uint32_t which, uint64_t a, uint64_t b)
        ("counts", c_uint64),  # For code that counts its work; see `trace.Counter`.
        ("grid_size", c_uint32 * 3),  # Unused dimensions are 1.
        ("group_size", c_uint32 * 3),
        ("group_count", c_uint32 * 3),
        ("group_bytes", c_uint32),
        ("private_bytes", c_uint32),  # For each work-item; a multiple of 16.
        ("dimensions", c_uint32),
        ("first_wave", c_uint32),  # Waves take their turns from this one on, if the group has it. Only checks set it.
        ("checks", c_uint64),  # For checked code, its `checks.CheckState`.
        ("registers", c_uint64),  # For code that keeps a copy of its registers: `Binary.register_bytes` for each wave.
    )


class Slice(Structure):
    """A run of work-groups and the memory that they use in turn. It may move between threads while suspended."""

    _fields_ = (
        ("next", c_uint64),
        ("end", c_uint64),
        ("image", c_uint64),  # Where the kernel's `Binary.image` is mapped.
        ("group_memory", c_uint64),  # GROUP_LIMIT bytes. All three blocks are aligned to 64, and need no clearing.
        ("frames", c_uint64),  # Binary.fixed_bytes + waves * Binary.wave_bytes
        ("private_memory", c_uint64),  # waves * Binary.wave_lanes * Launch.private_bytes
        ("resuming", c_uint32),  # The core sets 1 to go on with group `next` after YIELDED; the kernel clears it.
        ("unit", c_uint32),  # The compute unit that the slice counts as running on.
        # Where the kernel is, kept true at every instruction that can fault or trap.
        ("site", c_uint32),  # An index into Binary.sites.
        ("item", c_uint32),  # The work-item's number in its group, x fastest; with `base`, that of the wave's first.
        ("base", c_uint64),  # During a whole-wave access, the first lane's address; otherwise 0.
        ("trap", c_uint64),  # After TRAPPED: a Trap, and two values that go with it.
        ("details", c_uint64 * 2),
        ("addresses", c_uint32 * 64),  # If `base` is GATHERING, the lower half of each lane's address.
    )


class Outcome(enum.IntEnum):
    FINISHED = 0
    YIELDED = 1  # Group `next` waits on something. Run other work first, the groups after it among that.
    TRAPPED = 2


class Trap(enum.IntEnum):
    ABORT = 1  # The program's own trap or failed assertion; details: its code.
    DEBUG = 2  # A debug trap; details: its code.
    PRIVATE_OVERFLOW = 3  # details: the offset.
    ILLEGAL_INSTRUCTION = 4  # The site's text says what is unknown or unsupported.
    BAD_JUMP = 5  # details: the target.
    EXCEPTION = 6  # An HSAIL exception under the BREAK policy; details: the exception bits.
    INDEX = 7  # details: the index and the length.
    RAISE = 8  # A Python kernel's exception; the site's text holds it.


class Service(enum.IntEnum):
    CLOCK = 0  # The system timestamp.
    NOTIFY = 1  # Wake whoever waits on signal `a`, whose value the kernel has changed.
    INTERRUPT = 2  # AMD's interrupt message; `a` is the event id of the signal to wake.
    CHECK = 3  # See `hsapy.abi.checks`.
