"""Takes pages from the address space and gives them back, with a guard on each side.

Small blocks are slots in arenas, in which whatever is not allocated is guarded. Large blocks are mappings of their
own, on huge pages. Nothing is committed until it is touched, and every block starts out zero.
"""

from typing import Annotated, Final

from ..abi.records import Pages
from .c import MADV_DONTNEED, MADV_HUGEPAGE, MAP_ANONYMOUS, MAP_FIXED, MAP_NORESERVE, MAP_PRIVATE, NULL, PROT_NONE
from .c import PROT_READ, PROT_WRITE, Array, Inline, Struct, array_at, at, blank, free, getpagesize, madvise, memset
from .c import mmap, mprotect, munmap, nth, raw, sizeof, u64, word
from .lists import Link, List, append, take, unlink
from .memory import core_allocate, core_map, round_up
from .threads import Lock, acquire, release


HUGE_PAGE: Final = 2**21
SLOT_SIZES: Final = 10  # Powers of two, from a page up to a huge one.
ARENA_SLOTS: Final = 256
ARENA_BYTES: Final = 2**25  # Guarding takes time in step with size, so large slots come fewer at a time.

# The kinds of guard.
MARKERS: Final = 0  # Marks in the page tables, which cost no mappings. Linux has them from 6.13.
PROTECTION: Final = 1
UNGUARDED: Final = 2

INSTALL_MARKERS: Final = 102
REMOVE_MARKERS: Final = 103
# A guard made by mprotect splits a mapping in three, and Linux allows 65,530 mappings. Most are left to the program.
PROTECTED_BLOCKS: Final = 8192


class Mapping(Struct):
    """An arena, or a large block with the slack around it. Its slots follow it."""

    link: Inline[Link]
    start: u64
    size: u64
    guards: int
    free_slots: List  # NULL for a large block.


class Slot(Struct):
    link: Inline[Link]
    start: u64
    mapping: Mapping


class AddressSpace(Struct):
    lock: Inline[Lock]
    mappings: Inline[List]
    # The slot that was freed longest ago goes first, so that a stale pointer faults for longer.
    free_slots: Annotated[Array[Inline[List]], SLOT_SIZES]
    protected_blocks: int


address_space = blank(AddressSpace)


def whole_pages(size: u64) -> u64:
    return round_up(size, getpagesize())


def take_pages(pages: Pages, alignment: u64) -> bool:
    """Fills in where `pages.size` bytes now lie."""
    size = whole_pages(pages.size)
    acquire(address_space.lock)
    if size >= HUGE_PAGE or alignment > whole_pages(1):
        slot = take_large(size, max(alignment, HUGE_PAGE))
    else:
        slot = take_small(size)
    release(address_space.lock)
    if slot:
        pages.start = slot.start
        pages.slot = word(slot)
        pages.mapping_start = slot.mapping.start
        pages.mapping_bytes = slot.mapping.size
    return slot != NULL


def core_return_pages(slot: Slot, size: u64) -> None:
    mapping = slot.mapping
    if mapping.free_slots:
        close_pages(mapping, slot.start, whole_pages(size))
    else:
        munmap(raw(mapping.start), mapping.size)
    acquire(address_space.lock)
    if mapping.free_slots:
        append(mapping.free_slots, slot.link, slot)
    else:
        address_space.protected_blocks -= mapping.guards == PROTECTION
        unlink(mapping.link)
        free(mapping)
    release(address_space.lock)


def core_return_all_pages() -> None:
    while address_space.mappings.first:
        mapping = at(Mapping, take(address_space.mappings.first))
        munmap(raw(mapping.start), mapping.size)
        free(mapping)
    memset(address_space, 0, sizeof(AddressSpace))


def take_small(size: u64) -> Slot:
    order = 0
    while whole_pages(1) << order < size:
        order += 1
    free_slots = nth(address_space.free_slots, order)
    if not free_slots.first and not add_arena(free_slots, whole_pages(1) << order):
        return NULL
    slot = at(Slot, free_slots.first.member)
    return at(Slot, take(slot.link)) if open_pages(slot.mapping, slot.start, size) else NULL


def add_arena(free_slots: List, block_bytes: u64) -> bool:
    page = whole_pages(1)
    count: u64 = min(ARENA_SLOTS, ARENA_BYTES // block_bytes)
    arena = new_mapping(page + count * (block_bytes + page), count)
    if arena:
        arena.free_slots = free_slots
        close_pages(arena, arena.start, arena.size)
        for index in range(count):
            slot = place_slot(arena, index, arena.start + page + index * (block_bytes + page))
            append(free_slots, slot.link, slot)
    return arena != NULL


def take_large(size: u64, alignment: u64) -> Slot:
    mapping = new_mapping(alignment + size + whole_pages(1), 1)
    if not mapping:
        return NULL
    start = round_up(mapping.start + 1, alignment)
    madvise(raw(mapping.start), mapping.size, MADV_HUGEPAGE)
    close_pages(mapping, mapping.start, start - mapping.start)
    close_pages(mapping, start + size, mapping.start + mapping.size - start - size)
    return place_slot(mapping, 0, start)


def place_slot(mapping: Mapping, index: u64, start: u64) -> Slot:
    slot = nth(array_at(Inline[Slot], word(mapping) + sizeof(Mapping)), index)
    slot.mapping = mapping
    slot.start = start
    return slot


def new_mapping(size: u64, blocks: int) -> Mapping:
    mapping = at(Mapping, core_allocate(sizeof(Mapping) + blocks * sizeof(Slot)))
    start: u64 = core_map(size) if mapping else 0
    if not start:
        free(mapping)
        return NULL
    mapping.start = start
    mapping.size = size
    if not madvise(raw(start), whole_pages(1), INSTALL_MARKERS):
        mapping.guards = MARKERS
    elif address_space.protected_blocks + blocks <= PROTECTED_BLOCKS:
        mapping.guards = PROTECTION
        address_space.protected_blocks += blocks
    else:
        mapping.guards = UNGUARDED
    append(address_space.mappings, mapping.link, mapping)
    return mapping


def close_pages(mapping: Mapping, start: u64, size: u64) -> None:
    """Drop their contents, and guard them."""
    if mapping.guards == PROTECTION:
        mmap(raw(start), size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0)
    else:
        madvise(raw(start), size, INSTALL_MARKERS if mapping.guards == MARKERS else MADV_DONTNEED)


def open_pages(mapping: Mapping, start: u64, size: u64) -> bool:
    if mapping.guards == PROTECTION:
        return not mprotect(raw(start), size, PROT_READ | PROT_WRITE)
    return mapping.guards == UNGUARDED or not madvise(raw(start), size, REMOVE_MARKERS)
