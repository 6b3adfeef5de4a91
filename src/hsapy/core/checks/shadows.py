"""The marks and tags of global memory."""

from typing import Annotated, Final

from ...abi.checks import LOCK_SPACING, PAGE_LOCKS, PARTIES, POISON, SPAN
from ..c import MADV_DONTNEED, MADV_HUGEPAGE, Array, Struct, array_at, blank, madvise, memchr, memset, raw, sizeof, u8
from ..c import u32, u64, word
from ..memory import PAGE, core_map, round_up


TAG_SPANS: Final = 5  # One for the tags of words, and four for those of bytes.


class Shadows(Struct):
    marks: u64  # 0 unless kernels are checked.
    tags: u64
    seed: u64
    parties_taken: u64
    open_windows: int
    page_locks: Annotated[Array[u64], PAGE_LOCKS * LOCK_SPACING]


shadows = blank(Shadows)


def open_shadows(seed: u64) -> bool:
    """Whatever was there goes, as a forked child or an earlier `hsa_init` leaves it."""
    size: u64 = (1 + TAG_SPANS) * SPAN
    marks: u64 = shadows.marks or core_map(size)
    if not marks:
        return False
    memset(shadows, 0, sizeof(Shadows))
    shadows.marks = marks
    shadows.tags = marks + SPAN
    shadows.seed = seed
    madvise(raw(marks), size, MADV_DONTNEED)
    madvise(raw(marks), size, MADV_HUGEPAGE)
    return True


def marks_of(start: u64) -> Array[u8]:
    return array_at(u8, shadows.marks + start % SPAN)


def count_written(marks: Array[u8], size: u64) -> u64:
    """How many bytes come before the first unwritten one."""
    found = memchr(marks, 1, size)
    return word(found) - word(marks) if found else size


def mark_unwritten(start: u64, size: u64) -> None:
    memset(raw(start), POISON, round_up(size, PAGE))
    memset(marks_of(start), 1, size)


def mark_written(start: u64, size: u64) -> None:
    """Marks that are clear already are not touched, and so cost no memory."""
    written = count_written(marks_of(start), size)
    memset(marks_of(start + written), 0, size - written)


def drop_marks(start: u64, size: u64) -> None:
    """Of an allocation, which has its pages to itself."""
    madvise(marks_of(start), round_up(size, PAGE), MADV_DONTNEED)


def open_window(parties: u64) -> u32:
    """Gives the first of so many parties that no tag names yet, or 0 if they cannot be had while others run."""
    shadows.open_windows += 1
    room: u64 = PARTIES if shadows.open_windows > 1 else PARTIES - PARTIES // 4  # Some is kept for overlaps.
    if shadows.parties_taken + parties >= room:
        if shadows.open_windows > 1:
            return 0
        madvise(raw(shadows.tags), TAG_SPANS * SPAN, MADV_DONTNEED)
        shadows.parties_taken = 0
    shadows.parties_taken += parties
    return shadows.parties_taken - parties + 1
