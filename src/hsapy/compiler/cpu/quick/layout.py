"""What the encoder and the routines agree on.

An image is a `Header`, the constants, and the code. An instruction is a row of 32-bit words: its routine's offset
from `entry`, then where its result goes and where its operands are, as offsets from the wave's `Frame`, and then
any numbers of its own. The constants are copied to just below the frame, and the slots follow it.

- A uniform value has a slot of 8 bytes. It is written whole, and the bytes above the value's width mean nothing.
- So has a one-bit value, with a bit for each lane. If it is uniform, all 64 bits are alike; so it is a mask too.
- Any other value is an array with an element for each lane, at a multiple of `ALIGNMENT`.
"""

import enum
from ctypes import Structure, c_uint32, c_uint64

ALIGNMENT = 32
FIXED_BYTES = 64  # Before the frames: how many of them hold a wave that was suspended.


class Header(Structure):
    _fields_ = (("lanes", c_uint64), ("wave_bytes", c_uint64), ("constant_bytes", c_uint64))


class Frame(Structure):
    """The first three fields serve as slots."""

    _fields_ = (
        ("group_id", c_uint64 * 3),
        ("wave_id", c_uint64),
        ("active", c_uint64),
        ("resume", c_uint64),  # The address of the next instruction.
        ("private_memory", c_uint64),
        ("stop", c_uint32),
        ("first_item", c_uint32),
        ("turns", c_uint32),  # Pauses since the last suspension, so that a wave that only waits does not change.
        ("group_size", c_uint32 * 3),  # Of this group, which may be partial.
    )


class Stop(enum.IntEnum):
    """Why a wave is not running. As bits, so that those of a group can be gathered."""

    ENDED = 0
    AT_BARRIER = 1
    PAUSED = 2
    TRAPPED = 4
