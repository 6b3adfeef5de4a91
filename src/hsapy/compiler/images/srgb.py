"""The sRGB curve (PRM 7.1.4.1.2), as tables. They make both directions exact, and cost a kernel a few loads."""

import struct
from bisect import bisect_right
from functools import cache

LEVELS = 256
CELLS = 4096  # Equal parts of [0, 1], so narrow that the level rises at most once within one.

# Offsets into `tables()`.
LINEAR_AT = 0  # For each level, its linear value as an f32.
CEILINGS_AT = 4 * LEVELS  # For each level, the f32 from which on the next level is nearer.
CELLS_AT = 8 * LEVELS  # For the start of each cell, and for 1, the level as a byte.


def _linear(level: float) -> float:
    value = level / (LEVELS - 1)
    return value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4


@cache
def _ceilings() -> tuple[float, ...]:
    return struct.unpack(f"{LEVELS}f", struct.pack(f"{LEVELS}f", *(_linear(level + 0.5) for level in range(LEVELS))))


def level_of(linear: float) -> int:
    """For a value in [0, 1]."""
    return bisect_right(_ceilings(), linear)


@cache
def tables() -> bytes:
    floats = struct.pack(f"{2 * LEVELS}f", *map(_linear, range(LEVELS)), *_ceilings())
    return floats + bytes(level_of(cell / CELLS) for cell in range(CELLS + 1))
