"""The shadow of global memory, for `--check`. See `hsapy.abi.checks`."""

from typing import Final

from ..abi.checks import PARTY_SHIFT, PLANE_SPANS, POISON, SHADE_SPAN, TAG_SPAN, Shade
from .c import MADV_DONTNEED, MADV_HUGEPAGE, Array, Struct, array_at, blank, madvise, memset, raw, u8, u32, u64, word
from .memory import PAGE, core_map, round_up


EACH_BYTE: Final = 0x0101010101010101
PARTIES: Final = 2 ** (32 - PARTY_SHIFT)
MOST_PARTIES: Final = PARTIES // 2  # Of one dispatch. Groups that are this far apart count as one.


class Shadows(Struct):
    shades: u64  # 0 unless kernels are checked.
    tags: u64
    seed: u64
    parties_taken: u64
    open_windows: int


shadows = blank(Shadows)


def core_open_shadows(seed: u64) -> bool:
    """Whatever was there goes, as a forked child or an earlier `hsa_init` leaves it."""
    size = SHADE_SPAN + PLANE_SPANS * TAG_SPAN
    shadows.shades = shadows.shades or core_map(size)
    if not shadows.shades:
        return False
    shadows.tags = shadows.shades + SHADE_SPAN
    shadows.seed = seed
    shadows.parties_taken = shadows.open_windows = 0
    madvise(raw(shadows.shades), size, MADV_DONTNEED)
    madvise(raw(shadows.shades), size, MADV_HUGEPAGE)
    return True


def shades_of(start: u64) -> Array[u8]:
    return array_at(u8, shadows.shades + start % SHADE_SPAN)


def core_shade(start: u64, size: u64, kept: u8, added: u8) -> None:
    """Keep some bits of each byte's shade, and add others."""
    shades = shades_of(start)
    words = array_at(u64, shades)
    for index in range(size // 8):
        words[index] = words[index] & word(EACH_BYTE) * kept | word(EACH_BYTE) * added
    for index in range(size - size % 8, size):
        shades[index] = shades[index] & kept | added


def core_unshade(start: u64, size: u64) -> None:
    """Also gives back the shades' own memory."""
    head: u64 = min(round_up(start, PAGE) - start, size)
    pages: u64 = (size - head) // PAGE * PAGE
    core_shade(start, head, 0, 0)
    madvise(shades_of(start + head), pages, MADV_DONTNEED)
    core_shade(start + head + pages, size - head - pages, 0, 0)


def core_poison(start: u64, size: u64) -> None:
    memset(raw(start), POISON, size)


def note_written(start: u64, size: u64) -> None:
    shades = shades_of(start)
    found: u64 = 0
    for index in range((size + 7) // 8):
        found |= array_at(u64, shades)[index]
    if found & word(EACH_BYTE) * Shade.UNWRITTEN:
        core_shade(start, size, 0xFF ^ Shade.UNWRITTEN, 0)


def open_window(parties: u64) -> u32:
    """Gives the first of so many parties that no tag names yet, or 0 if they cannot be had while others run."""
    shadows.open_windows += 1
    if shadows.parties_taken + parties >= PARTIES:
        if shadows.open_windows > 1:
            return 0
        madvise(raw(shadows.tags), PLANE_SPANS * TAG_SPAN, MADV_DONTNEED)
        shadows.parties_taken = 0
    shadows.parties_taken += parties
    return shadows.parties_taken - parties + 1
