"""What checked kernels, the native core and the control process agree on.

Checked code reads *shadow* memory inline, and calls `Service.CHECK` only for lanes that look wrong. The service gets
an address and a word that holds a `Suspicion` and the fields below, each at its shift.

- Each byte of global memory has a byte of `Shade`. Each byte of group memory has one that is 0 until it is written.
- Each element has a 32-bit *tag* for its latest access: from the top, a party, the access's number in its kernel, and
  a `Use`. A party is a work-group of one dispatch or, for group memory, a wave between two barriers. Tags that lie
  outside the current window are from earlier dispatches or intervals. Each size of element has its own plane.
"""

import enum
from ctypes import Structure, c_uint32, c_uint64

from .launch import GROUP_LIMIT

USE_SHIFT = 8
SIZE_SHIFT = 16
PIECE_SHIFT = 24  # Which piece of its instruction the access is: 4 bits.
LAST_PIECE_SHIFT = 28
TAG_SHIFT = 32

NUMBER_SHIFT = 2
PARTY_SHIFT = 13
UNNUMBERED = 2 ** (PARTY_SHIFT - NUMBER_SHIFT) - 1  # The site of any other number n is `Binary.sites[-1 - n]`.
INTERVAL_SHIFT = PARTY_SHIFT + 5

# An address is taken modulo these. Tag planes for elements of 4, 2 and 1 bytes start at 1, 2 and 4 times their span.
SHADE_SPAN = 2**44
TAG_SPAN = 2**40
PLANE_SPANS = 8
GROUP_SHADOW_OFFSET = 4096  # From the `CheckState`: the bytes that say what is written, and then the tag planes.
GROUP_SHADOW_BYTES = PLANE_SPANS * GROUP_LIMIT

POISON = 0xA5  # Fills new device memory, so that a direct write by the host is noticed.


class CheckState(Structure):
    """Of the work-group that is running."""

    _fields_ = (
        ("shades", c_uint64),
        ("tags", c_uint64),
        ("shade_mask", c_uint64),  # In each byte, the bits of `Shade` that matter.
        ("latest_barrier", c_uint64),  # The interval that it starts, and above that its site.
        ("window", c_uint32),  # The first tag of this dispatch.
        ("window_size", c_uint32),
        ("party", c_uint32),  # This group's first tag.
        ("private_bytes", c_uint32),
        ("first_interval", c_uint32),  # Intervals count in steps of 1 << INTERVAL_SHIFT, on from group to group.
    )


class Mode(enum.IntEnum):
    OFF = 0
    SHARED_MEMORY = 1  # The kernel may use any of the host's memory.
    DISCRETE = 2


class Shade(enum.IntEnum):
    OUTSIDE = 0x01
    FREED = 0x02
    UNWRITTEN = 0x04
    FENCE = 0x08  # Near an array that Python has lent to a kernel.
    REACHABLE = 0x80


class Use(enum.IntEnum):
    READ = 0
    WRITE = 1
    ATOMIC = 3


class Suspicion(enum.IntEnum):
    SHADE = 1  # The core turns it into the next four, or dismisses it.
    GLOBAL_BOUNDS = 2
    FREED = 3
    UNKNOWN_MEMORY = 4
    GLOBAL_UNWRITTEN = 5
    GROUP_BOUNDS = 6
    PRIVATE_BOUNDS = 7
    GROUP_UNWRITTEN = 8
    GLOBAL_RACE = 9
    GROUP_RACE = 10
    BARRIER_MISSED = 11
    BARRIER_MISMATCH = 12
    # The rest are news, and no faults. For the last three, the address is the wave's interval.
    UNWRITTEN_LOADED = 13
    UNWRITTEN_USED = 14
    ACQUIRED = 15
    POLLED = 16
    ARRIVED = 17
    ENDED = 18
