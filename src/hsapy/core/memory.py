"""The core's own memory."""

from typing import Final

from .c import MAP_ANONYMOUS, MAP_FAILED, MAP_NORESERVE, MAP_PRIVATE, NULL, PROT_READ, PROT_WRITE, Array, Raw, Struct
from .c import aligned_alloc, array_at, free, memset, mmap, raw, u8, u32, u64, word


CACHE_LINE: Final = 64
PAGE: Final = 4096


class Slab(Struct):
    """Slots that are never unmapped. A handle is checked without following it, and a stale one is harmless."""

    base: u64
    shift: u64  # The logarithm of a slot's size.
    capacity: u64
    used: u64  # How many slots have ever been taken.
    taken: Array[u8]
    spare: Array[u32]
    spare_count: u64


def round_up(size: u64, granule: u64) -> u64:
    return (size + granule - 1) & ~(granule - 1)


def core_allocate(size: u64) -> Raw:
    block = aligned_alloc(CACHE_LINE, round_up(size, CACHE_LINE))
    return memset(block, 0, size) if block else NULL


def core_free(block: Raw) -> None:
    free(block)


def core_map(size: u64) -> u64:
    """Zeroed pages that cost nothing until they are touched, or 0."""
    pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
    return 0 if pages == MAP_FAILED else word(pages)


def open_slab(slab: Slab, slot_size: u64, capacity: u64) -> bool:
    if not slab.base:
        while word(1) << slab.shift < slot_size:
            slab.shift += 1
        slab.capacity = capacity
        slab.base = core_map((capacity << slab.shift) + 5 * capacity)
        slab.spare = array_at(u32, slab_slot(slab, capacity))
        slab.taken = array_at(u8, word(slab.spare) + 4 * capacity)
    return slab.base != 0


def slab_slot(slab: Slab, index: u64) -> u64:
    return slab.base + (index << slab.shift)


def take_slot(slab: Slab) -> u64:
    """A slot as its last user left it, or 0."""
    index: u64 = slab.used
    if slab.spare_count:
        slab.spare_count -= 1
        index = slab.spare[slab.spare_count]
    elif slab.used < slab.capacity:
        slab.used += 1
    else:
        return 0
    slab.taken[index] = 1
    return slab_slot(slab, index)


def take_zeroed_slot(slab: Slab, size: u64) -> Raw:
    slot = take_slot(slab)
    return memset(raw(slot), 0, size) if slot else NULL


def return_slot(slab: Slab, slot: u64) -> None:
    index = (slot - slab.base) >> slab.shift
    slab.taken[index] = 0
    slab.spare[slab.spare_count] = index
    slab.spare_count += 1


def is_taken_slot(slab: Slab, slot: u64) -> bool:
    index = (slot - slab.base) >> slab.shift
    return index < slab.used and slab_slot(slab, index) == slot and slab.taken[index] != 0
