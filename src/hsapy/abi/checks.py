"""What checked kernels, the native core and the control process agree on.

Before an instruction reaches global or group memory, checked code shows the core the whole wave's access, with an
*observation*. The core checks bounds, unwritten bytes and races, and passes each `Suspicion` on. Optimised code does
the commonest cases itself, within its `Sight`. All else is told lane by lane, through `Service.CHECK`.

- A byte of device or group memory has a *mark*, which is 1 until it is written.
- A word has a 32-bit *tag* for its latest access: from the top, a party, the access's number in its kernel, a flag for
  several parties, and a `Use`. A party is a work-group of one dispatch or, for group memory, a wave between two
  barriers. Tags outside the current *window* are from earlier dispatches or intervals. A word whose bytes are used
  differently is split, and each byte then has a tag.
"""

import enum
from ctypes import Structure, c_uint32, c_uint64

# An observation is passed as one word: `Trait` flags and a `Use`, and then these.
SIZE_SHIFT = 8
SIGHT_SHIFT = 16
TAG_SHIFT = 32

USE_MASK = 3
SEVERAL = 4  # Other parties have made the same use of it.
NUMBER_SHIFT = 3
PARTY_SHIFT = 14
OWNER_MASK = -(2**PARTY_SHIFT) | SEVERAL
INTERVAL_SHIFT = PARTY_SHIFT + 5
PARTIES = 2 ** (32 - PARTY_SHIFT)
MOST_PARTIES = PARTIES // 2 - 1  # Of one dispatch. Groups that are this far apart count as one.
UNNUMBERED = 2 ** (PARTY_SHIFT - NUMBER_SHIFT) - 1  # The site of any other number n is `Binary.sites[-1 - n]`.

SPAN = 2**42  # Global addresses are taken modulo this.
TAG_PAGE = 2**14  # The tags of so many bytes of global memory change under one lock.
PAGE_LOCKS = 1024  # Each holds the address of its owner's `CheckState`, or 0.
LOCK_SPACING = 8  # Words.
SIGHTS = 4096  # All later accesses of a kernel share the last, and always call the core.
NEWS_SHIFT = 16  # For `Service.CHECK`, a `Suspicion` stands in the sight's place.
POISON = 0xA5  # Fills new device memory, so that a direct write by the host is noticed.


class Sight(Structure):
    """Memory that one instruction may use."""

    _fields_ = (
        ("start", c_uint64),
        ("end", c_uint64),
        ("written_end", c_uint64),  # All below it has been written.
        ("free_end", c_uint64),  # Below it, the instruction's reads of global memory can have nothing wrong with them.
        ("is_written", c_uint64),  # Whether the dispatch may write there. If not, its reads there cannot race.
    )


class Arena(Structure):
    """The shadows of global or of group memory, as one party sees them."""

    _fields_ = (
        ("marks", c_uint64),  # The mark of the byte at an address is that far from here,
        ("word_tags", c_uint64),  # and the tag of its word from here;
        ("byte_tags", c_uint64),  # its own tag is four times as far from here.
        ("window", c_uint32),  # Its first tag.
        ("window_size", c_uint32),
        ("party", c_uint32),
    )


class CheckState(Structure):
    """Of the work-group that is running. SIGHTS of `Sight` follow it.

    The function gives the lanes that read unwritten group memory. `data` has each lane's bytes in turn.
    """

    _fields_ = (
        ("observe", c_uint64),  # uint64_t (Slice *, observation, mask, data, the array of addresses)
        ("group_sight", Sight),
        ("group_arena", Arena),
        ("global_arena", Arena),
        ("page_locks", c_uint64),
        ("page_lock", c_uint64),  # The latest that it has tried to take, or 0.
        ("latest_barrier", c_uint64),  # The interval that it starts, and above that its site.
        ("private_bytes", c_uint32),
        ("first_interval", c_uint32),  # Intervals count in steps of 1 << INTERVAL_SHIFT, on from group to group.
    )


class Mode(enum.IntEnum):
    OFF = 0
    SHARED_MEMORY = 1  # The kernel may use any of the host's memory.
    DISCRETE = 2


class RegionKind(enum.IntEnum):
    """The kinds of global memory that the control process tells the core of."""

    ALLOCATED = 1
    UNWRITTEN = 2  # An allocation that has marks.
    FREED = 3
    ADMITTED = 4  # Other memory that a discrete GPU could reach, once a kernel has tried to.


class Use(enum.IntEnum):
    READ = 0
    WRITE = 1
    READ_AND_ATOMIC = 2  # Only in tags.
    ATOMIC = 3


class Trait(enum.IntFlag):
    GROUP = 0x04  # It is in group memory, and its addresses have 32 bits.
    MAY_RACE = 0x08
    ACQUIRES = 0x10  # What it reads may tell the party to go ahead, which excuses later races.
    OVERWRITES = 0x20
    SPECULATIVE = 0x40  # Reading unwritten memory is no fault until the value is used.


class Suspicion(enum.IntEnum):
    GLOBAL_BOUNDS = 1
    FREED = 2
    UNKNOWN_MEMORY = 3
    GLOBAL_UNWRITTEN = 4
    GROUP_BOUNDS = 5
    PRIVATE_BOUNDS = 6
    GROUP_UNWRITTEN = 7
    GLOBAL_RACE = 8
    GROUP_RACE = 9
    BARRIER_MISSED = 10
    BARRIER_MISMATCH = 11
    UNWRITTEN_USED = 12
    # The rest are news, and no faults. For the last two, the address is the wave's interval.
    UNWRITTEN_STORED = 13
    ARRIVED = 14
    ENDED = 15
